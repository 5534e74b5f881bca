"""Long work that reports its progress, and can be cancelled when it does."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeVar

from dreamkin_bot.transfer.import_file import Tracker
from dreamkin_memory import Progress

T = TypeVar("T")


def untracked(task: str) -> AbstractContextManager[Progress]:
    return nullcontext(lambda done, total: None)


async def in_thread(work: Callable[[Tracker], T], track: Tracker) -> T:
    """Run long work off the event loop.

    If the caller is cancelled, it stops when it next reports progress.
    """
    cancelled = threading.Event()

    @contextmanager
    def stoppable(task: str) -> Iterator[Progress]:
        with track(task) as progress:

            def report(done: int, total: int) -> None:
                if cancelled.is_set():
                    raise asyncio.CancelledError
                progress(done, total)

            yield report

    try:
        return await asyncio.to_thread(work, stoppable)
    finally:
        cancelled.set()
