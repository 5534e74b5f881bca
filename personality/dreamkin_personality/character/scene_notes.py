"""The scene layer: what was just learned, promised or felt, picked from the scene's own lines by code."""

from collections.abc import Sequence
from itertools import islice

from dreamkin_memory import CharacterId, Message, clip, has_phrase, sentences
from dreamkin_personality.character.mood import Feeling

_EACH = 2  # the latest of each kind
_STRONG = 0.5


def learned_in(lines: Sequence[Message]) -> list[tuple[Message, str]]:
    """Pick the latest news that people told, each with its sentence."""
    return _latest([line for line in lines if line.speaker.person], "news")


def promised_in(lines: Sequence[Message], character: CharacterId) -> list[tuple[Message, str]]:
    return _latest([line for line in lines if line.speaker.character == character], "promise")


def felt_in(heard: Sequence[tuple[Message, Feeling | None]]) -> list[tuple[Message, Feeling]]:
    """Pick the last strong feeling that each person stirred."""
    strong = {line.speaker: (line, felt) for line, felt in heard if felt and felt.intensity > _STRONG}
    return list(strong.values())[-_EACH:]


def _latest(lines: Sequence[Message], phrase: str) -> list[tuple[Message, str]]:
    found = ((line, said) for line in reversed(lines) if (said := _sentence_with(phrase, line.text)))
    return list(islice(found, _EACH))[::-1]


def _sentence_with(phrase: str, text: str) -> str:
    found = (each for each in sentences(text) if has_phrase(each, phrase) and not each.endswith("?"))
    return clip(next(found, ""), 40)
