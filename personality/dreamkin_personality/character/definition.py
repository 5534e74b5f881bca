"""A character as its author wrote it."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from dreamkin_memory import Care, tidy_name, translatable
from dreamkin_personality.character.dials import Dials, Level
from dreamkin_personality.character.sheet import AnyCase, Sheet, Texts
from dreamkin_personality.character.world import ENTRY_LIMIT, Lore, Seed

Colour = Literal["red", "green", "yellow", "blue", "magenta", "cyan"]
Emotion = Literal[
    "calm", "cheerful", "amused", "touched", "curious", "concerned", "sad", "hurt", "wary", "irritable"
]
AIM_LIMIT = 3


class Facet(Sheet):
    """A part of identity, in the character's own words."""

    kind: Annotated[Literal["value", "boundary", "voice", "aim"], AnyCase] = "value"
    strength: Level = 70
    text: str = Field(min_length=1)


class Credits(Sheet):
    """Who made a character. Carried from card to card, and never shown to a model."""

    creator: str = ""
    version: str = ""
    notes: str = ""
    tags: Texts = ()


class Character(Sheet):
    """The texts address the character as "you". One with only a name is blank, and still talks."""

    name: str = Field(min_length=1, max_length=80)
    colour: Annotated[Colour, AnyCase] = "magenta"
    avatar_url: str = Field("", pattern=r"^(https://\S+)?$")
    curated: bool = False  # it remembers only what people choose, and does not grow
    care: Annotated[Care | None, AnyCase] = None  # how replies are reviewed

    # Identity, which never changes by itself.
    essence: str = ""  # a sentence or two: all that a tiny model is told
    description: str = ""  # in any person, as cards have it
    backstory: str = ""
    want: str = ""
    scenario: str = ""
    directions: str = ""
    system_prompt: str = ""  # opens the prompt; in a story, it takes the place of our advice on telling one
    post_history: str = ""  # follows the latest message
    depth_prompt: str = ""  # stands `depth` messages before the end
    depth: int = Field(4, ge=0, le=1000)
    facets: tuple[Facet, ...] = Field((), max_length=100)

    # Persona, where each mind starts from.
    temperament: str = ""
    flaw: str = ""
    voice: str = ""
    habits: Texts = ()
    interests: Texts = ()
    opinions: Texts = ()
    relationships: Texts = ()
    circumstances: Texts = ()
    aims: Texts = Field((), max_length=AIM_LIMIT)
    mood: Annotated[Emotion, AnyCase] = "calm"
    dials: Dials = Dials()

    greeting: str = ""
    other_greetings: Texts = ()
    group_greetings: Texts = ()
    when_unsure: str = ""  # its own words for "I don't remember that, and won't guess"
    when_stuck: str = ""  # and for "I can't find the words; try me again"
    examples: Texts = ()
    credits: Credits = Credits()
    lore: tuple[Lore, ...] = Field((), max_length=ENTRY_LIMIT)
    memories: tuple[Seed, ...] = Field((), max_length=ENTRY_LIMIT)

    @field_validator("name")
    @classmethod
    def _is_one_line(cls, name: str) -> str:
        if not tidy_name(name):
            raise ValueError(translatable("it has nothing that can be shown. Give the character a name."))
        return tidy_name(name)
