"""Dials: a character's manner as numbers, and the words in which those reach a model."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from dreamkin_personality.sheet import Sheet

Level = Annotated[int, Field(ge=0, le=100)]


class Dial(StrEnum):
    WARMTH = "warmth"
    PLAYFULNESS = "playfulness"
    FORMALITY = "formality"
    TALKATIVENESS = "talkativeness"
    CANDOUR = "candour"
    CURIOSITY = "curiosity"
    PATIENCE = "patience"


class Dials(Sheet):
    warmth: Level = 50
    playfulness: Level = 50
    formality: Level = 50
    talkativeness: Level = 50
    candour: Level = 50
    curiosity: Level = 50
    patience: Level = 50

    def __getitem__(self, dial: Dial) -> int:
        return int(getattr(self, dial))


_POLES = {
    Dial.WARMTH: ("reserved", "warm"),
    Dial.PLAYFULNESS: ("serious", "playful"),
    Dial.FORMALITY: ("casual", "formal"),
    Dial.TALKATIVENESS: ("sparing with words", "talkative"),
    Dial.CANDOUR: ("tactful", "frank"),
    Dial.CURIOSITY: ("slow to pry", "curious"),
    Dial.PATIENCE: ("brisk", "patient"),
}
_DEGREES = ("", "a little ", "fairly ", "", "very ", "extremely ")


def in_words(dials: Dials) -> str:
    """A dial near the middle says nothing."""
    return ", ".join(
        _DEGREES[degree] + poles[dials[dial] > 50]
        for dial, poles in _POLES.items()
        if (degree := (abs(dials[dial] - 50) + 4) // 10)
    )
