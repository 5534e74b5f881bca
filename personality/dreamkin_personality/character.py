"""A character as its author wrote it, and how that is put to a model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Colour = Literal["red", "green", "yellow", "blue", "magenta", "cyan"]


class Character(BaseModel):
    """The texts address the character as "you". One with only a name is blank, and still talks."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=80)
    colour: Colour = "magenta"
    essence: str = ""  # a sentence or two: all that a small model is told
    backstory: str = ""
    voice: str = ""
    opinions: tuple[str, ...] = ()
    want: str = ""
    flaw: str = ""


def describe(character: Character, *, brief: bool = False) -> str:
    opening = f"You are {character.name}. {character.essence}".strip()
    if brief:
        return opening
    headed = {
        "Your story": character.backstory,
        "How you talk": character.voice,
        "What you think": " ".join(character.opinions),
        "What you want": character.want,
        "Your flaw": character.flaw,
    }
    return "\n\n".join([opening, *(f"{heading}: {text}" for heading, text in headed.items() if text)])
