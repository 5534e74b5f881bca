"""Shares jobs out between processes, as Taskiq tasks on Redis Streams: a stream for each kind."""

import asyncio
import logging
from contextlib import aclosing, suppress
from typing import Annotated

from redis.exceptions import RedisError
from taskiq import Context, TaskiqDepends
from taskiq.acks import AcknowledgeType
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
    """A task runs its job, and is acknowledged when that is done.

    One that is not, as when its process is killed, passes to another process. It may then run twice, which
    the leases make harmless. While Redis is away, hints stay within the process.
    """

    def __init__(self, url: str, local: Hints, reclaim_seconds: float) -> None:
        self._url, self._local, self._reclaim_seconds = url, local, reclaim_seconds
        self._brokers: dict[str, RedisStreamBroker] = {}
        self._outgoing = asyncio.Queue[tuple[str, int]]()
        self._changes = asyncio.Queue[tuple[str, KeyedQueue | None]]()  # to what is served here
        self._running: set[asyncio.Task[None]] = set()
        self._rest_until = 0.0
        self.trouble: str | None = None

    def send(self, job: str, subject: int) -> None:
        self._outgoing.put_nowait((job, subject))

    def serve(self, job: str, queue: KeyedQueue) -> None:
        self._local.serve(job, queue)
        self._changes.put_nowait((job, queue))

    def leave(self, job: str) -> None:
        self._local.leave(job)
        self._changes.put_nowait((job, None))

    async def run(self) -> None:
        listeners: dict[str, asyncio.Task[None]] = {}
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._kick())
                while True:
                    job, queue = await self._changes.get()
                    if job in listeners:
                        listeners.pop(job).cancel()
                    if queue:
                        listeners[job] = group.create_task(self._listen(job, queue))
        finally:
            if self._running:  # their jobs have ended or been stopped, so only acknowledgements are left
                await asyncio.wait(self._running, timeout=_RETRY_SECONDS)
            for task in self._running:
                task.cancel()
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
                idle_timeout=round(1000 * self._reclaim_seconds),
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
        async def work(subject: int, context: Annotated[Context, TaskiqDepends()]) -> None:
            with suppress(asyncio.CancelledError):  # at shutdown, which Taskiq would log as a crash
                if await queue.run(subject):
                    await self._acknowledge(context)

        broker = self._broker(job)
        broker.register_task(work, task_name=job)
        receiver = Receiver(broker, run_startup=False, max_async_tasks=1, ack_type=AcknowledgeType.MANUAL)
        while True:
            try:
                await queue.wait_for_room()
                await broker.startup()  # a Redis that has restarted no longer knows the group
                self._note_well()
                async with aclosing(broker.listen()) as messages:
                    async for message in messages:
                        self._running.add(task := asyncio.create_task(receiver.callback(message)))
                        task.add_done_callback(self._running.discard)
                        await asyncio.sleep(0)  # for it to take its room in the queue
                        await queue.wait_for_room()
            except _FAULTS as error:
                self._note_trouble(error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _acknowledge(self, context: Context) -> None:
        try:
            await context.ack()
        except _FAULTS as error:
            self._note_trouble(error)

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
