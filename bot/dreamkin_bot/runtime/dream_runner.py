"""Runs dreams, and the growth that follows them, on the schedule or on request."""

import logging
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.console import count
from dreamkin_bot.llm.models import Models
from dreamkin_bot.locales.catalogue import _, ngettext, translated
from dreamkin_memory import (
    DREAM_LEASE,
    CircleId,
    Claim,
    Clock,
    Dreamer,
    DreamResult,
    Leases,
    MemoryService,
    Progress,
)
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.growth.grower import Grower

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class DreamRunner:
    """Runs dreams and growth.

    Unless it is given a `claim`, it waits its turn at each circle, so it is safe beside a running bot.
    """

    settings: Settings
    memory: MemoryService
    models: Models
    roster: Roster
    leases: Leases
    clock: Clock
    zone: tzinfo
    claim: Claim | None = None

    @property
    def dreamer(self) -> Dreamer:
        return Dreamer(
            self.memory.store,
            self.models.dream,
            lambda: self.memory.index,
            self.clock,
            self.zone,
            self.settings.dream,
            lambda name: self.roster.get(name).curated,
            self._claim,
        )

    async def dream(
        self,
        *,
        asked: bool = False,
        confirmed: bool = False,
        circle: CircleId | None = None,
        progress: Progress | None = None,
    ) -> DreamResult:
        """Dream all that is due. If `asked`, so are open scenes and imports: long ones if `confirmed`."""
        if not self.models.dream.profile.in_process:  # which is loaded only if something is due
            await self.models.dream.ready()
        return await self.dreamer.dream(asked=asked, confirmed=confirmed, circle=circle, progress=progress)

    async def grow(self, *, asked: bool = False, circle: CircleId | None = None) -> list[str]:
        """Let minds grow from what they have dreamt, and return a line for the operator on each outcome."""
        grower = Grower(
            self.memory.store,
            self.models.dream,
            self.clock,
            self.zone,
            self.roster,
            self.settings.growth,
            self._claim,
        )
        result = await grower.grow(asked=asked, circle=circle)
        outcomes = [
            _("Growth was held back. {cause}", cause=translated(fault))
            for fault in dict.fromkeys(result.faults)
        ]
        if result.changes:
            changes = ngettext("{n} change", "{n} changes", result.changes)
            if result.turning_points:
                changes = _(
                    "{changes}, {number} of them on probation", changes=changes, number=result.turning_points
                )
            outcomes.append(_("Characters grew: {changes}. /persona shows why.", changes=changes))
        if result.dropped:
            reasons = "; ".join(f"{_(reason)} ({number})" for reason, number in result.dropped.most_common())
            outcomes.append(
                ngettext(
                    "Dropped {n} sign of growth: {reasons}.",
                    "Dropped {n} signs of growth: {reasons}.",
                    result.dropped.total(),
                    reasons=reasons,
                )
            )
        return outcomes

    async def run_due(self, circle: CircleId | None = None) -> DreamResult:
        """Dream and grow as far as is due, and tell the operator's log."""
        result = await self.dream(circle=circle)
        if result.scenes:
            logger.info(
                "Dreamt %d scenes: %d memories kept, %d doubted.", result.scenes, result.kept, result.doubted
            )
        for fault in result.faults:
            logger.warning("A scene will be dreamt later. %s", fault)
        for lapse in lapses_of(result):
            logger.warning("%s", lapse)
        if result.doubted + result.dropped > 3 * max(result.kept, 3):
            logger.warning(
                "Most of what the model proposed was not borne out. A stronger one would keep more."
            )
        for outcome in await self.grow(circle=circle):
            logger.info("%s", outcome)
        return result

    @property
    def _claim(self) -> Claim:
        return self.claim or partial(self.leases.awaiting, DREAM_LEASE)


def lapses_of(result: DreamResult) -> list[str]:
    """Tell the operator what a round of dreams went without."""
    lapses = [f"A reflection will be tried again another day. {lapse}" for lapse in result.lapses]
    if result.refused:
        lapses.append(
            f"The provider's content filter kept {count(result.refused, 'message')} out of the dream."
        )
    return lapses
