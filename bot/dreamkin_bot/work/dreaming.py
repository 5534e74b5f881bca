"""Runs an installation's dreams, on the schedule or on request."""

import logging
from datetime import timedelta

from dreamkin_bot.installation import Installation
from dreamkin_bot.work.growing import grow
from dreamkin_bot.work.schedule import Chore
from dreamkin_memory.dreamscape.dreamer import Dreamer

logger = logging.getLogger(__name__)


def dreamer_of(installation: Installation) -> Dreamer:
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
    )


def dreaming(installation: Installation, *, at_once: bool = True) -> Chore:
    async def dream() -> None:
        night = await dreamer_of(installation).dream()
        if night.scenes:
            logger.info(
                "Dreamt %d scenes: %d memories kept, %d dropped.", night.scenes, night.kept, night.dropped
            )
        for fault in night.faults:
            logger.warning("A scene will be dreamt later. %s", fault)
        for lapse in night.lapses:
            logger.warning("A reflection will be tried again another day. %s", lapse)
        if night.dropped > 3 * max(night.kept, 3):
            logger.warning(
                "Most of what the model proposed was not borne out. A stronger one would keep more."
            )
        for outcome in await grow(installation):
            logger.info("%s", outcome)

    return Chore("Dreaming", dream, timedelta(minutes=installation.settings.dream.every_minutes), at_once)
