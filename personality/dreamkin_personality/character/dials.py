"""Dials: a character's manner as numbers, and the words in which those reach a model."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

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
    """Put the dials into words. A dial near the middle says nothing."""
    return ", ".join(
        _DEGREES[degree] + poles[dials[dial] > 50]
        for dial, poles in _POLES.items()
        if (degree := (abs(dials[dial] - 50) + 4) // 10)
    )


def _listed(value: object) -> object:
    values = [value] if isinstance(value, str) else value
    if isinstance(values, list | tuple):
        return [each for each in values if not isinstance(each, str) or each.strip()]
    return values


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]  # one text will do for a list of one
AnyCase = BeforeValidator(_lowered)
