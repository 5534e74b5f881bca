"""The scene layer: what was just learned, promised or felt, picked from the scene's own lines by code."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dreamkin_memory.grounding import sentences
from dreamkin_memory.ids import CharacterId, ItemId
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
    learned, promised, felt = [], [], {}
    for line in lines:
        who, past = line.speaker, line.id not in in_view
        if who.character == character and past and (said := _sentence_with(_PROMISE, line.text)):
            promised.append(Afterglow(f"You promised: {said}", line))
        if who.person and past and (said := _sentence_with(_NEWS, line.text)):
            learned.append(Afterglow(f"You learned from {who.name}: {said}", line))
        if who.person and (feeling := stirred_by(line.text)) and feeling.intensity > 0.5:
            note = f"Something {who.name} said left you {feeling.emotion}."
            felt[who.person] = Afterglow(note, line, feeling.emotion)
    return [*learned[-_EACH:], *promised[-_EACH:], *list(felt.values())[-_EACH:]]


def _sentence_with(pattern: re.Pattern[str], text: str) -> str:
    found = (each for each in sentences(text) if pattern.search(each) and each[-1] != "?")
    return next((quote(clip(sentence, 40)) for sentence in found), "")
