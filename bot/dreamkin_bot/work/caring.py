"""The chores of care: expiry, reminders and check-ins. None calls a model unless someone asked for it."""

import asyncio
from datetime import timedelta

from dreamkin_bot.erasing import drop_vectors
from dreamkin_bot.following_up.checkins import check_in
from dreamkin_bot.following_up.reminders import fire_due
from dreamkin_bot.installation import Installation
from dreamkin_bot.safeguards.expiry import expire
from dreamkin_bot.work import outbox
from dreamkin_bot.work.leases import served_platforms
from dreamkin_bot.work.schedule import Chore


async def _let_go(installation: Installation) -> None:
    if minds := await installation.store.write(expire, installation.settings.privacy, installation.clock()):
        await asyncio.to_thread(drop_vectors, installation, minds)
    while await installation.store.write(outbox.prune, installation.clock()):
        pass


async def _remind(installation: Installation) -> None:
    await installation.store.write(fire_due, installation.clock(), installation.zone)


async def _tidy(installation: Installation) -> None:
    if installation.settings.qdrant.url:
        await asyncio.to_thread(lambda: installation.index.tidy(installation.clock()))


async def _check_in(installation: Installation) -> None:
    """Only where a gateway is running, or a message written by day might be sent by night."""
    await check_in(installation, await installation.store.read(served_platforms))


async def catch_up(installation: Installation) -> None:
    """For the terminal, which may be all that ever runs."""
    await _let_go(installation)
    await _remind(installation)
    await _tidy(installation)


def caring(installation: Installation) -> list[Chore]:
    return [
        Chore("Expiry", lambda: _let_go(installation), timedelta(minutes=10)),
        Chore("Reminding", lambda: _remind(installation), timedelta(seconds=15)),
        Chore("Tidying Qdrant", lambda: _tidy(installation), timedelta(minutes=1)),
        Chore("Checking in", lambda: _check_in(installation), timedelta(minutes=15)),
    ]
