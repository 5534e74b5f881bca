"""Chooses how a model is asked what a scene holds: in one call, or a few telling lines at a time."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from dreamkin_memory.base.types import ChatModel
from dreamkin_memory.dreams.batching import SceneBatch, Zones
from dreamkin_memory.dreams.stages import extract
from dreamkin_memory.dreams.stages.consolidate import Proposal, consolidation
from dreamkin_memory.language.structured_output import ask_for
from dreamkin_memory.store.transactions import batches

Check = Callable[[], Awaitable[None]]  # before each call; it raises if the batch is no longer as it was read
Proposed = tuple[Proposal, str | None]  # with the name of the model that answered

_INSTRUCTIONS = 1200  # tokens


@dataclass(frozen=True)
class Proposer:
    propose: Callable[[SceneBatch, Zones, Check], Awaitable[Proposed]]
    scene_tokens: int  # of conversation, in one batch
    known_tokens: int  # of what the mind knows already


def proposer_for(model: ChatModel, most_tokens: int) -> Proposer:
    profile = model.profile
    if profile.tiny:
        return Proposer(partial(_extract, model), most_tokens, 0)
    # What is known takes half as much as the conversation, and the answer more.
    fitting = min((profile.context - _INSTRUCTIONS) // 4, profile.max_output // 3)
    tokens = min(most_tokens, max(fitting, 200))
    return Proposer(partial(_consolidate, model), tokens, tokens // 2)


async def _consolidate(model: ChatModel, batch: SceneBatch, zones: Zones, check: Check) -> Proposed:
    await check()
    return await ask_for(Proposal, model, consolidation(batch, zones))


async def _extract(model: ChatModel, batch: SceneBatch, _: Zones, check: Check) -> Proposed:
    facts, name = [], None
    for chosen in batches(extract.telling_lines(batch), extract.EXTRACTED_LINES):
        await check()
        extracted, name = await ask_for(extract.ExtractedFacts, model, extract.extraction(chosen, batch))
        facts += extract.as_proposal(extracted.facts, chosen, batch).facts
    return Proposal(facts=facts), name
