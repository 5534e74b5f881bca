"""The running bot: its platforms, its dispatcher and its schedule."""

import asyncio
import logging
from datetime import timedelta

from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Platform, PlatformError, Service
from dreamkin_bot.settings import Settings
from dreamkin_bot.work.caring import caring
from dreamkin_bot.work.dispatch import Dispatcher
from dreamkin_bot.work.dreaming import dreaming
from dreamkin_bot.work.schedule import Chore, ticking

logger = logging.getLogger(__name__)


def configured_platforms(settings: Settings, core: Service) -> list[Platform]:
    platforms: list[Platform] = []
    if token := settings.discord.token:
        from dreamkin_bot.platforms.discord import Discord

        platforms.append(Discord(token.get_secret_value(), core))
    if token := settings.telegram.token:
        from dreamkin_bot.platforms.telegram import Telegram

        platforms.append(
            Telegram(
                token.get_secret_value(), str(settings.telegram.base_url), core, settings.access.operators
            )
        )
    return platforms


async def serve(installation: Installation, dispatcher: Dispatcher, platforms: list[Platform]) -> None:
    """Run until cancelled. A platform that fails leaves the others running, and the last raises its error."""
    dispatcher.platforms.update({platform.name: platform for platform in platforms})
    running = len(platforms)

    async def listen(platform: Platform) -> None:
        nonlocal running
        try:
            await platform.listen()
        except PlatformError as error:
            running -= 1
            if not running:
                raise
            logger.error("%s", error)

    listening = [asyncio.create_task(listen(platform)) for platform in platforms]
    try:
        sweeping = Chore("Sweeping", dispatcher.sweep, timedelta(seconds=2))
        with ticking(sweeping, dreaming(installation), *caring(installation, list(dispatcher.platforms))):
            await asyncio.gather(*listening)
    finally:
        for task in listening:
            task.cancel()
        await dispatcher.stop()
        await asyncio.wait(listening)
