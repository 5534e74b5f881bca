"""Keeps up a sign, such as "typing", that a platform shows for only a few seconds at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager


@asynccontextmanager
async def pulse(sign: Callable[[], Awaitable[None]], every_seconds: float) -> AsyncIterator[None]:
    async def repeat() -> None:
        while True:
            await sign()
            await asyncio.sleep(every_seconds)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
