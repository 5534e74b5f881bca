"""Runs an installation's dreams, on the schedule or on request."""

import logging
from datetime import timedelta
from functools import partial

from dreamkin_bot.console import count
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.jobs.hints import Hints, JobKind
from dreamkin_bot.runtime.scheduler import ScheduledJob
from dreamkin_memory.base.types import CircleId
from dreamkin_memory.dreams.dreamer import Dreamer, DreamResult
from dreamkin_memory.log.scenes import SCENE_PAUSE, close_scenes
from dreamkin_memory.store.tables.conversations import scenes
from dreamkin_memory.store.transactions import Claim
from dreamkin_memory.work.dream_queue import find_due_circles, queue_dreams
from dreamkin_memory.work.leases import DREAM_LEASE
from dreamkin_personality.growth.grower import Grower

logger = logging.getLogger(__name__)


def dreamer_of(installation: Installation, claim: Claim | None = None) -> Dreamer:
    """By default it waits its turn at each circle, so it is safe beside a running bot."""

    def curated(name: str) -> bool:
        character = installation.roster.find(name)
        return character is not None and character.curated

    return Dreamer(
        installation.store,
        installation.dream_model,
        lambda: installation.index,
        installation.clock,
        installation.zone,
        installation.settings.dream,
        curated,
        claim or partial(installation.leases.awaiting, DREAM_LEASE),
    )


async def dream(
    installation: Installation, circle: CircleId | None = None, claim: Claim | None = None
) -> DreamResult:
    """Dream and grow as far as is due, and tell the operator's log."""
    result = await dreamer_of(installation, claim).dream(circle=circle)
    if result.scenes:
        logger.info(
            "Dreamt %d scenes: %d memories kept, %d dropped.", result.scenes, result.kept, result.dropped
        )
    for fault in result.faults:
        logger.warning("A scene will be dreamt later. %s", fault)
    for lapse in result.lapses:
        logger.warning("A reflection will be tried again another day. %s", lapse)
    if result.dropped > 3 * max(result.kept, 3):
        logger.warning("Most of what the model proposed was not borne out. A stronger one would keep more.")
    for outcome in await grow(installation, circle=circle, claim=claim):
        logger.info("%s", outcome)
    return result


def dreaming(installation: Installation, *, at_once: bool = True) -> ScheduledJob:
    """For the terminal, which has neither scheduler nor workers."""
    return ScheduledJob("Dreaming", lambda: dream(installation), _interval(installation), at_once)


def dream_scheduling(installation: Installation, hints: Hints) -> ScheduledJob:
    async def call() -> None:
        store, now = installation.store, installation.clock()
        await store.write(close_scenes, scenes.c.ended_at < now - SCENE_PAUSE)
        due = await store.read(find_due_circles, installation.settings, now)
        await store.write(queue_dreams, due, now)
        for circle in sorted(due):
            hints.send(JobKind.DREAM, circle)

    return ScheduledJob("Dreaming", call, _interval(installation))


def _interval(installation: Installation) -> timedelta:
    return timedelta(minutes=installation.settings.dream.every_minutes)


async def grow(
    installation: Installation,
    *,
    asked: bool = False,
    circle: CircleId | None = None,
    claim: Claim | None = None,
) -> list[str]:
    """Return a line for the operator on each thing that came of it. When `asked`, no mind waits its turn."""
    result = await Grower(
        installation.store,
        installation.dream_model,
        installation.clock,
        installation.zone,
        installation.roster,
        installation.settings.growth,
        claim or partial(installation.leases.awaiting, DREAM_LEASE),
    ).grow(asked=asked, circle=circle)
    outcomes = [f"Growth was held back. {fault}" for fault in dict.fromkeys(result.faults)]
    if result.changes:
        turning = f", {result.turning_points} of them on probation" if result.turning_points else ""
        outcomes.append(f"Characters grew: {count(result.changes, 'change')}{turning}. /persona shows why.")
    if result.dropped:
        outcomes.append(f"Dropped {count(result.dropped, 'sign')} of growth that no line bore out.")
    return outcomes
