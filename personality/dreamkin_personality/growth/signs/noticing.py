"""Asks the model what some scenes did to a character: the question, and the type of its answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

from pydantic import BaseModel

from dreamkin_memory import Item, Message, Turn, clip, quote
from dreamkin_personality.character.dials import Dial, in_words
from dreamkin_personality.character.portrayal import run_on, sections, sketch
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.steps import Aspect, Edit, Sign, Step, Weight
from dreamkin_personality.growth.traits import traits
from dreamkin_personality.growth.wording import tidy
from dreamkin_personality.prompts import prompt

T = TypeVar("T")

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
class Shown:
    """A line or a step, with the words of it that a model is shown."""

    item: Item
    text: str

    @classmethod
    def of(cls, line: Message) -> "Shown":
        return cls(line, f"{line.speaker.name} {line.text}")


@dataclass(frozen=True)
class View:
    """All that the model is shown. Each list is numbered from 1, and the answer refers to those numbers."""

    persona: Persona
    leanings: Sequence[Step[Sign]]  # the sign that first worded each
    scenes: Sequence[Sequence[Message]]

    @cached_property
    def lines(self) -> list[Message]:
        return [line for scene in self.scenes for line in scene]

    @property
    def in_story(self) -> bool:
        return any(line.story for line in self.lines)

    @cached_property
    def traits(self) -> list[tuple[Aspect, str]]:
        character = self.persona.character
        return [(aspect, trait) for aspect in Aspect for trait in traits(character, aspect)[-_TRAITS_SHOWN:]]

    @cached_property
    def authored(self) -> str:
        authored = self.persona.authored
        return " ".join([*sections(authored), *authored.habits, *authored.aims])

    @cached_property
    def grown(self) -> list[Shown]:
        """The steps whose words are shown."""
        return [
            *(Shown(change, change.body.edit.after) for change in self.persona.changes),
            *(Shown(sign, sign.body.edit.after) for sign in self.leanings),
            *(Shown(step, f"{aim} {step.body.progress}") for aim, step in self.persona.aims.items() if step),
        ]

    @cached_property
    def given(self) -> str:
        return " ".join([*(each.text for each in (*map(Shown.of, self.lines), *self.grown)), self.authored])

    def scene_of(self, line: Message) -> Sequence[Message]:
        return next(scene for scene in self.scenes if line in scene)

    def edit_of(self, proposed: ProposedSign) -> Edit | None:
        """The edit that a sign proposes in its own words, if it has any."""
        wording, first = tidy(proposed.wording), entry(self.leanings, proposed.leaning)
        if wording and (reworded := entry(self.traits, proposed.trait)):
            return Edit(*reworded, wording)
        if wording and first:
            return Edit(first.body.edit.aspect, self.persona.carried_over(first.body.edit).before, wording)
        return (
            Edit(proposed.aspect, "", wording) if wording and proposed.aspect and not proposed.trait else None
        )


def noticing(view: View) -> tuple[Turn, ...]:
    aims = [
        quote(aim) + (f", so far: {quote(step.body.progress)}" if step and step.body.progress else "")
        for aim, step in view.persona.aims.items()
    ]
    parts = [*spell_character(view), spell_leanings(view), numbered("Aims", aims), *spell_scenes(view)]
    system = prompt(
        "noticing.system", name=view.persona.character.name, dials=", ".join(Dial), story=view.in_story
    )
    return Turn("system", system), Turn("user", "\n\n".join(parts))


def spell_character(view: View) -> list[str]:
    character = view.persona.character
    firmest = sorted(character.facets, key=lambda facet: -facet.strength)[:8]
    identity = run_on([sketch(character, 200), *(each.text for each in firmest)])
    return [
        prompt("noticing.character", identity=identity, manner=in_words(character.dials)),
        numbered("Traits", [f"{aspect}: {quote(clip(trait, 80))}" for aspect, trait in view.traits]),
    ]


def spell_leanings(view: View) -> str:
    persona = view.persona
    made = {change.body.key: change.body.edit for change in persona.changes if not change.body.early}
    leanings = [
        prompt(
            "noticing.leaning",
            edit=spell_edit(made.get(sign.edit) or persona.carried_over(sign.edit)),
            ordered=sign.weight is Weight.ORDERED,
        )
        for sign in (step.body for step in view.leanings)
    ]
    return numbered("Leanings", leanings)


def spell_scenes(view: View, holding: Collection[int] | None = None) -> list[str]:
    """Number the lines of the scenes: of all, or of those `holding` one of some lines."""
    spelt, first = [], 1
    for number, scene in enumerate(view.scenes, start=1):
        if holding is None or any(first <= line < first + len(scene) for line in holding):
            said = [f"{_speaker(line)}: {quote(clip(line.text, LINE_TOKENS))}" for line in scene]
            spelt.append(numbered(f"Scene {number}", said, first))
        first += len(scene)
    return spelt


def spell_edit(edit: Edit) -> str:
    return f"{edit.aspect}: {quote(edit.after)}" + (
        f", in place of {quote(edit.before)}" if edit.before else ""
    )


def _speaker(line: Message) -> str:
    return line.speaker.name if line.speaker.person else f"{line.speaker.name} (not a person)"


def entry(entries: Sequence[T], number: int | None) -> T | None:
    """Find what a number in an answer refers to."""
    return entries[number - 1] if number and 1 <= number <= len(entries) else None


def numbered(heading: str, entries: Sequence[str], first: int = 1) -> str:
    listed = "".join(f"\n{number}. {each}" for number, each in enumerate(entries, start=first))
    return f"{heading}:{listed or ' none.'}"
