"""The gateway's part in a reply: typing, getting it ready, showing it as it is written, and sending it."""

import asyncio
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from dreamkin_bot.chat.intake import Heard
from dreamkin_bot.chat.pipeline import Pipeline
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.runtime import metrics
from dreamkin_bot.runtime.jobs.hints import Hints, answer_by, delivery_to
from dreamkin_bot.runtime.jobs.keyed_queue import KeyedQueue
from dreamkin_bot.runtime.live_replies import LiveReplies
from dreamkin_memory import (
    LONGEST_BURST,
    Address,
    Lease,
    OutboxMessage,
    Place,
    PlaceId,
    StoreError,
    abandoned_partials,
    get_place,
    live_workers,
    places_awaiting,
    places_to_send,
    worker_for,
)

_AT_ONCE = 10_000  # places; these jobs only wait, and each platform paces its own requests
_LAST_SECONDS = 1
_RECALL_SECONDS = 2  # at the end of a burst, which a worker waits out itself, so as to recall meanwhile


@dataclass(frozen=True)
class _Activity:
    place: Place
    vouch: bool


class Gateway:
    def __init__(self, pipeline: Pipeline, platforms: dict[str, Platform], hints: Hints) -> None:
        self._pipeline, self._platforms, self._hints = pipeline, platforms, hints
        self._activity: dict[int, _Activity] = {}
        self._leases: dict[str, Lease] = {}
        self._typing = TypingSigns(platforms)
        self._just_sent: set[PlaceId] = set()  # since the last sweep began
        self._preparing = KeyedQueue("preparation", self._prepare, _AT_ONCE)
        self._vouching = KeyedQueue("preparation", self._vouch, _AT_ONCE)
        self._delivering = KeyedQueue("delivery", self._deliver, _AT_ONCE)
        self.live = LiveReplies(pipeline.sender, platforms, self._leases, self._delivering.add)
        self._served: set[str] = set()
        self._workers: set[int] = set()  # as of the last sweep
        self.queues = (self._preparing, self._vouching, self._delivering)

    @contextmanager
    def serving(self, platform: Platform, lease: Lease) -> Iterator[None]:
        self._platforms[platform.name], self._leases[platform.name] = platform, lease
        self._take_deliveries(platform.name)
        try:
            yield
        finally:
            del self._platforms[platform.name]

    def take_up(self, heard: Heard) -> None:
        if heard.place is None:
            return
        metrics.HEARD.inc()
        if heard.noticed:
            self._delivering.add(heard.place.id)
        if heard.speaker or heard.place.id in self._pipeline.intake.describing.values():
            self.expect_reply(heard.place, heard.speaker, vouch=heard.vouch)

    def send_posted(self, place: Place) -> None:
        self._delivering.add(place.id)

    def expect_reply(self, place: Place, speaker: str | None, *, vouch: bool) -> None:
        self._take_deliveries(place.address.platform)
        self._activity[place.id] = _Activity(place, vouch)
        if speaker and not self.live.is_visible(place.id):
            self._typing.show(place.id, place.address, speaker)
        self._preparing.add(place.id)

    async def sweep(self) -> None:
        platforms, now = self._platforms, self._pipeline.clock()
        if not platforms:
            return
        burst = timedelta(seconds=self._pipeline.settings.reply.burst_seconds)
        shown, self._just_sent = self._typing.shown | self.live.places, set()
        awaited, to_send, abandoned, self._workers = await self._pipeline.store.read_briefly(
            lambda db: (
                places_awaiting(db, now, burst),
                places_to_send(db, now),
                abandoned_partials(db, now),
                live_workers(db),
            )
        )
        to_send |= {each.place: each.address.platform for each in abandoned}
        for place, platform in to_send.items():
            if platform in platforms and place not in self._delivering and place not in self._just_sent:
                self._delivering.add(place)
        for each in awaited:
            if each.address.platform in platforms and each.place not in self._preparing:
                self._take_deliveries(each.address.platform)
                if each.place not in self._just_sent and not self.live.is_visible(each.place):
                    self._typing.show(each.place, each.address, each.speaker)
                if each.unvouched and each.place not in self._vouching:
                    self._vouching.add(each.place)
        for place in shown.difference(to_send, (each.place for each in awaited)):
            self._typing.hide(place)
            self.live.forget(place)

    async def finish(self) -> None:
        """Send what waits, briefly. Then start no more, so that no send is cut off and made twice."""
        await self._preparing.stop()
        self.live.close()
        with suppress(TimeoutError, StoreError):
            async with asyncio.timeout(_LAST_SECONDS):
                for place in await self._pipeline.store.read(places_to_send, self._pipeline.clock()):
                    self._delivering.add(place)
                await self._delivering.settle()
        self._delivering.close()
        await self._delivering.settle(_LAST_SECONDS)

    async def stop(self) -> None:
        looking = list(self._pipeline.intake.describing)
        for task in looking:
            task.cancel()
        await asyncio.gather(*(queue.stop() for queue in self.queues), *looking, return_exceptions=True)
        for place in self._typing.shown:
            self._typing.hide(place)

    def _take_deliveries(self, platform: str) -> None:
        if platform not in self._served:
            self._served.add(platform)
            self._hints.serve(delivery_to(platform), self._delivering)

    async def _prepare(self, subject: int) -> None:
        if activity := await self._wait_out_burst(subject):  # none if an earlier wait took its message in
            await self._pipeline.prepare(activity.place, self._platforms, vouch=activity.vouch)
            self._ask_for_reply(activity.place)

    async def _vouch(self, subject: int) -> None:
        place = await self._pipeline.store.read(get_place, PlaceId(subject))
        await self._pipeline.prepare(place, self._platforms, vouch=True)
        self._ask_for_reply(place)

    def _ask_for_reply(self, place: Place) -> None:
        self._hints.send(answer_by(worker_for(place.circle.id, self._workers)), place.id)

    async def _wait_out_burst(self, place: int) -> _Activity | None:
        activity = self._activity.pop(place, None)
        for _ in range(LONGEST_BURST if activity else 0):
            await asyncio.sleep(self._pipeline.settings.reply.burst_seconds - _RECALL_SECONDS)
            if place not in self._activity:
                break
            activity = self._activity.pop(place)
        return activity

    async def _deliver(self, subject: int) -> None:
        place = PlaceId(subject)
        await self._pipeline.sender.deliver(self._platforms, place, self._leases, self._note_sent)
        await self.live.update(place)
        if self.live.is_visible(place):  # an edit does not end the sign, which would outlast the reply
            self._typing.hide(place)

    def _note_sent(self, message: OutboxMessage) -> None:
        if message.last and not message.followed:
            self._just_sent.add(message.place)
            self._typing.hide(message.place)
        elif message.last:
            self._typing.renew(message.place)
        if message.reply:
            metrics.REPLIES.inc()
        if message.heard_at:
            metrics.LATENCY.observe((self._pipeline.clock() - message.heard_at).total_seconds())


class TypingSigns:
    def __init__(self, platforms: Mapping[str, Platform]) -> None:
        self._platforms = platforms
        self._tasks: dict[PlaceId, asyncio.Task[None]] = {}
        self._signs: dict[PlaceId, tuple[Address, str]] = {}

    @property
    def shown(self) -> set[PlaceId]:
        return set(self._tasks)

    def show(self, place: PlaceId, address: Address, speaker: str) -> None:
        async def keep_up(platform: Platform) -> None:
            async with platform.typing(address, speaker):
                await asyncio.sleep(math.inf)

        if place not in self._tasks and address.platform in self._platforms:
            self._tasks[place] = asyncio.create_task(keep_up(self._platforms[address.platform]))
            self._signs[place] = address, speaker

    def renew(self, place: PlaceId) -> None:
        """Show a sign again after a message, which ends it."""
        if sign := self._signs.get(place):
            self.hide(place)
            self.show(place, *sign)

    def hide(self, place: PlaceId) -> None:
        self._signs.pop(place, None)
        if task := self._tasks.pop(place, None):
            task.cancel()
