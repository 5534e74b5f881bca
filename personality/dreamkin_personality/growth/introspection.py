"""Asks a character about itself: whether a change is a choice or a fault, and how it came to be as it is."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from dreamkin_memory import Message, Turn, clip, quote
from dreamkin_personality.character.portrayal import portray, sketch
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.signs.noticing import spell_edit
from dreamkin_personality.growth.steps import Change, Edit, ModelStep, Step
from dreamkin_personality.prompts import prompt

REASON_TOKENS = 100
NARRATIVE_TOKENS = 160


class SecondThoughts(BaseModel):
    verdict: Literal["choice", "fault", "unsure"]
    reason: str


class SelfNarrative(BaseModel):
    narrative: str


def second_thoughts(persona: Persona, edit: Edit, evidence: Sequence[Message]) -> tuple[Turn, ...]:
    """Build the question about a change.

    It is asked of the character as authored, so its answer owes nothing to other changes.
    """
    said = [f"{line.speaker.name}: {quote(clip(line.text, 100))}" for line in evidence]
    system = prompt("second_thoughts.system", portrait="\n\n".join(portray(persona.authored, 900)))
    return Turn("system", system), Turn(
        "user", "\n".join([prompt("second_thoughts.change", edit=spell_edit(edit)), "", *said])
    )


def self_narrative(persona: Persona) -> tuple[Turn, ...]:
    story = "\n".join(map(_told, sorted(persona.story, key=lambda step: step.at)))
    return Turn("system", prompt("narrative.system", sketch=sketch(persona.authored, 200))), Turn(
        "user", story
    )


def _told(step: Step[Change] | Step[ModelStep]) -> str:
    if isinstance(step.body, ModelStep):
        return prompt("narrative.new_model", at=step.at)
    change = step.body
    return prompt(
        "narrative.change", at=step.at, edit=spell_edit(change.edit), early=change.early, sudden=change.sudden
    )
