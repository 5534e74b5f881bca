"""What commands share: opening and closing the installation, and asking before what cannot be undone."""

import asyncio
import logging
import signal
import sys
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator
from contextlib import contextmanager
from typing import TypeVar

import typer

from dreamkin_bot import console
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.logs import service_handler
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.app import App
from dreamkin_memory import DreamkinError, Where, locate

T = TypeVar("T")


@contextmanager
def opened() -> Iterator[Installation]:
    """Open the installation for a command that needs no event loop."""
    log_to_stderr()
    installation = Installation.open()
    try:
        yield installation
    finally:
        asyncio.run(installation.close())


def run_opened(work: Callable[[Installation], Coroutine[None, None, T]]) -> T:
    """Open the installation, run a command on an event loop, and close it."""
    log_to_stderr()
    return _run(work, Installation.open())


def run_service(
    work: Callable[[Installation], Coroutine[None, None, None]], roles: Collection[ProcessRole] = ()
) -> None:
    """Run a command that lasts until it is stopped. Its log says more, and in a form of its own."""
    installation = Installation.open()
    log_to_stderr(service_handler(installation.settings, roles))
    _run(work, installation)


def _run(work: Callable[[Installation], Coroutine[None, None, T]], installation: Installation) -> T:
    async def session() -> T:
        try:
            return await work(installation)
        finally:
            await installation.close()

    return asyncio.run(session())


def log_to_stderr(service: logging.Handler | None = None) -> None:
    """Set up logging. Libraries stay at WARNING: below that, httpx logs Telegram's token with every URL."""
    logging.basicConfig(format="%(message)s", handlers=[service or logging.StreamHandler()])
    for ours in ("dreamkin_bot", "dreamkin_memory"):
        logging.getLogger(ours).setLevel(logging.INFO if service else logging.WARNING)
    for chatty in ("apscheduler", "discord.client", "huggingface_hub", "pypdf"):
        logging.getLogger(chatty).setLevel(logging.ERROR)


def confirm(consequence: str) -> None:
    """Return only if the operator agrees. With no keyboard, that takes `--yes`."""
    if not sys.stdin.isatty():
        raise DreamkinError(f"{consequence} Add --yes to go ahead.")
    typer.confirm(f"{console.harmless(consequence)} Go ahead?", abort=True, err=True)


def run_app(work: Callable[[App], Coroutine[None, None, T]], existing: Where | None = None) -> T:
    """Run a command through the library.

    The library takes an unknown name for a new conversation. One that should be `existing` is a typing slip.
    """

    async def run(installation: Installation) -> T:
        if existing:
            await installation.store.read(locate, existing)
        return await work(App(installation))

    return run_opened(run)


async def lines_of_stdin() -> AsyncIterator[str]:
    """Yield each line of input.

    The wait blocks the event loop, since a blocked thread would outlive Ctrl-C.
    """
    while True:
        # asyncio's own handler only cancels the task, which a read that is blocked would not notice.
        waiting = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            line = sys.stdin.readline()
        finally:
            signal.signal(signal.SIGINT, waiting)
        if not line:
            return
        yield line
