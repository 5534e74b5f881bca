"""Takes the roll of a file's messages before any is stored: who speaks, and whether two share an identity."""

from array import array
from collections.abc import Callable, Iterable

import numpy as np

from dreamkin_bot.transfer.entry import Entry
from dreamkin_bot.transfer.speakers import Voice
from dreamkin_memory.errors import DreamkinError


def take_roll(entries: Iterable[Entry], again: Callable[[], Iterable[Entry]]) -> list[Voice]:
    """A message is identified by its id and time, so two that differ must not share both.

    Only 16 bytes of each are held. The file is read `again` just to name the line of a clash.
    """
    voices: dict[Voice, None] = {}
    marks = array("q")
    for entry in entries:
        voices[Voice.of(entry)] = None
        marks.extend(_marks(entry))
    identities = np.unique(np.array(marks).reshape(-1, 2), axis=0)[:, 0]
    if shared := set(identities[1:][identities[1:] == identities[:-1]].tolist()):
        first: dict[int, int] = {}
        for entry in again():
            identity, content = _marks(entry)
            if identity in shared and first.setdefault(identity, content) != content:
                raise DreamkinError(
                    f"{entry.origin}: an earlier message has the same id and time. "
                    "Give each its own id. Nothing was imported."
                )
    return list(voices)


def _marks(entry: Entry) -> tuple[int, int]:
    return hash((entry.outside_id, entry.said_at)), hash((entry.speaker, entry.text))
