"""The worker's part: writing replies, and dreaming when no reply is waiting."""

import asyncio
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import timedelta

from dreamkin_bot.chat.pipeline import AnswerStatus, Pipeline, ReaderIn
from dreamkin_bot.locales.catalogue import N_, in_locale
from dreamkin_bot.locales.readers import locale_in
from dreamkin_bot.runtime import metrics
from dreamkin_bot.runtime.dream_runner import DreamRunner
from dreamkin_bot.runtime.jobs.hints import Hints, JobKind, answer_by, delivery_to
from dreamkin_bot.runtime.jobs.keyed_queue import KeyedQueue
from dreamkin_memory import (
    DREAM_LEASE,
    FAILURE_COUNTS,
    PLACE_LEASE,
    WORKER_LEASE,
    Answerable,
    CapReachedError,
    CircleId,
    Connection,
    Lease,
    LeaseLostError,
    Place,
    PlaceId,
    StoreError,
    dequeue_dream,
    free_worker_number,
    get_place,
    is_dream_queued,
    live_workers,
    places_to_answer,
    post_notice,
    postpone_dream,
    postpone_replies,
    queued_dreams,
    report_failure,
    worker_for,
)

CANNOT_ANSWER = N_(
    "I can't answer just now: something is down on my side. I have your message, and will reply."
)
OUT_OF_WORDS = N_(
    "I've talked as much as I'm allowed to for now. I have your message, and will reply when I can."
)


_DREAMS_QUEUED = 10  # by a sweep, for each that can run
_PATIENCE = 3  # sweeps for which a place is left to the worker that has its minds


class Worker:
    """Writes replies and dreams. It never talks to a chat platform.

    Causes go to the operator's log, never to the chat.
    """

    def __init__(self, pipeline: Pipeline, dreams: DreamRunner, hints: Hints, reader_in: ReaderIn) -> None:
        self._pipeline, self._dreams, self._hints = pipeline, dreams, hints
        self._reader_in = reader_in
        self._share: Lease | None = None
        self._passed_over: dict[Answerable, int] = {}  # by how many sweeps in a row
        settings = self._pipeline.settings.work
        self._replying = KeyedQueue("reply", self._answer, settings.replies_at_once)
        self._dreaming = KeyedQueue("dream", self._dream, settings.dreams_at_once, after=self._replying)
        self.queues = (self._replying, self._dreaming)
        hints.serve(JobKind.ANSWER, self._replying)
        if settings.dreams_at_once:
            hints.serve(JobKind.DREAM, self._dreaming)

    async def take_share(self) -> None:
        """Be the first choice of an even share of the circles, until cancelled."""

        async def hold(lease: Lease) -> None:
            self._share = lease
            self._hints.serve(answer_by(lease.subject), self._replying)
            try:
                await asyncio.Event().wait()
            finally:
                self._share = None
                self._hints.leave(answer_by(lease.subject))

        await self._pipeline.leases.hold_numbered(WORKER_LEASE, free_worker_number, hold)

    async def sweep(self) -> None:
        """Queue the replies and dreams that SQL says are due.

        Even when full it queues a few of its own, or places that always have more to say would keep every
        turn. It takes another worker's only with room to spare, and if that one is slow to.
        """
        settings, now = self._pipeline.settings, self._pipeline.clock()
        burst = timedelta(seconds=settings.reply.burst_seconds)
        replies, dreams = settings.work.replies_at_once, settings.work.dreams_at_once

        def read(db: Connection) -> tuple[set[int], list[Answerable], list[CircleId]]:
            workers = live_workers(db)
            ready = places_to_answer(db, now, burst, replies * max(len(workers), 1))
            return workers, ready, queued_dreams(db, _DREAMS_QUEUED * dreams)

        workers, ready, circles = await self._pipeline.store.read_briefly(read)
        own = (None, self._share and self._share.subject)
        self._passed_over = {
            each: self._passed_over.get(each, 0) + 1
            for each in ready
            if worker_for(each.circle, workers) not in own
        }
        places = [each.place for each in ready if each not in self._passed_over]
        places += [each.place for each, n in self._passed_over.items() if n > _PATIENCE][
            : self._replying.room
        ]
        for queue, subjects in ((self._replying, places), (self._dreaming, circles)):
            for subject in subjects:
                if subject not in queue:
                    queue.add(subject)

    async def finish(self) -> None:
        """Stop dreaming, and let the replies in hand end.

        Nobody is waiting for a dream, and what it has not committed is still due.
        """
        self._replying.close()
        await self._dreaming.stop()
        await self._replying.settle(self._pipeline.settings.work.stop_seconds)

    async def stop(self) -> None:
        self._replying.close()
        for queue in reversed(self.queues):
            await queue.stop()

    async def _answer(self, subject: int) -> None:
        """One reply a turn, so that a busy place cannot starve the rest."""
        place = PlaceId(subject)
        try:
            status = await self._pipeline.answer(
                place, self._send, self._reader_in, on_written=metrics.WRITTEN.inc
            )
            if status is AnswerStatus.AGAIN:
                self._replying.add(place)
        except (StoreError, LeaseLostError):
            raise
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the place must back off)
            notice = OUT_OF_WORDS if isinstance(error, CapReachedError) else CANNOT_ANSWER
            where = await self._pipeline.store.write(self._postpone, place, notice)
            report_failure("reply", f"Cannot answer in {where.address}.", error)
            await self._send(where)

    def _postpone(self, db: Connection, place: PlaceId, notice: str) -> Place:
        with suppress(LeaseLostError):  # the heartbeat may have been first
            Lease(PLACE_LEASE, place, self._pipeline.leases.id).release(db)
        where = get_place(db, place)
        if postpone_replies(db, place, self._pipeline.clock()) == 1:
            post_notice(db, place, in_locale(locale_in(db, self._pipeline.settings.language, where), notice))
        return where

    async def _send(self, place: Place) -> None:
        self._hints.send(delivery_to(place.address.platform), place.id)

    async def _dream(self, subject: int) -> None:
        circle = CircleId(subject)
        if not await self._pipeline.store.read(is_dream_queued, circle):
            return
        async with self._pipeline.leases.holding(DREAM_LEASE, circle) as store:
            if store is None:
                return
            try:
                result = await replace(self._dreams, claim=lambda _: nullcontext(store)).run_due(circle)
            except (StoreError, LeaseLostError):
                raise
            except Exception as error:  # noqa: BLE001 (whatever went wrong, it must wait to be called again)
                report_failure("dream", "Dreaming failed, and will be tried again.", error)
                await store.write(postpone_dream, circle)
            else:
                metrics.SCENES.inc(result.scenes)
                FAILURE_COUNTS["dream"] += len(result.faults)
                await store.write(dequeue_dream, circle)
