"""Drafts one character's reply: the situation, what each part of its mind adds, the prompt and the model."""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_bot.reply.knowledge import knowledge
from dreamkin_bot.reply.persona import persona
from dreamkin_bot.reply.prompt import lay_out
from dreamkin_bot.reply.recollection import recollection
from dreamkin_bot.reply.situation import read_situation
from dreamkin_memory.derivation import Role, Source
from dreamkin_memory.ids import ItemId
from dreamkin_memory.log import TEXT_LIMIT
from dreamkin_memory.minds import Mind
from dreamkin_memory.places import Place
from dreamkin_memory.protocols import Completion, Request
from dreamkin_memory.quoting import tokens, whole_sentences
from dreamkin_memory.records import Consent
from dreamkin_memory.traces import Trace

_PARTS = (persona, knowledge, recollection)  # in their order in the prompt; each blocks
_SMALL_MODEL_TEMPERATURE = 0.3  # any warmer, and it wanders from what is in its prompt


@dataclass(frozen=True)
class Draft:
    text: str
    trace: Trace
    consent: Consent  # a reply lasts only if all that it answers does
    briefings: Sequence[Briefing]


async def draft_reply(
    installation: Installation, mind: Mind, place: Place, waiting: Sequence[ItemId]
) -> Draft:
    situation = await installation.store.read(read_situation, installation, mind, place, waiting)
    briefings = await asyncio.to_thread(lambda: [part(installation, situation) for part in _PARTS])
    request = _request(situation, briefings, installation.settings.reply.temperature)
    completion = await installation.model.complete(request)
    trace = Trace(
        sources=_sources(situation, briefings),
        model=completion.model,
        prompt_tokens=sum(tokens(turn.text) for turn in request.turns),
        remarks=tuple(remark for briefing in briefings for remark in briefing.remarks),
    )
    lasting = all(line.consent is Consent.GIVEN for line in situation.latest)
    return Draft(
        _tidy(completion, mind.name), trace, Consent.GIVEN if lasting else Consent.WITHHELD, briefings
    )


def _request(situation: Situation, briefings: Sequence[Briefing], temperature: float) -> Request:
    temperature *= math.prod(briefing.temperature_factor for briefing in briefings)
    length = situation.budget.answer * min(math.prod(briefing.length_factor for briefing in briefings), 1)
    warmest = _SMALL_MODEL_TEMPERATURE if situation.brief else 2
    return Request(
        "reply", lay_out(situation, briefings), math.ceil(length), round(min(temperature, warmest), 2)
    )


def _sources(situation: Situation, briefings: Sequence[Briefing]) -> list[Source]:
    return [
        *(Source(line, Role.ANSWERED) for line in situation.latest),
        *(Source(line, Role.RECENT) for line in situation.recent),
        *([Source(situation.summary, Role.SUMMARY)] if situation.summary else []),
        *(source for briefing in briefings for source in briefing.sources),
    ]


def _tidy(completion: Completion, name: str) -> str:
    """Models copy the form in which they see others' lines, and put their own name in front."""
    labelled = re.fullmatch(rf'{re.escape(name)}:\s*(?:"(.+)"|(.+))', completion.text, re.DOTALL)
    text = (labelled[1] or labelled[2] if labelled else completion.text)[: TEXT_LIMIT - 1]
    return whole_sentences(text) if completion.cut_off else text
