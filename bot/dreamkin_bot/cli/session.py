"""What commands share: opening and closing the installation, and asking before what cannot be undone."""

import asyncio
import logging
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import TypeVar

import typer

from dreamkin_bot import console
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.errors import DreamkinError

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


def run_opened(
    work: Callable[[Installation], Coroutine[None, None, T]],
    log: Callable[[Settings], logging.Handler] | None = None,
) -> T:
    """`log` is for a service, which says more, and in a form of its own."""
    installation = Installation.open()
    log_to_stderr(log(installation.settings) if log else None)

    async def session() -> T:
        try:
            return await work(installation)
        finally:
            await installation.close()

    return asyncio.run(session())


def log_to_stderr(service: logging.Handler | None = None) -> None:
    """Libraries stay at WARNING: below that, httpx logs Telegram's token with every URL."""
    logging.basicConfig(format="%(message)s", handlers=[service or logging.StreamHandler()])
    logging.getLogger("dreamkin_bot").setLevel(logging.INFO if service else logging.WARNING)
    for chatty in ("apscheduler", "discord.client", "huggingface_hub", "pypdf"):
        logging.getLogger(chatty).setLevel(logging.ERROR)


def confirm(consequence: str) -> None:
    """Return only if the operator agrees. With no keyboard, that takes `--yes`."""
    if not sys.stdin.isatty():
        raise DreamkinError(f"{consequence} Add --yes to go ahead.")
    typer.confirm(f"{console.harmless(consequence)} Go ahead?", abort=True, err=True)
