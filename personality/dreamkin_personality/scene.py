"""The scene layer: what was just learned, promised or felt, picked from the scene's own lines by code."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from dreamkin_memory.grounding import sentences
from dreamkin_memory.ids import CharacterId, ItemId, PersonId
from dreamkin_memory.quoting import clip, quote
from dreamkin_memory.records import Message
from dreamkin_personality.character import Emotion
from dreamkin_personality.moment import stirred_by

_EACH = 2  # the latest of each kind
_PROMISE = re.compile(r"\bI(?: promise|['’]ll| will| won['’]t)\b")
_NEWS = re.compile(
    r"\b(?:my \w+ (?:is|was|has|just)"
    r"|i(?:['’]ve| have)? (?:just|finally|decided|quit|got|lost|moved|started))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Afterglow:
    note: str
    line: Message
    felt: Emotion | None = None


def scene_so_far(
    lines: Sequence[Message], character: CharacterId, in_view: Collection[ItemId]
) -> list[Afterglow]:
    """Words that are still in view need no note. `lines` are one scene's, so all this lapses with it."""
    past = [line for line in reversed(lines) if line.id not in in_view]
    learned = (
        Afterglow(f"You learned from {line.speaker.name}: {said}", line)
        for line in past
        if line.speaker.person and (said := _sentence_with(_NEWS, line.text))
    )
    promised = (
        Afterglow(f"You promised: {said}", line)
        for line in past
        if line.speaker.character == character and (said := _sentence_with(_PROMISE, line.text))
    )
    latest = (reversed(list(islice(kind, _EACH))) for kind in (learned, promised, _felt(lines)))
    return [each for kind in latest for each in kind]


def _felt(lines: Sequence[Message]) -> Iterator[Afterglow]:
    """The last strong feeling that each person stirred, latest first."""
    settled: set[PersonId | None] = {None}
    for line in reversed(lines):
        who = line.speaker
        if who.person not in settled and (feeling := stirred_by(line.text)) and feeling.intensity > 0.5:
            settled.add(who.person)
            yield Afterglow(f"Something {who.name} said left you {feeling.emotion}.", line, feeling.emotion)


def _sentence_with(pattern: re.Pattern[str], text: str) -> str:
    found = (
        each
        for each in (sentences(text) if pattern.search(text) else ())
        if pattern.search(each) and each[-1] != "?"
    )
    return next((quote(clip(sentence, 40)) for sentence in found), "")
