"""What an author gives characters to know: lore, seeded memories, and worlds that a cast shares."""

import datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from dreamkin_memory import translatable
from dreamkin_personality.character.lore_keys import check_key
from dreamkin_personality.character.sheet import AnyCase, Sheet, Texts

ENTRY_LIMIT = 10_000


class Logic(StrEnum):
    """How many of an entry's secondary keys must be present."""

    ANY = "any"
    ALL = "all"
    NONE = "none"
    NOT_ALL = "not all"


class Position(StrEnum):
    """Where in a prompt an entry goes."""

    NOTES = "notes"  # beside the latest message, which keeps the start of the prompt cacheable
    BEFORE_CHARACTER = "before character"
    AFTER_CHARACTER = "after character"
    AT_DEPTH = "at depth"


class Lore(Sheet):
    text: str = Field(min_length=1)
    title: str = ""
    keys: Texts = ()  # words, or patterns written as /pattern/flags
    secondary_keys: Texts = ()
    logic: Annotated[Logic, AnyCase] = Logic.ANY
    always: bool = False
    enabled: bool = True
    priority: int = 100
    case_sensitive: bool = False
    whole_words: bool = True
    depth: int = Field(4, ge=1, le=100)  # how many of the latest messages are searched for keys
    wakes_others: bool = True
    woken_by_others: bool = True
    by_meaning: bool = True
    position: Annotated[Position, AnyCase] = Position.NOTES
    at_depth: int = Field(4, ge=0, le=1000)  # how many messages follow it, if that is its position
    probability: int = Field(100, ge=0, le=100)
    # These three count messages.
    sticky: int = Field(0, ge=0)  # for which it stays awake
    cooldown: int = Field(0, ge=0)  # for which it then cannot wake
    delay: int = Field(0, ge=0)  # that a conversation must have before it can
    groups: Texts = ()  # of the entries in a group, only one is used
    group_weight: int = Field(100, ge=0)
    group_first: bool = False  # it wins by its priority, and not by chance
    group_scoring: bool = False  # it loses to those that have more of their keys present

    @field_validator("keys", "secondary_keys")
    @classmethod
    def _are_usable(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        for key in keys:
            check_key(key)
        return keys


class Seed(Sheet):
    """A memory that a character starts with."""

    text: str = Field(min_length=1, max_length=2000)
    provenance: Annotated[Literal["seeded", "witnessed", "told", "read", "inferred"], AnyCase] = "seeded"
    told_by: str = ""
    date: datetime.date | None = None
    significance: int = Field(3, ge=1, le=5)
    people: Texts = ()
    places: Texts = ()
    events: Texts = ()
    ideas: Texts = ()
    known_by: Texts = ()  # by default, whoever the file belongs to

    @model_validator(mode="after")
    def _names_its_teller(self) -> Self:
        if self.provenance == "told" and not self.told_by:
            raise ValueError(translatable("a memory that was told needs a teller. Add told_by."))
        return self


class World(Sheet):
    name: str = Field(min_length=1, max_length=80)
    known_by: Texts = ()
    lore: tuple[Lore, ...] = Field((), max_length=ENTRY_LIMIT)
    memories: tuple[Seed, ...] = Field((), max_length=ENTRY_LIMIT)
