"""What running work does about a failure: counts it, logs it, and waits before trying again."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from dreamkin_memory.base.errors import DreamkinError, StoreError

T = TypeVar("T")

FAILURE_COUNTS = Counter[str]()  # by kind, since this process started
_RETRY_SECONDS = 0.5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Backoff:
    first: timedelta
    longest: timedelta

    def wait(self, failures: int) -> timedelta:
        """How long to wait after some failures in a row. It doubles with each."""
        return min(self.first * (1 << min(failures - 1, 20)), self.longest)


CONNECTION_BACKOFF = Backoff(timedelta(seconds=1), timedelta(minutes=5))
REPLY_BACKOFF = Backoff(timedelta(seconds=10), timedelta(minutes=10))
DREAM_BACKOFF = Backoff(timedelta(minutes=15), timedelta(days=7))


def report_failure(kind: str, what: str, error: Exception) -> None:
    """Count a failure and log it.

    The text of an error that nobody foresaw may quote what someone said, so only its type is given.
    """
    FAILURE_COUNTS[kind] += 1
    foreseen = isinstance(error, DreamkinError)
    cause = error if foreseen else f"It met a {type(error).__name__}, which is a fault in Dreamkin."
    logger.error("%s %s", what, cause, exc_info=None if foreseen else error, extra={"failure": kind})


async def retry_until_stored(attempt: Callable[[], Awaitable[T]]) -> T:
    """Try for as long as the database is away or full. The attempt must be safe to make twice."""
    while True:
        try:
            return await attempt()
        except StoreError as error:
            report_failure("database", "Waiting for the database.", error)
            await asyncio.sleep(_RETRY_SECONDS)
