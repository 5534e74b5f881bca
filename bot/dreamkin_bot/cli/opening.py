"""What every command does first and last: open the installation, and close it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import TypeVar

from dreamkin_bot.installation import Installation

T = TypeVar("T")


@contextmanager
def opened() -> Iterator[Installation]:
    """For commands that need no event loop."""
    log_to_stderr()
    installation = Installation.open()
    try:
        yield installation
    finally:
        asyncio.run(installation.close())


def run_opened(work: Callable[[Installation], Coroutine[None, None, T]]) -> T:
    log_to_stderr()
    installation = Installation.open()

    async def session() -> T:
        try:
            return await work(installation)
        finally:
            await installation.close()

    return asyncio.run(session())


def log_to_stderr(*, service: bool = False) -> None:
    """Libraries stay at WARNING: below that, httpx logs Telegram's token with every URL."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("dreamkin_bot").setLevel(logging.INFO if service else logging.WARNING)
    for chatty in ("apscheduler", "discord.client", "huggingface_hub", "pypdf"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
