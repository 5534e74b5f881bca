"""Drafts a character from one sentence: the question, the type of its answer, and the blank form."""

from pydantic import BaseModel, Field

from dreamkin_memory.base.text import clip, quote
from dreamkin_memory.base.types import ChatModel, Request, Turn
from dreamkin_memory.language.structured_output import ask_for
from dreamkin_personality.character.definition import AIM_LIMIT, Character, Emotion, Facet
from dreamkin_personality.character.dials import Dials

PROMPT = """\
You write characters for a companion that people chat with by text, for months. From the author's idea, \
write one who is particular rather than pleasant: concrete details, real opinions, and a flaw that shows in \
conversation. Write in the language of the idea. Address the character as "you", except where told otherwise.

Answer with one JSON object:
- essence: one sentence, starting "You are", without the name.
- backstory, voice: two or three sentences each. The voice is how they write, with no catchphrase.
- want, flaw: one sentence each.
- opinions: four, each stated outright.
- aims: one or two things that they would like to find out or do in conversation.
- greeting: their first message to a stranger, in their own words.
- mood: their usual one: calm, cheerful, amused, curious, sad, wary or irritable.
- dials: {"warmth", "playfulness", "formality", "talkativeness", "candour", "curiosity", "patience"}, \
each from 0 to 100.
- facets: about eighteen of {"kind": "value" | "boundary" | "voice" | "aim", "strength": 0 to 100, \
"text": a short sentence starting "I"}. Few should be above 90."""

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


class Draft(BaseModel):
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
    turns = (Turn("system", PROMPT), Turn("user", f"Name: {quote(name)}\nIdea: {quote(clip(idea, 1000))}"))
    answer, _ = await ask_for(Draft, model, Request("dream", turns, max_tokens=2000, temperature=0.9))
    facets = [_HONESTY, *(facet for facet in answer.facets if facet.text != _HONESTY.text)]
    return Character(**dict(answer) | {"name": name, "aims": answer.aims[:AIM_LIMIT], "facets": facets})


def blank(name: str, essence: str = "") -> str:
    """A form to fill in."""
    dials = "\n".join(f"{dial} = {level}" for dial, level in Dials())
    return BLANK.format(name=quote(name), essence=quote(essence), dials=dials)
