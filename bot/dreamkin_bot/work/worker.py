"""The worker's part: writing replies, and dreaming when no reply is waiting."""

from contextlib import nullcontext, suppress
from datetime import timedelta

from sqlalchemy import Connection

from dreamkin_bot.companion import Companion, Turn
from dreamkin_bot.work import backlog, metrics, outbox, sleepers, sweep
from dreamkin_bot.work.crew import Crew
from dreamkin_bot.work.dreaming import dream
from dreamkin_bot.work.failures import COUNTS, report
from dreamkin_bot.work.hints import Errand, Hints, delivery_to
from dreamkin_bot.work.leases import DREAM, PLACE, Lease, LeaseLostError
from dreamkin_memory.errors import CapReachedError, StoreError
from dreamkin_memory.ids import CircleId, PlaceId
from dreamkin_memory.places import Place, get_place

CANNOT_ANSWER = "I can't answer just now: something is down on my side. I have your message, and will reply."
OUT_OF_WORDS = (
    "I've talked as much as I'm allowed to for now. I have your message, and will reply when I can."
)


_DREAMS_QUEUED = 10  # by a sweep, for each that can run


class Worker:
    """It has no platform. Causes go to the operator's log, never to the chat."""

    def __init__(self, companion: Companion, hints: Hints) -> None:
        self._companion, self._installation, self._hints = companion, companion.installation, hints
        settings = self._installation.settings.work
        self._replying = Crew("reply", self._attend, settings.replies_at_once)
        self._dreaming = Crew("dream", self._dream, settings.dreams_at_once, after=self._replying)
        self.crews = (self._replying, self._dreaming)
        hints.serve(Errand.ATTEND, self._replying)
        if settings.dreams_at_once:
            hints.serve(Errand.DREAM, self._dreaming)

    async def sweep(self) -> None:
        """Even when full it queues a few, or places that always have more to say would keep every turn."""
        settings, now = self._installation.settings, self._installation.clock()
        burst = timedelta(seconds=settings.reply.burst_seconds)
        replies, dreams = settings.work.replies_at_once, settings.work.dreams_at_once
        places, circles = await self._installation.store.read_briefly(
            lambda db: (
                sweep.to_answer(db, now, burst, replies),
                sleepers.called(db, _DREAMS_QUEUED * dreams),
            )
        )
        for crew, subjects in ((self._replying, places), (self._dreaming, circles)):
            for subject in subjects:
                if subject not in crew:
                    crew.add(subject)

    async def finish(self) -> None:
        """Nobody is waiting for a dream, and what it has not committed is still due."""
        self._replying.close()
        await self._dreaming.stop()
        await self._replying.settle(self._installation.settings.work.stop_seconds)

    async def stop(self) -> None:
        self._replying.close()
        for crew in reversed(self.crews):
            await crew.stop()

    async def _attend(self, subject: int) -> None:
        """One reply a turn, so that a busy place cannot starve the rest."""
        place = PlaceId(subject)
        try:
            if await self._companion.answer(place, self._send) is Turn.AGAIN:
                self._replying.add(place)
        except (StoreError, LeaseLostError):
            raise
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the place must back off)
            notice = OUT_OF_WORDS if isinstance(error, CapReachedError) else CANNOT_ANSWER
            where = await self._installation.store.write(self._postpone, place, notice)
            report("reply", f"Cannot answer in {where.address}.", error)
            await self._send(where)

    def _postpone(self, db: Connection, place: PlaceId, notice: str) -> Place:
        with suppress(LeaseLostError):  # the heartbeat may have been first
            Lease(PLACE, place, self._installation.holder.id).release(db)
        if backlog.postpone(db, place, self._installation.clock()) == 1:
            outbox.post_notice(db, place, notice)
        return get_place(db, place)

    async def _send(self, place: Place) -> None:
        self._hints.send(delivery_to(place.address.platform), place.id)

    async def _dream(self, subject: int) -> None:
        circle = CircleId(subject)
        if not await self._installation.store.read(sleepers.is_called, circle):
            return
        async with self._installation.holder.holding(DREAM, circle) as store:
            if store is None:
                return
            try:
                night = await dream(self._installation, circle, lambda _: nullcontext(store))
            except (StoreError, LeaseLostError):
                raise
            except Exception as error:  # noqa: BLE001 (whatever went wrong, it must wait to be called again)
                report("dream", "Dreaming failed, and will be tried again.", error)
                await store.write(sleepers.put_off, circle)
            else:
                metrics.SCENES.inc(night.scenes)
                COUNTS["dream"] += len(night.faults)
                await store.write(sleepers.wake, circle)
