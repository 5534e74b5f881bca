"""Runs an installation's dreams, on the schedule or on request."""

import logging
from datetime import timedelta
from functools import partial

from dreamkin_bot.installation import Installation
from dreamkin_bot.work import sleepers
from dreamkin_bot.work.growing import grow
from dreamkin_bot.work.hints import Errand, Hints
from dreamkin_bot.work.leases import DREAM
from dreamkin_bot.work.schedule import Chore
from dreamkin_memory.dreamscape.dreamer import Dreamer, Night
from dreamkin_memory.ids import CircleId
from dreamkin_memory.scenes import PAUSE, close_scenes
from dreamkin_memory.store.fenced import Claim
from dreamkin_memory.store.tables.log import scenes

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
        claim or partial(installation.holder.awaiting, DREAM),
    )


async def dream(
    installation: Installation, circle: CircleId | None = None, claim: Claim | None = None
) -> Night:
    """Dream and grow as far as is due, and tell the operator's log."""
    night = await dreamer_of(installation, claim).dream(circle=circle)
    if night.scenes:
        logger.info(
            "Dreamt %d scenes: %d memories kept, %d dropped.", night.scenes, night.kept, night.dropped
        )
    for fault in night.faults:
        logger.warning("A scene will be dreamt later. %s", fault)
    for lapse in night.lapses:
        logger.warning("A reflection will be tried again another day. %s", lapse)
    if night.dropped > 3 * max(night.kept, 3):
        logger.warning("Most of what the model proposed was not borne out. A stronger one would keep more.")
    for outcome in await grow(installation, circle=circle, claim=claim):
        logger.info("%s", outcome)
    return night


def dreaming(installation: Installation, *, at_once: bool = True) -> Chore:
    """For the terminal, which has neither scheduler nor workers."""
    return Chore("Dreaming", lambda: dream(installation), _interval(installation), at_once)


def calling_sleepers(installation: Installation, hints: Hints) -> Chore:
    async def call() -> None:
        store, now = installation.store, installation.clock()
        await store.write(close_scenes, scenes.c.ended_at < now - PAUSE)
        due = await store.read(sleepers.find_due, installation.settings, now)
        await store.write(sleepers.call, due, now)
        for circle in sorted(due):
            hints.send(Errand.DREAM, circle)

    return Chore("Dreaming", call, _interval(installation))


def _interval(installation: Installation) -> timedelta:
    return timedelta(minutes=installation.settings.dream.every_minutes)
