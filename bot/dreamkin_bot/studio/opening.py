"""Serves the studio, and beside it the diary if that is on."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from dreamkin_bot import console
from dreamkin_bot.diary.opening import diary_open
from dreamkin_bot.installation import Installation
from dreamkin_bot.studio.app import studio_app
from dreamkin_bot.studio.lock import ENTRANCE, Lock
from dreamkin_bot.web.serving import serving, until_stopped


@asynccontextmanager
async def studio_open(installation: Installation) -> AsyncIterator[str]:
    """Print and yield the link that lets a browser in."""
    lock, settings = Lock(), installation.settings
    app = studio_app(installation, lock)
    async with AsyncExitStack() as servers:
        address = await servers.enter_async_context(
            serving(app, settings.studio.host, settings.studio.port, "studio", ["127.0.0.1", "::1"])
        )
        if settings.diary.enabled:
            await servers.enter_async_context(diary_open(installation.home, settings))
        entrance = f"{address}{ENTRANCE}?token={lock.token}"
        console.show(f"The studio is at {entrance}")
        console.tell("Whoever has that link can read everything, so keep it to yourself.")
        yield entrance


async def serve_studio(installation: Installation) -> None:
    async with studio_open(installation):
        await until_stopped()
