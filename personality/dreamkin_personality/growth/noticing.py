"""Asks the model what some scenes did to a character: the question, and the type of its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from dreamkin_memory import Message, Turn, clip, quote
from dreamkin_personality.character.dials import Dial, in_words
from dreamkin_personality.character.portrayal import run_on, sketch
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.steps import Aspect, Edit, Sign, Step, Weight
from dreamkin_personality.growth.traits import traits
from dreamkin_personality.prompts import prompt

LINE_TOKENS = 150
_TRAITS_SHOWN = 12  # of each aspect


class ProposedPull(BaseModel):
    dial: Dial
    direction: Literal[-1, 1]


class ProposedSign(BaseModel):
    line: int
    quote: str
    weight: Weight
    leaning: int | None = None
    trait: int | None = None
    aspect: Aspect | None = None
    wording: str | None = None
    pull: ProposedPull | None = None


class ProposedNudge(ProposedPull):
    line: int


class ProposedBond(BaseModel):
    line: int
    trust: Literal[-1, 0, 1] = 0
    affection: Literal[-1, 0, 1] = 0
    tension: Literal[-1, 0, 1] = 0


class ProposedAim(BaseModel):
    line: int
    quote: str
    event: Literal["taken", "advanced", "retired"]
    aim: int | None = None
    text: str | None = None


class Noticed(BaseModel):
    signs: list[ProposedSign]
    nudges: list[ProposedNudge]
    bonds: list[ProposedBond]
    aims: list[ProposedAim]


@dataclass(frozen=True)
class View:
    """All that the model is shown. Each list is numbered from 1, and the answer refers to those numbers."""

    persona: Persona
    leanings: Sequence[Step[Sign]]  # the sign that first worded each
    scenes: Sequence[Sequence[Message]]

    @cached_property
    def lines(self) -> list[Message]:
        return [line for scene in self.scenes for line in scene]

    @cached_property
    def traits(self) -> list[tuple[Aspect, str]]:
        character = self.persona.character
        return [(aspect, trait) for aspect in Aspect for trait in traits(character, aspect)[-_TRAITS_SHOWN:]]


def noticing(view: View) -> tuple[Turn, ...]:
    character = view.persona.character
    firmest = sorted(character.facets, key=lambda facet: -facet.strength)[:8]
    aims = [
        quote(aim) + (f", so far: {quote(step.body.progress)}" if step and step.body.progress else "")
        for aim, step in view.persona.aims.items()
    ]
    sections = [
        prompt(
            "noticing.character",
            identity=run_on([sketch(character, 200), *(each.text for each in firmest)]),
            manner=in_words(character.dials),
        ),
        _numbered("Traits", [f"{aspect}: {quote(clip(trait, 80))}" for aspect, trait in view.traits]),
        _numbered("Leanings", [spell_edit(sign.body.edit) for sign in view.leanings]),
        _numbered("Aims", aims),
    ]
    first = 1
    for number, scene in enumerate(view.scenes, start=1):
        said = [f"{_speaker(line)}: {quote(clip(line.text, LINE_TOKENS))}" for line in scene]
        sections.append(_numbered(f"Scene {number}", said, first))
        first += len(scene)
    system = prompt("noticing.system", name=character.name, dials=", ".join(Dial))
    return Turn("system", system), Turn("user", "\n\n".join(sections))


def spell_edit(edit: Edit) -> str:
    return f"{edit.aspect}: {quote(edit.after)}" + (
        f", in place of {quote(edit.before)}" if edit.before else ""
    )


def _speaker(line: Message) -> str:
    return line.speaker.name if line.speaker.person else f"{line.speaker.name} (not a person)"


def _numbered(heading: str, entries: Sequence[str], first: int = 1) -> str:
    listed = "".join(f"\n{number}. {entry}" for number, entry in enumerate(entries, start=first))
    return f"{heading}:{listed or ' none.'}"
