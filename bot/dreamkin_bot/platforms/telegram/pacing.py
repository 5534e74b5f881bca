"""Spaces out what is sent, to keep within Telegram's limits instead of running into them."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import NamedTuple, TypeVar

from telegram.error import RetryAfter

Result = TypeVar("Result")


class Limit(NamedTuple):
    messages: int
    seconds: float


IN_ALL = Limit(30, 1)
IN_A_CHAT = Limit(3, 3)  # one a second, allowing a short burst
IN_A_GROUP = Limit(20, 60)
_RETRIES = 3


class SendPacer:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._sent: deque[tuple[float, int]] = deque()  # when, and to which chat

    async def take_turn(self, chat: int) -> None:
        while wait := self.claim(chat):  # noqa: ASYNC110 (the wait is for a time, not for an event)
            await asyncio.sleep(wait)

    async def send(self, chat: int, send: Callable[[], Awaitable[Result]]) -> Result:
        """Send what is in no outbox, such as a command's answer, and so must wait out a refusal here."""
        await self.take_turn(chat)
        return await retry_when_limited(send)

    def claim(self, chat: int) -> float:
        """Note a message as sent and return 0, or else return how many seconds it must wait."""
        now = self._clock()
        while self._sent and self._sent[0][0] <= now - IN_A_GROUP.seconds:
            self._sent.popleft()
        here = [at for at, to in self._sent if to == chat]
        rules = [
            (IN_ALL, [at for at, _ in self._sent]),
            (IN_A_CHAT, here),
            (IN_A_GROUP, here if chat < 0 else []),
        ]
        free_at = [
            times[-limit.messages] + limit.seconds for limit, times in rules if len(times) >= limit.messages
        ]
        wait = max([now, *free_at]) - now
        if not wait:
            self._sent.append((now, chat))
        return wait


async def retry_when_limited(call: Callable[[], Awaitable[Result]]) -> Result:
    for _ in range(_RETRIES):
        try:
            return await call()
        except RetryAfter as error:
            await asyncio.sleep(pause_asked(error).total_seconds())
    return await call()


def pause_asked(error: RetryAfter) -> timedelta:
    wait = error.retry_after
    return wait if isinstance(wait, timedelta) else timedelta(seconds=wait)
