"""Reads through a file before any of it is stored: who speaks, who each is here, and whether ids clash."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dreamkin_bot.chat.story_parts import DICE
from dreamkin_bot.config.caller import for_caller
from dreamkin_bot.transfer.entries import Entry, Side
from dreamkin_memory import DreamkinError, name_key, tidy_name


@dataclass(frozen=True)
class FileSpeaker:
    """A speaker as a file knows them."""

    name: str
    nickname: str
    side: Side | None

    @classmethod
    def of(cls, entry: Entry) -> "FileSpeaker":
        return cls(entry.speaker, entry.nickname, entry.side)

    @property
    def keys(self) -> list[str]:
        return [name_key(name) for name in (self.name, self.nickname) if name]


def read_aliases(pairs: Iterable[str]) -> dict[str, str]:
    aliases = {}
    for pair in pairs:
        theirs, _, ours = map(tidy_name, pair.rpartition("="))
        if not theirs or not ours:
            raise DreamkinError(f"--as {pair} does not name both sides. Write --as 'THEIR NAME=OURS'.")
        aliases[theirs] = ours
    return aliases


def alias_of(name: str, aliases: Mapping[str, str]) -> str:
    return next((ours for theirs, ours in aliases.items() if name_key(theirs) == name_key(name)), name)


def rename(entry: Entry, ours: Mapping[FileSpeaker, str], aliases: Mapping[str, str]) -> Entry:
    present = entry.present and tuple(alias_of(name, aliases) for name in entry.present)
    return replace(entry, speaker=ours[FileSpeaker.of(entry)], present=present)


def match_speakers(
    speakers: Sequence[FileSpeaker], aliases: Mapping[str, str], person: str | None, characters: Sequence[str]
) -> dict[FileSpeaker, str]:
    """Our name for each voice: by `--as`, or by the same name, or by its side, or else its own.

    An alias that fits nobody is refused, since importing again would not mend the speakers.
    """
    heard = {key for speaker in speakers for key in speaker.keys}
    if unheard := [theirs for theirs in aliases if name_key(theirs) not in heard]:
        names = ", ".join(list(dict.fromkeys(speaker.name for speaker in speakers))[:20])
        option = for_caller("--as", "speakers=")
        raise DreamkinError(f"Nobody in the file is called {unheard[0]}. Give {option} one of: {names}.")
    asked = {name_key(theirs): ours for theirs, ours in aliases.items()}
    same = {name_key(name): name for name in (*characters, *filter(None, [person]))}
    matched = {}
    for speaker in speakers:
        named = [asked[key] for key in speaker.keys if key in asked]
        named += [person] if person and speaker.side is Side.USER and speaker.name != DICE else []
        named += [same[key] for key in speaker.keys if key in same]
        if named:
            matched[speaker] = named[0]
    if person:
        spoken_for = set(map(name_key, matched.values()))
        silent = (name for name in characters if name_key(name) not in spoken_for)
        assistants = [
            speaker for speaker in speakers if speaker.side is Side.ASSISTANT and speaker not in matched
        ]
        matched |= dict(zip(assistants, silent, strict=False))
    return {speaker: matched.get(speaker, speaker.name) for speaker in speakers}


def scan_speakers(entries: Iterable[Entry], again: Callable[[], Iterable[Entry]]) -> list[FileSpeaker]:
    """List a file's speakers, and refuse it if two messages clash.

    A message is identified by its id and time, so two that differ must not share both.

    Only 16 bytes of each are held. The file is read `again` just to name the line of a clash.
    """
    speakers: dict[FileSpeaker, None] = {}
    marks = array("q")
    for entry in entries:
        speakers[FileSpeaker.of(entry)] = None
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
    return list(speakers)


def _marks(entry: Entry) -> tuple[int, int]:
    return hash((entry.outside_id, entry.said_at)), hash((entry.speaker, entry.text))
