"""Dials: a character's manner as numbers, and the words in which those reach a model."""

from enum import StrEnum
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dreamkin_personality.prompts import prompt

Level = Annotated[int, Field(ge=0, le=100)]


class Sheet(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _ignore_case(cls, values: Any) -> Any:  # noqa: ANN401
        return {key.lower(): value for key, value in values.items()} if isinstance(values, dict) else values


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


def _listed(value: object) -> object:
    values = [value] if isinstance(value, str) else value
    if isinstance(values, list | tuple):
        return [each for each in values if not isinstance(each, str) or each.strip()]
    return values


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]  # one text will do for a list of one
AnyCase = BeforeValidator(_lowered)
