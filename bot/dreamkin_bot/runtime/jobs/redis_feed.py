"""Unfinished replies between processes, by Redis pub/sub, which keeps nothing that it passes on."""

import asyncio
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict

from pydantic import TypeAdapter, ValidationError
from redis.asyncio import Redis
from redis.exceptions import RedisError

from dreamkin_bot.chat.streaming import PartialReply, Reader
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.runtime.jobs.partial_feed import PartialFeed
from dreamkin_memory import FAILURE_COUNTS, Place, PlaceId

_RETRY_SECONDS = 1
_TIMEOUT_SECONDS = 3
_FAULTS = (RedisError, OSError)
_REPLY = TypeAdapter(PartialReply)


class RedisFeed(PartialFeed):
    """While Redis is away, replies arrive whole. Those whose gateway is in this process never touch it."""

    def __init__(
        self,
        platforms: Mapping[str, Platform],
        take: Callable[[PartialReply], None],
        url: str,
        *,
        listens: bool,
    ) -> None:
        super().__init__(platforms, take)
        self._url, self._listens = url, listens
        self._outgoing: dict[PlaceId, PartialReply] = {}  # only the newest of each place
        self._waiting = asyncio.Event()

    def reader_in(self, place: Place) -> Reader | None:
        return super().reader_in(place) if place.address.platform in self._platforms else Reader(self._queue)

    async def run(self) -> None:
        redis = Redis.from_url(
            self._url,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
            health_check_interval=_TIMEOUT_SECONDS,
        )
        # Channels are shared by all of a server's databases, and another installation may use the next one.
        channel = f"dreamkin:partial:{redis.connection_pool.connection_kwargs.get('db', 0)}"
        async with redis, asyncio.TaskGroup() as group:
            group.create_task(self._publish(redis, channel))
            if self._listens:
                group.create_task(self._listen(redis, channel))

    def _queue(self, reply: PartialReply) -> None:
        self._outgoing[reply.place] = reply
        self._waiting.set()

    async def _publish(self, redis: Redis, channel: str) -> None:
        while await self._waiting.wait():
            self._waiting.clear()
            replies, self._outgoing = self._outgoing, {}
            try:
                async with redis.pipeline(transaction=False) as batch:
                    for reply in replies.values():
                        batch.publish(channel, json.dumps(asdict(reply)))
                    await batch.execute()
            except _FAULTS:
                await _rest()

    async def _listen(self, redis: Redis, channel: str) -> None:
        while True:
            try:
                async with redis.pubsub(ignore_subscribe_messages=True) as subscription:
                    await subscription.subscribe(channel)
                    while True:
                        if message := await subscription.get_message(timeout=_RETRY_SECONDS):
                            with suppress(ValidationError):  # such as from another release
                                self._take(_REPLY.validate_json(message["data"]))
            except _FAULTS:
                await _rest()


async def _rest() -> None:
    """Wait out a fault. The hints, which use the same server, tell the operator of it."""
    FAILURE_COUNTS["redis"] += 1
    await asyncio.sleep(_RETRY_SECONDS)
