"""The worker's part: writing replies, and dreaming when no reply is waiting."""

from contextlib import nullcontext, suppress
from datetime import timedelta

from sqlalchemy import Connection

from dreamkin_bot.chat.pipeline import AnswerStatus, Pipeline
from dreamkin_bot.runtime import metrics
from dreamkin_bot.runtime.dream_runner import dream
from dreamkin_bot.runtime.jobs.hints import Hints, JobKind, delivery_to
from dreamkin_bot.runtime.jobs.keyed_queue import KeyedQueue
from dreamkin_memory.base.errors import CapReachedError, StoreError
from dreamkin_memory.base.retries import FAILURE_COUNTS, report_failure
from dreamkin_memory.base.types import CircleId, PlaceId
from dreamkin_memory.log.places import Place, get_place
from dreamkin_memory.work.backlog import postpone_replies
from dreamkin_memory.work.dream_queue import dequeue_dream, is_dream_queued, postpone_dream, queued_dreams
from dreamkin_memory.work.leases import DREAM_LEASE, PLACE_LEASE, Lease, LeaseLostError
from dreamkin_memory.work.outbox import post_notice
from dreamkin_memory.work.sweep import places_to_answer

CANNOT_ANSWER = "I can't answer just now: something is down on my side. I have your message, and will reply."
OUT_OF_WORDS = (
    "I've talked as much as I'm allowed to for now. I have your message, and will reply when I can."
)


_DREAMS_QUEUED = 10  # by a sweep, for each that can run


class Worker:
    """It has no platform. Causes go to the operator's log, never to the chat."""

    def __init__(self, pipeline: Pipeline, hints: Hints) -> None:
        self._pipeline, self._installation, self._hints = pipeline, pipeline.installation, hints
        settings = self._installation.settings.work
        self._replying = KeyedQueue("reply", self._attend, settings.replies_at_once)
        self._dreaming = KeyedQueue("dream", self._dream, settings.dreams_at_once, after=self._replying)
        self.queues = (self._replying, self._dreaming)
        hints.serve(JobKind.ATTEND, self._replying)
        if settings.dreams_at_once:
            hints.serve(JobKind.DREAM, self._dreaming)

    async def sweep(self) -> None:
        """Even when full it queues a few, or places that always have more to say would keep every turn."""
        settings, now = self._installation.settings, self._installation.clock()
        burst = timedelta(seconds=settings.reply.burst_seconds)
        replies, dreams = settings.work.replies_at_once, settings.work.dreams_at_once
        places, circles = await self._installation.store.read_briefly(
            lambda db: (
                places_to_answer(db, now, burst, replies),
                queued_dreams(db, _DREAMS_QUEUED * dreams),
            )
        )
        for queue, subjects in ((self._replying, places), (self._dreaming, circles)):
            for subject in subjects:
                if subject not in queue:
                    queue.add(subject)

    async def finish(self) -> None:
        """Nobody is waiting for a dream, and what it has not committed is still due."""
        self._replying.close()
        await self._dreaming.stop()
        await self._replying.settle(self._installation.settings.work.stop_seconds)

    async def stop(self) -> None:
        self._replying.close()
        for queue in reversed(self.queues):
            await queue.stop()

    async def _attend(self, subject: int) -> None:
        """One reply a turn, so that a busy place cannot starve the rest."""
        place = PlaceId(subject)
        try:
            if await self._pipeline.answer(place, self._send) is AnswerStatus.AGAIN:
                self._replying.add(place)
        except (StoreError, LeaseLostError):
            raise
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the place must back off)
            notice = OUT_OF_WORDS if isinstance(error, CapReachedError) else CANNOT_ANSWER
            where = await self._installation.store.write(self._postpone, place, notice)
            report_failure("reply", f"Cannot answer in {where.address}.", error)
            await self._send(where)

    def _postpone(self, db: Connection, place: PlaceId, notice: str) -> Place:
        with suppress(LeaseLostError):  # the heartbeat may have been first
            Lease(PLACE_LEASE, place, self._installation.leases.id).release(db)
        if postpone_replies(db, place, self._installation.clock()) == 1:
            post_notice(db, place, notice)
        return get_place(db, place)

    async def _send(self, place: Place) -> None:
        self._hints.send(delivery_to(place.address.platform), place.id)

    async def _dream(self, subject: int) -> None:
        circle = CircleId(subject)
        if not await self._installation.store.read(is_dream_queued, circle):
            return
        async with self._installation.leases.holding(DREAM_LEASE, circle) as store:
            if store is None:
                return
            try:
                result = await dream(self._installation, circle, lambda _: nullcontext(store))
            except (StoreError, LeaseLostError):
                raise
            except Exception as error:  # noqa: BLE001 (whatever went wrong, it must wait to be called again)
                report_failure("dream", "Dreaming failed, and will be tried again.", error)
                await store.write(postpone_dream, circle)
            else:
                metrics.SCENES.inc(result.scenes)
                FAILURE_COUNTS["dream"] += len(result.faults)
                await store.write(dequeue_dream, circle)
