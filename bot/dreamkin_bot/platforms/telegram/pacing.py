"""Spaces out what is sent, to keep within Telegram's limits instead of running into them."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import TypeVar

from telegram.error import RetryAfter

from dreamkin_bot.platforms.rate_limit import Limit, RateLimiter

Result = TypeVar("Result")


IN_ALL = Limit(30, 1)
IN_A_CHAT = Limit(3, 3)  # one a second, allowing a short burst
IN_A_GROUP = Limit(20, 60)
# How many of those streaming may have taken already. It takes ten at most, and leaves ten for whole replies.
OPENINGS_IN_A_GROUP, EDITS_IN_A_GROUP = Limit(9, 60), Limit(6, 60)
BETWEEN_DRAFTS = Limit(1, 1)
BETWEEN_EDITS = Limit(1, 3)  # in a group
_RETRIES = 3


class SendPacer:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._limiter = RateLimiter()
        self._held_until: dict[int, float] = {}

    async def take_turn(self, chat: int) -> None:
        while wait := self.claim(chat):  # noqa: ASYNC110 (the wait is for a time, not for an event)
            await asyncio.sleep(wait)

    async def send(self, chat: int, send: Callable[[], Awaitable[Result]]) -> Result:
        """Send what is in no outbox, such as a command's answer, and so must wait out a refusal here."""
        await self.take_turn(chat)
        return await retry_when_limited(send)

    def claim(self, chat: int) -> float:
        """Note a message as sent and return 0, or else return how many seconds it must wait."""
        return self._limiter.claim(_limits(chat), self._clock())

    def claim_for_partial(self, chat: int, *, opening: bool = False) -> float:
        """The same for an unfinished reply, which leaves a part of every limit to whole messages.

        In a group, edits stop sooner than `opening` words do, so that a long reply does not hide the next.
        An opening leaves room for its first words, which follow a placeholder, and for the last.
        """
        limits = {key: Limit(most * 2 // 3, seconds) for key, (most, seconds) in _limits(chat).items()}
        limits[f"partial:{chat}"] = BETWEEN_EDITS if chat < 0 else BETWEEN_DRAFTS
        if chat < 0:
            limits[f"streaming:{chat}"] = OPENINGS_IN_A_GROUP if opening else EDITS_IN_A_GROUP
        if chat < 0 and opening:
            limits[f"chat:{chat}"] = Limit(IN_A_CHAT.most - 2, IN_A_CHAT.seconds)
        return self._limiter.claim(limits, self._clock())

    def count_first_words(self, chat: int) -> None:
        """Count the edit that fills a placeholder. It never waits, as the opening left room for it."""
        limits = _limits(chat) | {f"streaming:{chat}": OPENINGS_IN_A_GROUP}
        self._limiter.claim({key: it._replace(most=sys.maxsize) for key, it in limits.items()}, self._clock())

    def hold(self, chat: int, pause: timedelta) -> None:
        """Note a pause that Telegram has asked for."""
        now = self._clock()
        self._held_until = {each: until for each, until in self._held_until.items() if until > now}
        self._held_until[chat] = now + pause.total_seconds()

    def held_for(self, chat: int) -> float:
        return max(self._held_until.get(chat, 0) - self._clock(), 0)


def _limits(chat: int) -> dict[str, Limit]:
    return {"all": IN_ALL, f"chat:{chat}": IN_A_CHAT} | ({f"group:{chat}": IN_A_GROUP} if chat < 0 else {})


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
