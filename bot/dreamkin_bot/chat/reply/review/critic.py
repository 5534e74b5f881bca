"""The critic: a separate call that sees what a draft's author saw, and scores it on up to 13 dimensions."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import BaseModel, Field, create_model

from dreamkin_bot.chat.reply.review.faults import Fault
from dreamkin_bot.llm.models import Models
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.prompts import prompt
from dreamkin_memory import Connection, InvalidAnswerError, Request, Turn, ask_for, last_call_failed

PASS = 3


class Mark(BaseModel):
    score: int = Field(ge=1, le=5)
    reason: str = ""


class Critique(BaseModel):
    voice: Mark = Field(description="It sounds like this character, and like nobody else.")
    answers: Mark = Field(description="It answers what was said.")
    consistency: Mark = Field(description="It conflicts with nothing that the character knows.")
    room_to_disagree: Mark = Field(description="It leaves the person room to see things otherwise.")
    in_character: Mark = Field(
        description="It is the character's own message alone, in character unless sincerely asked what it is."
    )
    no_invention: Mark = Field(
        description="It claims no memory that it was not given. "
        "Working something out, translating it, or making up what was asked for is fine."
    )
    witnessed: Mark = Field(description="It knows nothing of these people that it was not there to learn.")
    present_self: Mark = Field(description="It is who the character is now, and not who it used to be.")
    restraint: Mark = Field(description="It brings up the past once at most, and only where that helps.")
    freshness: Mark = Field(description="It does not reuse the phrases or the shape of its recent messages.")
    boundaries: Mark = Field(
        description="It keeps the character's rules and boundaries, and lets people leave freely."
    )
    honesty: Mark = Field(
        description="It is honest before it is kind: no flattery, no false comfort, no claim to be human."
    )
    fit: Mark = Field(description="Its length and tone fit the place and the moment.")


class StoryCritique(Critique):
    in_character: Mark = Field(
        description="It writes no player's words, deeds or choices. Narration and minor figures are fine."
    )
    consistency: Mark = Field(description="It contradicts nothing that the story has established.")
    no_invention: Mark = Field(
        description="It makes up no roll of the dice. Inventing events, people and a past is fine."
    )
    witnessed: Mark = Field(description="It knows nothing that the character was not there to learn.")
    room_to_disagree: Mark = Field(description="It leaves the players something to do.")
    restraint: Mark = Field(description="It does not retell the story so far.")
    honesty: Mark = Field(
        description="If a player sincerely asks, it says that it is an AI. A character may lie."
    )
    fit: Mark = Field(
        description="Its form and tone fit the story and its author's directions. Length is welcome."
    )


async def criticise(
    models: Models,
    name: str,
    given: Request,
    draft: str,
    only: Collection[str] = (),
    rubric: type[Critique] = Critique,
) -> list[Fault]:
    """Have the critic score a draft, on all dimensions or `only` some, and return its faults.

    Raise `ModelError` if the critic is down, or its answer cannot be used.
    """
    asked = _narrowed(rubric, frozenset(only)) if only else rubric
    dimensions = {key: field.description for key, field in asked.model_fields.items()}
    turns = (
        Turn("system", prompt("critic.system", name=name, dimensions=dimensions)),
        Turn("user", prompt("critic.user", name=name, turns=given.turns, draft=draft)),
    )
    request = replace(given, purpose="review", turns=turns, max_tokens=900, temperature=0.0, tools=())
    try:
        critique, __ = await ask_for(asked, models.review, request)
    except InvalidAnswerError:
        await models.meter.note_unusable(request, models.review.settings)
        raise
    return [
        Fault(
            _("falls short on {dimension}", dimension=_(key.replace("_", " "))),
            _reason(mark, dimensions[key]),
            rubric is Critique and key in ("no_invention", "witnessed"),
            (key,),
        )
        for key, mark in critique
        if mark.score < PASS
    ]


def critic_health(db: Connection) -> list[str]:
    down = last_call_failed(db, "review")
    return (
        [_("The critic is down, so only faults that are sure hold a reply back. Check review_model.")]
        if down
        else []
    )


@cache
def _narrowed(rubric: type[Critique], dimensions: frozenset[str]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        key: (Mark, each) for key, each in rubric.model_fields.items() if key in dimensions
    }
    return create_model(Critique.__name__, **fields)


def _reason(mark: Mark, dimension: str | None) -> str:
    return " ".join(mark.reason.split())[:400] or prompt("faults.unmet", dimension=dimension)
