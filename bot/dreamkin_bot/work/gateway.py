"""The gateway's part in a reply: waiting out the burst and getting it ready, then typing, then sending it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from dreamkin_bot.companion import Companion, Heard
from dreamkin_bot.platforms import Platform
from dreamkin_bot.work import metrics, sweep
from dreamkin_bot.work.crew import Crew
from dreamkin_bot.work.delivery import Parcel, deliver
from dreamkin_bot.work.hints import Errand, Hints, delivery_to
from dreamkin_bot.work.leases import Lease
from dreamkin_bot.work.typing_signs import TypingSigns
from dreamkin_memory.errors import StoreError
from dreamkin_memory.ids import PlaceId
from dreamkin_memory.places import Place, get_place

_AT_ONCE = 10_000  # places; these errands only wait, and each platform paces its own requests
_LAST_SECONDS = 1


@dataclass(frozen=True)
class _Stir:
    place: Place
    speaker: str | None
    vouch: bool


class Gateway:
    def __init__(self, companion: Companion, hints: Hints) -> None:
        self._companion, self._installation, self._hints = companion, companion.installation, hints
        self._stirs: dict[int, _Stir] = {}
        self._leases: dict[str, Lease] = {}
        self._typing = TypingSigns(companion.platforms)
        self._just_sent: set[PlaceId] = set()  # since the last sweep began
        self._preparing = Crew("preparation", self._prepare, _AT_ONCE)
        self._vouching = Crew("preparation", self._vouch, _AT_ONCE)
        self._delivering = Crew("delivery", self._deliver, _AT_ONCE)
        self._served: set[str] = set()
        self.crews = (self._preparing, self._vouching, self._delivering)

    @contextmanager
    def serving(self, platform: Platform, lease: Lease) -> Iterator[None]:
        self._companion.platforms[platform.name], self._leases[platform.name] = platform, lease
        self._take_deliveries(platform.name)
        try:
            yield
        finally:
            del self._companion.platforms[platform.name]

    def take_up(self, heard: Heard) -> None:
        if heard.place is None:
            return
        metrics.HEARD.inc()
        if heard.noticed:
            self._delivering.add(heard.place.id)
        if heard.speaker or heard.place.id in self._companion.looking.values():
            self.stir(heard.place, heard.speaker, vouch=heard.vouch)

    def stir(self, place: Place, speaker: str | None, *, vouch: bool) -> None:
        self._take_deliveries(place.address.platform)
        self._stirs[place.id] = _Stir(place, speaker, vouch)
        self._preparing.add(place.id)

    async def sweep(self) -> None:
        platforms, now = self._companion.platforms, self._installation.clock()
        if not platforms:
            return
        burst = timedelta(seconds=self._installation.settings.reply.burst_seconds)
        shown, self._just_sent = self._typing.shown, set()
        awaited, to_send = await self._installation.store.read_briefly(
            lambda db: (sweep.awaited(db, now, burst), sweep.to_send(db, now))
        )
        for place, platform in to_send.items():
            if platform in platforms and place not in self._delivering and place not in self._just_sent:
                self._delivering.add(place)
        for each in awaited:
            if each.address.platform in platforms and each.place not in self._preparing:
                self._take_deliveries(each.address.platform)
                if each.place not in self._just_sent:
                    self._typing.show(each.place, each.address, each.speaker)
                if each.unvouched and each.place not in self._vouching:
                    self._vouching.add(each.place)
        for place in shown.difference(to_send, (each.place for each in awaited)):
            self._typing.hide(place)

    async def finish(self) -> None:
        """Send what waits, briefly. Then start no more, so that no send is cut off and made twice."""
        await self._preparing.stop()
        with suppress(TimeoutError, StoreError):
            async with asyncio.timeout(_LAST_SECONDS):
                for place in await self._installation.store.read(sweep.to_send, self._installation.clock()):
                    self._delivering.add(place)
                await self._delivering.settle()
        self._delivering.close()
        await self._delivering.settle(_LAST_SECONDS)

    async def stop(self) -> None:
        looking = list(self._companion.looking)
        for task in looking:
            task.cancel()
        await asyncio.gather(*(crew.stop() for crew in self.crews), *looking, return_exceptions=True)
        for place in self._typing.shown:
            self._typing.hide(place)

    def _take_deliveries(self, platform: str) -> None:
        if platform not in self._served:
            self._served.add(platform)
            self._hints.serve(delivery_to(platform), self._delivering)

    async def _prepare(self, subject: int) -> None:
        if stir := await self._wait_out_burst(subject):  # none if an earlier wait took its message in
            if stir.speaker:
                self._typing.show(stir.place.id, stir.place.address, stir.speaker)
            await self._companion.get_ready(stir.place, vouch=stir.vouch)
            self._hints.send(Errand.ATTEND, subject)

    async def _vouch(self, subject: int) -> None:
        place = await self._installation.store.read(get_place, PlaceId(subject))
        await self._companion.get_ready(place, vouch=True)
        self._hints.send(Errand.ATTEND, subject)

    async def _wait_out_burst(self, place: int) -> _Stir | None:
        stir = self._stirs.pop(place, None)
        for _ in range(sweep.LONGEST_BURST if stir else 0):
            await asyncio.sleep(self._installation.settings.reply.burst_seconds)
            if place not in self._stirs:
                break
            stir = self._stirs.pop(place)
        return stir

    async def _deliver(self, place: int) -> None:
        await deliver(
            self._installation, self._companion.platforms, PlaceId(place), self._leases, self._note_sent
        )

    def _note_sent(self, parcel: Parcel) -> None:
        if parcel.last and not parcel.followed:
            self._just_sent.add(parcel.place)
            self._typing.hide(parcel.place)
        if parcel.reply:
            metrics.REPLIES.inc()
        if parcel.heard_at:
            metrics.LATENCY.observe((self._installation.clock() - parcel.heard_at).total_seconds())
