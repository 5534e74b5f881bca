"""Drafts one character's reply: recall, the prompt and the model."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.budget import budget_for
from dreamkin_bot.reply.context import gather
from dreamkin_bot.reply.prompt import Context, lay_out
from dreamkin_memory.derivation import Role, Source
from dreamkin_memory.ids import ItemId
from dreamkin_memory.log import TEXT_LIMIT
from dreamkin_memory.minds import Mind
from dreamkin_memory.places import Place
from dreamkin_memory.protocols import Completion, Request
from dreamkin_memory.quoting import tokens, whole_sentences
from dreamkin_memory.records import Consent
from dreamkin_memory.traces import Trace

_SMALL_MODEL_TEMPERATURE = 0.3  # any warmer, and it wanders from what is in its prompt


@dataclass(frozen=True)
class Draft:
    text: str
    trace: Trace
    consent: Consent  # a reply lasts only if all that it answers does


async def draft_reply(
    installation: Installation, mind: Mind, place: Place, waiting: Sequence[ItemId]
) -> Draft:
    model, settings = installation.model, installation.settings
    budget = budget_for(settings, small=model.small)
    context = await asyncio.to_thread(gather, installation, mind, place, waiting, budget)
    turns = lay_out(context, budget, brief=model.small)
    temperature = min(settings.reply.temperature, _SMALL_MODEL_TEMPERATURE if model.small else 2)
    completion = await model.complete(Request("reply", turns, budget.answer, temperature))
    trace = Trace(_sources(context), completion.model, sum(tokens(turn.text) for turn in turns))
    lasting = all(line.consent is Consent.GIVEN for line in context.latest)
    return Draft(_tidy(completion, mind.name), trace, Consent.GIVEN if lasting else Consent.WITHHELD)


def _sources(context: Context) -> list[Source]:
    return [
        *(Source(line, Role.ANSWERED) for line in context.latest),
        *(Source(line, Role.RECENT) for line in context.recent),
        *(Source(item, Role.RECALLED) for item in context.recalled),
        *([Source(context.summary, Role.SUMMARY)] if context.summary else []),
    ]


def _tidy(completion: Completion, name: str) -> str:
    """Models copy the form in which they see others' lines, and put their own name in front."""
    labelled = re.fullmatch(rf'{re.escape(name)}:\s*(?:"(.+)"|(.+))', completion.text, re.DOTALL)
    text = (labelled[1] or labelled[2] if labelled else completion.text)[: TEXT_LIMIT - 1]
    return whole_sentences(text) if completion.cut_off else text
