"""The scene layer: what was just learned, promised or felt, picked from the scene's own lines by code."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from dreamkin_memory import CharacterId, ItemId, Message, PersonId, clip, quote, sentences
from dreamkin_personality.character.definition import Emotion
from dreamkin_personality.character.mood import stirred_by

_EACH = 2  # the latest of each kind
_PROMISE = re.compile(r"\bI(?: promise|['’]ll| will| won['’]t)\b")
_NEWS = re.compile(
    r"\b(?:my \w+ (?:is|was|has|just)"
    r"|i(?:['’]ve| have)? (?:just|finally|decided|quit|got|lost|moved|started))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SceneNote:
    note: str
    line: Message
    felt: Emotion | None = None


def scene_so_far(
    lines: Sequence[Message], character: CharacterId, in_view: Collection[ItemId]
) -> list[SceneNote]:
    """Pick what was learned, promised or felt in this scene.

    Words that are still in view need no note. `lines` are one scene's, so all this lapses with it.
    """
    past = [line for line in reversed(lines) if line.id not in in_view]
    learned = (
        SceneNote(f"You learned from {line.speaker.name}: {said}", line)
        for line in past
        if line.speaker.person and (said := _sentence_with(_NEWS, line.text))
    )
    promised = (
        SceneNote(f"You promised: {said}", line)
        for line in past
        if line.speaker.character == character and (said := _sentence_with(_PROMISE, line.text))
    )
    latest = (reversed(list(islice(kind, _EACH))) for kind in (learned, promised, _felt(lines)))
    return [each for kind in latest for each in kind]


def _felt(lines: Sequence[Message]) -> Iterator[SceneNote]:
    """The last strong feeling that each person stirred, latest first."""
    settled: set[PersonId | None] = {None}
    for line in reversed(lines):
        who = line.speaker
        if who.person not in settled and (feeling := stirred_by(line.text)) and feeling.intensity > 0.5:
            settled.add(who.person)
            yield SceneNote(f"Something {who.name} said left you {feeling.emotion}.", line, feeling.emotion)


def _sentence_with(pattern: re.Pattern[str], text: str) -> str:
    found = (
        each
        for each in (sentences(text) if pattern.search(text) else ())
        if pattern.search(each) and each[-1] != "?"
    )
    return next((quote(clip(sentence, 40)) for sentence in found), "")
