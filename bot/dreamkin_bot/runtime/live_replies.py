"""The gateway's view of the replies that are being written: the latest text of each, and when to show it."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from dreamkin_bot.chat.delivery import Sender
from dreamkin_bot.chat.streaming import PartialReply
from dreamkin_bot.platforms.adapter import DeliveryError, Platform
from dreamkin_memory import Lease, PlaceId, stream_target

logger = logging.getLogger(__name__)


@dataclass
class _Live:
    latest: PartialReply
    on_screen: dict[int, str] = field(default_factory=dict)  # the text of each part
    timer: asyncio.TimerHandle | None = None  # while the platform's rate limit is waited out
    failed: bool = False  # a send may or may not have arrived, so no more is shown until the reply is whole


class LiveReplies:
    """Only the newest text is shown, so a slow platform skips some and never falls behind."""

    def __init__(
        self,
        sender: Sender,
        platforms: Mapping[str, Platform],
        leases: Mapping[str, Lease],
        wake: Callable[[PlaceId], None],
    ) -> None:
        """`wake` asks for `update` to be called, in turn with all else that is sent to a place."""
        self._sender, self._platforms, self._leases, self._wake = sender, platforms, leases, wake
        self._replies: dict[PlaceId, _Live] = {}
        self._closed = False

    @property
    def places(self) -> set[PlaceId]:
        return set(self._replies)

    def is_visible(self, place: PlaceId) -> bool:
        live = self._replies.get(place)
        return bool(live and live.on_screen and live.latest.text)

    def take(self, reply: PartialReply) -> None:
        platform = self._platforms.get(reply.platform)
        if self._closed or not (platform and platform.capabilities.streams):
            return
        live = self._replies.get(reply.place)
        if live is None or live.latest.stream != reply.stream:
            live = self._replies[reply.place] = _Live(reply)
        live.latest = reply
        if not reply.text or not (live.timer or live.failed):
            self._wake(reply.place)

    async def update(self, place: PlaceId) -> None:
        """Show the newest text. This never waits for a rate limit, which would hold up the whole reply."""
        if (live := self._replies.get(place)) is None:
            return
        sender = self._sender
        target = await sender.store.read_briefly(stream_target, place, live.latest.stream, self._leases)
        if target is None or target.address.platform not in self._platforms:
            if self._replies.get(place) is live:
                del self._replies[place]
            return
        avatar = None if target.in_a_dm else await sender.avatar(live.latest.speaker)
        if live.latest.text and (live.timer or live.failed or target.behind):
            return
        platform, live.failed = self._platforms[target.address.platform], True  # until it proves otherwise
        try:
            await sender.partials.show(platform, target, shown := live.latest, avatar, live.on_screen)
        except DeliveryError as error:
            if error.retry_after is None:
                logger.warning("A reply in %s will be sent when it is whole (%s).", target.address, error)
                return
            seconds = error.retry_after.total_seconds()
            live.timer = asyncio.get_running_loop().call_later(seconds, self._resume, live)
        else:
            if live.latest is not shown:
                self._wake(place)
        live.failed = False

    def forget(self, place: PlaceId) -> None:
        self._replies.pop(place, None)

    def close(self) -> None:
        """Take back all that is unfinished, since nobody may be left to finish it."""
        for live in list(self._replies.values()):
            self.take(replace(live.latest, text=""))
        self._closed = True

    def _resume(self, live: _Live) -> None:
        live.timer = None
        if self._replies.get(live.latest.place) is live:
            self._wake(live.latest.place)
