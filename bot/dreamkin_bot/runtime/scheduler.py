"""Schedules dreams, expiry, reminders and check-ins. It only ticks: what is due is read from SQL."""

import asyncio
from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from dreamkin_bot.chat.checkins import check_in
from dreamkin_bot.chat.reminders import fire_reminders
from dreamkin_bot.commands.listing import drop_vectors
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.retries import report_failure
from dreamkin_memory.privacy.expiry import expire
from dreamkin_memory.work.leases import served_platforms
from dreamkin_memory.work.outbox import prune_outbox


@dataclass(frozen=True)
class ScheduledJob:
    name: str
    work: Callable[[], Awaitable[object]]
    every: timedelta
    at_once: bool = True


@contextmanager
def scheduling(*jobs: ScheduledJob) -> Iterator[None]:
    """Run chores on the current event loop. A late tick still runs, and none overlaps its own last one."""
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    for job in jobs:
        first = datetime.now(UTC) + (timedelta() if job.at_once else job.every)
        scheduler.add_job(_do, "interval", [job], seconds=job.every.total_seconds(), next_run_time=first)
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)


async def _do(job: ScheduledJob) -> None:
    with suppress(CancelledError):  # at shutdown, which APScheduler would log as a crash
        try:
            await job.work()
        except Exception as error:  # noqa: BLE001 (APScheduler would log its text, which may quote someone)
            report_failure("chore", f"{job.name} failed, and will be tried again.", error)


async def _expire(installation: Installation) -> None:
    if minds := await installation.store.write(expire, installation.settings.privacy, installation.clock()):
        await asyncio.to_thread(drop_vectors, installation, minds)
    while await installation.store.write(prune_outbox, installation.clock()):
        pass


async def _remind(installation: Installation) -> None:
    await installation.store.write(fire_reminders, installation.clock(), installation.zone)


async def _tidy(installation: Installation) -> None:
    if installation.settings.qdrant.url:
        await asyncio.to_thread(lambda: installation.index.tidy(installation.clock()))


async def _check_in(installation: Installation) -> None:
    """Only where a gateway is running, or a message written by day might be sent by night."""
    await check_in(installation, await installation.store.read(served_platforms))


async def catch_up(installation: Installation) -> None:
    """For the terminal, which may be all that ever runs."""
    await _expire(installation)
    await _remind(installation)
    await _tidy(installation)


def maintenance_jobs(installation: Installation) -> list[ScheduledJob]:
    return [
        ScheduledJob("Expiry", lambda: _expire(installation), timedelta(minutes=10)),
        ScheduledJob("Reminding", lambda: _remind(installation), timedelta(seconds=15)),
        ScheduledJob("Tidying Qdrant", lambda: _tidy(installation), timedelta(minutes=1)),
        ScheduledJob("Checking in", lambda: _check_in(installation), timedelta(minutes=15)),
    ]
