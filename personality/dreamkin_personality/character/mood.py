"""The moment: how a character feels now, from what the latest lines have stirred."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from dreamkin_memory import Message
from dreamkin_personality.character.definition import Emotion
from dreamkin_personality.character.dials import Dials

_HALF_LIFE = timedelta(minutes=20)
_EASING = 0.8  # with each line that stirs nothing
_FAINT = 0.2

_FORCE: dict[Emotion, float] = {
    "sad": 0.9,
    "hurt": 0.6,
    "concerned": 0.6,
    "touched": 0.6,
    "cheerful": 0.6,
    "wary": 0.4,
    "amused": 0.4,
    "curious": 0.4,
}
_LIVELINESS: dict[Emotion, int] = {
    "amused": 1,
    "cheerful": 1,
    "sad": -1,
    "hurt": -1,
    "concerned": -1,
    "wary": -1,
}


@dataclass(frozen=True)
class Feeling:
    emotion: Emotion
    intensity: float = 0.0  # up to 1; at 0 it is the character's usual mood

    @property
    def degree(self) -> str:
        return "very" if self.intensity > 0.75 else "a little" if 0 < self.intensity < 0.45 else ""

    def __str__(self) -> str:
        return f"{self.degree} {self.emotion}".lstrip()


def stirred_by(meaning: str | None) -> Feeling | None:
    """Give the feeling that a line stirs, if what it was read to mean is an emotion."""
    return next((Feeling(emotion, force) for emotion, force in _FORCE.items() if emotion == meaning), None)


def feel(baseline: Emotion, heard: Sequence[tuple[Message, Feeling | None]], now: datetime) -> Feeling:
    """Work out how a character feels after some lines, each given with what it stirred.

    A feeling builds when it is stirred again, and gives way only to a stronger one.
    """
    emotion, intensity = baseline, 0.0
    for (line, stirred), until in zip(heard, [*(line.said_at for line, _ in heard[1:]), now], strict=False):
        if stirred and stirred.emotion == emotion:
            intensity += (1 - intensity) * stirred.intensity
        elif stirred and stirred.intensity > intensity:
            emotion, intensity = stirred.emotion, stirred.intensity
        else:
            intensity *= _EASING
        intensity *= 0.5 ** max((until - line.said_at) / _HALF_LIFE, 0)
    return Feeling(emotion, intensity) if intensity >= _FAINT else Feeling(baseline)


def temperature_factor(dials: Dials, feeling: Feeling) -> float:
    return 1 + (dials.playfulness - dials.formality) / 500 + 0.15 * _lift(feeling)


def length_factor(dials: Dials, feeling: Feeling) -> float:
    return (0.5 + dials.talkativeness / 100) * (1 + 0.2 * _lift(feeling))


def _lift(feeling: Feeling) -> float:
    return _LIVELINESS.get(feeling.emotion, 0) * feeling.intensity
