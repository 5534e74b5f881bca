"""The clock's part in the work. It only ticks: what is due is decided from SQL at each tick."""

from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from dreamkin_bot.work.failures import report


@dataclass(frozen=True)
class Chore:
    name: str
    work: Callable[[], Awaitable[object]]
    every: timedelta
    at_once: bool = True


@contextmanager
def ticking(*chores: Chore) -> Iterator[None]:
    """Run chores on the current event loop. A late tick still runs, and none overlaps its own last one."""
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    for chore in chores:
        first = datetime.now(UTC) + (timedelta() if chore.at_once else chore.every)
        scheduler.add_job(_do, "interval", [chore], seconds=chore.every.total_seconds(), next_run_time=first)
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)


async def _do(chore: Chore) -> None:
    with suppress(CancelledError):  # at shutdown, which APScheduler would log as a crash
        try:
            await chore.work()
        except Exception as error:  # noqa: BLE001 (APScheduler would log its text, which may quote someone)
            report("chore", f"{chore.name} failed, and will be tried again.", error)
