"""Hints between processes, as Taskiq tasks on Redis Streams: a stream for each job."""

import asyncio
import logging
from contextlib import aclosing

from redis.exceptions import RedisError
from taskiq.exceptions import SendTaskError
from taskiq.kicker import AsyncKicker
from taskiq.receiver import Receiver
from taskiq_redis import RedisStreamBroker

from dreamkin_bot.runtime.jobs.hints import Hints
from dreamkin_bot.runtime.jobs.keyed_queue import KeyedQueue
from dreamkin_memory import FAILURE_COUNTS

_RETRY_SECONDS = 1
_TIMEOUT_SECONDS = 3  # longer than a read of a stream blocks
_KEPT = 10_000  # hints in a stream
_FAULTS = (RedisError, SendTaskError, OSError)

logger = logging.getLogger(__name__)


class StreamHints:
    """A task only puts its subject before a queue, and is acknowledged at once: after that, SQL has it.

    While Redis is away, hints stay within the process.
    """

    def __init__(self, url: str, local: Hints) -> None:
        self._url, self._local = url, local
        self._brokers: dict[str, RedisStreamBroker] = {}
        self._outgoing = asyncio.Queue[tuple[str, int]]()
        self._served = asyncio.Queue[tuple[str, KeyedQueue]]()
        self._rest_until = 0.0
        self.trouble: str | None = None

    def send(self, job: str, subject: int) -> None:
        self._outgoing.put_nowait((job, subject))

    def serve(self, job: str, queue: KeyedQueue) -> None:
        self._local.serve(job, queue)
        self._served.put_nowait((job, queue))

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._kick())
                while True:
                    group.create_task(self._listen(*await self._served.get()))
        finally:
            for broker in self._brokers.values():
                await broker.shutdown()

    def _broker(self, job: str) -> RedisStreamBroker:
        if job not in self._brokers:
            self._brokers[job] = RedisStreamBroker(
                self._url,
                queue_name=f"dreamkin:{job}",
                xread_block=1000,
                xread_count=4,  # few, so that one worker does not take what others have room for
                maxlen=_KEPT,
                unacknowledged_lock_timeout=_TIMEOUT_SECONDS,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
            )
        return self._brokers[job]

    async def _kick(self) -> None:
        while True:
            job, subject = await self._outgoing.get()
            if asyncio.get_running_loop().time() < self._rest_until:
                self._local.send(job, subject)
                continue
            try:
                await AsyncKicker[[int], None](job, self._broker(job), {}).kiq(subject)
                self._note_well()
            except _FAULTS as error:
                self._note_trouble(error)
                self._local.send(job, subject)

    async def _listen(self, job: str, queue: KeyedQueue) -> None:
        async def take(subject: int) -> None:
            queue.add(subject)

        broker = self._broker(job)
        broker.register_task(take, task_name=job)
        receiver = Receiver(broker, run_startup=False, max_async_tasks=1)
        while True:
            try:
                await queue.wait_for_room()
                await broker.startup()  # a Redis that has restarted no longer knows the group
                self._note_well()
                async with aclosing(broker.listen()) as messages:
                    async for message in messages:
                        await receiver.callback(message)
                        await queue.wait_for_room()
            except _FAULTS as error:
                self._note_trouble(error)
                await asyncio.sleep(_RETRY_SECONDS)

    def _note_trouble(self, error: Exception) -> None:
        FAILURE_COUNTS["redis"] += 1
        self._rest_until = asyncio.get_running_loop().time() + _RETRY_SECONDS
        if self.trouble is None:
            cause = str(error.__cause__ if isinstance(error, SendTaskError) else error).rstrip(".")
            self.trouble = f"Redis cannot be used ({cause}). Check that it is running, and work.redis_url."
            logger.warning("%s Until then, work is found by the sweep.", self.trouble)

    def _note_well(self) -> None:
        if self.trouble:
            logger.info("Redis is back.")
        self.trouble = None
