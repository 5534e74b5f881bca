"""Schedules dreams, expiry, reminders and check-ins. It only ticks: what is due is read from SQL."""

import asyncio
import logging
from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from dreamkin_bot.chat.checkins import CheckIns
from dreamkin_bot.chat.reminders import fire_reminders
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.runtime.backups import Backups
from dreamkin_bot.runtime.dream_runner import DreamRunner
from dreamkin_bot.runtime.jobs.hints import Hints, JobKind
from dreamkin_memory import (
    CircleId,
    Clock,
    Connection,
    DreamkinError,
    MemoryService,
    circles_due,
    circles_to_recheck,
    close_ended_scenes,
    due_reminders,
    expire,
    prune_outbox,
    queue_dreams,
    report_failure,
    scenes_to_grow_from,
    served_platforms,
    settle_scenes,
)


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
    logging.getLogger("apscheduler.executors.default").addFilter(_is_worth_logging)
    for job in jobs:
        first = datetime.now(UTC) + (timedelta() if job.at_once else job.every)
        scheduler.add_job(_do, "interval", [job], seconds=job.every.total_seconds(), next_run_time=first)
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)


async def _do(job: ScheduledJob) -> None:
    try:
        await job.work()
    except Exception as error:  # noqa: BLE001 (APScheduler would log its text, which may quote someone)
        report_failure("chore", f"{job.name} failed, and will be tried again.", error)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """At shutdown APScheduler cancels its jobs, begun or not, and then logs each as a crash."""
    return not (record.exc_info and record.exc_info[0] is CancelledError)


def find_due_circles(db: Connection, settings: Settings, now: datetime) -> set[CircleId]:
    growing = scenes_to_grow_from(db, timedelta(hours=settings.growth.every_hours), unsettled=True)
    return (
        circles_due(db, now, timedelta(hours=settings.dream.gather_hours))
        | {m.circle for m in growing}
        | circles_to_recheck(db)
    )


@dataclass
class Scheduler:
    """The recurring jobs. None calls a model unless something is due."""

    settings: Settings
    memory: MemoryService
    dreams: DreamRunner
    checkins: CheckIns
    clock: Clock
    zone: tzinfo
    backups: Backups
    _expired_at: datetime | None = field(default=None, init=False)

    def jobs(self, hints: Hints) -> list[ScheduledJob]:
        """List what a running bot does on a timer."""
        return [
            ScheduledJob("Dreaming", lambda: self.schedule_dreams(hints), self._dream_interval),
            ScheduledJob("Expiry", self.expire, timedelta(minutes=10)),
            ScheduledJob("Reminding", self.remind, timedelta(seconds=15)),
            ScheduledJob("Tidying Qdrant", self.tidy, timedelta(minutes=1)),
            ScheduledJob("Embedding again", self.reembed, timedelta(minutes=10)),
            ScheduledJob("Checking in", self.check_in, timedelta(minutes=15)),
            ScheduledJob("Backing up", self.back_up, timedelta(minutes=10)),
        ]

    def local_dreaming(self) -> ScheduledJob:
        """Dream in this process, as the terminal must: it has no workers."""
        return ScheduledJob("Dreaming", self.dreams.run_due, self._dream_interval, at_once=False)

    async def catch_up(self) -> None:
        """Run the jobs that need no model, for the terminal or the library, which may be all that runs.

        Each message calls this, and expiry holds up every circle, so that runs once a minute at most.
        """
        if self._expired_at is None or abs(self.clock() - self._expired_at) >= timedelta(minutes=1):
            await self.expire()
            self._expired_at = self.clock()
        await self.remind()
        await self.tidy()
        try:
            await self.back_up()
        except DreamkinError as error:
            report_failure("chore", "Backing up failed, and will be tried again.", error)

    async def schedule_dreams(self, hints: Hints) -> None:
        """Close the scenes that have ended, and queue the circles that are due a dream."""
        store, now = self.memory.store, self.clock()
        await store.write(close_ended_scenes, now)
        await store.write(settle_scenes, now, timedelta(hours=self.settings.growth.every_hours))
        due = await store.read(find_due_circles, self.settings, now)
        await store.write(queue_dreams, due, now)
        for circle in sorted(due):
            hints.send(JobKind.DREAM, circle)

    async def expire(self) -> None:
        await self.memory.store.write(expire, self.settings.privacy.keep_days, self.clock())
        while await self.memory.store.write(prune_outbox, self.clock()):
            pass

    async def remind(self) -> None:
        store, now = self.memory.store, self.clock()
        if await store.read(due_reminders, now):  # the write holds up every circle
            await store.write(fire_reminders, now, self.zone, self.settings.language)

    async def tidy(self) -> None:
        await asyncio.to_thread(self.memory.tidy, self.clock())

    async def reembed(self) -> None:
        await asyncio.to_thread(self.memory.reembed)

    async def check_in(self) -> None:
        """Send check-ins only where a gateway is running, or one written by day might be sent by night."""
        await self.checkins.send_due(await self.memory.store.read(served_platforms))

    async def back_up(self) -> None:
        await asyncio.to_thread(self.backups.keep_up, self.clock())

    @property
    def _dream_interval(self) -> timedelta:
        return timedelta(minutes=self.settings.dream.every_minutes)
