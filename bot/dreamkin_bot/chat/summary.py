"""Folds the messages that scroll out of view into a running summary."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import groupby

from dreamkin_bot.chat.reply.window import LINE_TOKENS, Budget, budget_for, last_that_fit, scrolled_out
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.models import Models
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    EXTRACTED_LINES,
    SUMMARY_LEASE,
    ChatModel,
    Connection,
    Consent,
    ExtractedFacts,
    InvalidAnswerError,
    Leases,
    Message,
    Mind,
    ModelError,
    Passage,
    Place,
    Request,
    SceneBatch,
    StaleSourceError,
    Store,
    Summary,
    Turn,
    Validator,
    Zones,
    as_proposal,
    ask_for,
    clip,
    extend_summary,
    extraction,
    inner_gate,
    read_window,
    sentences,
    telling_lines,
    tokens,
    whole_sentences,
    zone_of,
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SummaryJob:
    mind: Mind
    earlier: Summary | None
    lines: list[Message]
    budget: Budget
    zone: tzinfo
    model: ChatModel


@dataclass(frozen=True)
class Summariser:
    settings: Settings
    store: Store
    models: Models
    leases: Leases
    zone: tzinfo

    async def catch_up(self, cast: Sequence[Mind], place: Place) -> None:
        """Extend the summary of each mind whose window has filled. If the model fails, a later reply does."""
        if not await self.store.read_briefly(self._due, cast, place):
            return
        try:
            async with self.leases.holding(SUMMARY_LEASE, place.id) as store:
                if store:
                    for mind in cast:
                        await self._extend(store, mind, place)
        except ModelError as error:
            logger.warning("The summary of %s will be written after a later reply. %s", place.address, error)

    async def _extend(self, store: Store, mind: Mind, place: Place) -> None:
        """Extend one mind's summary.

        The lines are read again just before the call, so that none erased meanwhile reaches the model.
        """
        for due in await store.read_briefly(self._due, [mind], place):
            text = await (_list_facts if due.model.profile.tiny else _summarise)(due.model, due)
            with suppress(StaleSourceError):  # a line was erased meanwhile; the next reply folds the rest
                await store.write(extend_summary, mind, due.earlier, due.lines, text)

    def _due(self, db: Connection, cast: Sequence[Mind], place: Place) -> list[SummaryJob]:
        due = []
        for mind in cast:
            model = self.models.chosen(db, mind, place)
            budget = budget_for(self.settings, model.profile, mind.story)
            window = read_window(db, inner_gate(mind), place, budget.lines_read)
            lasting = [line for line in scrolled_out(window.lines, budget) if line.consent is Consent.GIVEN]
            if lines := last_that_fit(lasting, len(lasting), 2 * budget.recent):
                due.append(
                    SummaryJob(
                        mind, window.summary, lines, budget, zone_of(db, mind.circle, self.zone), model
                    )
                )
        return due


async def _summarise(model: ChatModel, due: SummaryJob) -> str:
    mind, room = due.mind, due.budget.summary
    days = [
        (day, [(line.speaker.name, clip(line.text, LINE_TOKENS)) for line in lines])
        for day, lines in groupby(due.lines, lambda line: line.local_time(due.zone).date())
    ]
    word = prompt.within(mind.story)
    task = word(
        "summary.user", earlier=due.earlier and clip(due.earlier.text, room), days=days, words=room // 2
    )
    turns = (Turn("system", word("summary.system", name=mind.name)), Turn("user", task))
    completion = await model.complete(
        Request("summary", turns, max_tokens=room, temperature=0.2, circle=mind.circle)
    )
    if not completion.cut_off:
        return completion.text
    if (whole := whole_sentences(completion.text)).endswith("…"):  # it would stand for all that came before
        raise InvalidAnswerError(f"The model {completion.model} broke off in the first words of a summary.")
    return whole


async def _list_facts(model: ChatModel, due: SummaryJob) -> str:
    """Make a summary for a tiny model.

    Asked for a summary, a tiny model copies lines and makes up more. It gets the latest facts instead.
    """
    batch = SceneBatch((due.mind,), (Passage(due.lines[-1].scene, 0, tuple(due.lines)),))
    facts = sentences(due.earlier.text) if due.earlier else []
    if chosen := telling_lines(batch)[-EXTRACTED_LINES:]:
        request = replace(extraction(chosen, batch), purpose="summary")
        extracted, _ = await ask_for(ExtractedFacts, model, request)
        proposal = as_proposal(extracted.facts, chosen, batch)
        facts += [
            each.text for each in Validator(proposal, due.mind, batch, Zones(due.zone, {})).verdict({}).kept
        ]
    while tokens(" ".join(facts)) > due.budget.summary:
        del facts[0]
    return " ".join(facts)
