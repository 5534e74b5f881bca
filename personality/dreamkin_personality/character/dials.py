"""Dials: a character's manner as numbers, and the words in which those reach a model."""

from enum import StrEnum
from typing import Annotated, NamedTuple

from pydantic import Field

from dreamkin_personality.character.sheet import Sheet
from dreamkin_personality.prompts import prompt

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


class Tilt(NamedTuple):
    """Which way a dial stands from the middle, and how far: from 1, a little, to 5, all the way."""

    dial: Dial
    high: bool
    degree: int


def tilts(dials: Dials) -> list[Tilt]:
    """List the dials that are far enough from the middle to be worth a word."""
    every = (Tilt(dial, dials[dial] > 50, (abs(dials[dial] - 50) + 4) // 10) for dial in Dial)
    return [tilt for tilt in every if tilt.degree]


def in_words(dials: Dials) -> str:
    """Put the dials into words for a model."""
    return ", ".join(prompt("portrayal.tilt", **tilt._asdict()) for tilt in tilts(dials))
