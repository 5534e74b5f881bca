"""Drafts a character from one sentence: the question, the type of its answer, and the blank form."""

from pydantic import BaseModel, Field

from dreamkin_memory import ChatModel, Request, Turn, ask_for, quote
from dreamkin_personality.character.definition import AIM_LIMIT, Character, Emotion, Facet
from dreamkin_personality.character.dials import Dials
from dreamkin_personality.prompts import prompt

BLANK = """\
name = {name}

# Address the character as "you". Delete whatever you do not need.
essence = {essence}  # one sentence: all that the built-in model is told
backstory = ""
voice = ""  # how they write
want = ""
flaw = ""
opinions = []
greeting = ""

# What never changes. The kinds are value, boundary, voice and aim; strengths run from 0 to 100.
facets = [
    {{ kind = "value", strength = 100, text = "I do not invent memories" }},
    {{ kind = "value", strength = 90, text = "I am honest before kind" }},
]

[dials]  # from 0 to 100
{dials}
"""

_HONESTY = Facet(strength=100, text="I do not invent memories")


class DraftedCharacter(BaseModel):
    essence: str = Field(min_length=1)
    backstory: str
    voice: str
    want: str
    flaw: str
    opinions: list[str]
    aims: list[str]
    greeting: str
    mood: Emotion
    dials: Dials
    facets: list[Facet] = Field(max_length=40)


async def draft(model: ChatModel, name: str, idea: str) -> Character:
    turns = (
        Turn("system", prompt("draft_character.system")),
        Turn("user", prompt("draft_character.user", name=name, idea=idea)),
    )
    answer, _ = await ask_for(
        DraftedCharacter, model, Request("dream", turns, max_tokens=2000, temperature=0.9)
    )
    facets = [_HONESTY, *(facet for facet in answer.facets if facet.text != _HONESTY.text)]
    return Character(**dict(answer) | {"name": name, "aims": answer.aims[:AIM_LIMIT], "facets": facets})


def blank(name: str, essence: str = "") -> str:
    """A form to fill in."""
    dials = "\n".join(f"{dial} = {level}" for dial, level in Dials())
    return BLANK.format(name=quote(name), essence=quote(essence), dials=dials)
