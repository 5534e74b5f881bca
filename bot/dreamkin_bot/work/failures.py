"""What running work does about a failure: counts it, tells the operator's log, or waits it out."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypeVar

from dreamkin_memory.errors import DreamkinError, StoreError

T = TypeVar("T")

COUNTS = Counter[str]()  # by kind, since this process started
_RETRY_SECONDS = 0.5

logger = logging.getLogger(__name__)


def report(kind: str, what: str, error: Exception) -> None:
    """The text of an error that nobody foresaw may quote what someone said, so only its type is given."""
    COUNTS[kind] += 1
    foreseen = isinstance(error, DreamkinError)
    cause = error if foreseen else f"It met a {type(error).__name__}, which is a fault in Dreamkin."
    logger.error("%s %s", what, cause, exc_info=None if foreseen else error, extra={"failure": kind})


async def insist(attempt: Callable[[], Awaitable[T]]) -> T:
    """Try for as long as the database is away or full. The attempt must be safe to make twice."""
    while True:
        try:
            return await attempt()
        except StoreError as error:
            report("database", "Waiting for the database.", error)
            await asyncio.sleep(_RETRY_SECONDS)
