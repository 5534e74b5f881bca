"""`dreamkin run`: the bot on Discord and Telegram, until it is told to stop."""

import asyncio
import logging
import signal
from contextlib import suppress

from dreamkin_bot.cli.opening import run_opened
from dreamkin_bot.companion import Companion
from dreamkin_bot.installation import Installation
from dreamkin_bot.work.dispatch import Dispatcher
from dreamkin_bot.work.service import configured_platforms, serve
from dreamkin_memory.errors import DreamkinError

logger = logging.getLogger(__name__)


def run() -> None:
    run_opened(_run, service=True)


async def _run(installation: Installation) -> None:
    dispatcher = Dispatcher(Companion(installation))
    platforms = configured_platforms(installation.settings, dispatcher)
    if not platforms:
        raise DreamkinError(
            "No platform has a token. Set DREAMKIN_DISCORD__TOKEN or DREAMKIN_TELEGRAM__TOKEN, "
            "or talk here with `dreamkin chat`."
        )
    await installation.store.read(installation.require_character, installation.settings.character)
    await installation.warm_up()
    serving = asyncio.create_task(serve(installation, dispatcher, platforms))
    with suppress(NotImplementedError):  # Windows has only Ctrl-C
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
    logger.info("Starting %s.", " and ".join(platform.name.capitalize() for platform in platforms))
    with suppress(asyncio.CancelledError):
        await serving
    logger.info("Stopped.")
