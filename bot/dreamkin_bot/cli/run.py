"""`dreamkin run`: the bot on Discord and Telegram, or some of its roles, until it is told to stop."""

import asyncio
import logging
import signal
from collections.abc import Collection
from contextlib import suppress

from dreamkin_bot.cli.session import run_opened
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.logs import service_handler
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.monitoring import monitored
from dreamkin_bot.runtime.serve import configured_platforms, serve
from dreamkin_memory import DreamkinError

logger = logging.getLogger(__name__)


def run(roles: Collection[ProcessRole] = tuple(ProcessRole), *, studio: bool = False) -> None:
    run_opened(
        lambda installation: (_run_with_studio if studio else _run)(installation, roles),
        lambda settings: service_handler(settings, roles),
    )


async def _run_with_studio(installation: Installation, roles: Collection[ProcessRole]) -> None:
    from dreamkin_bot.web.studio.application import studio_open  # the web libraries are slow to import

    async with studio_open(installation):
        await _run(installation, roles)


async def _run(installation: Installation, roles: Collection[ProcessRole]) -> None:
    dispatcher = Dispatcher(installation, roles)
    platforms = (
        configured_platforms(installation.settings, dispatcher) if ProcessRole.GATEWAY in roles else []
    )
    if ProcessRole.GATEWAY in roles and not platforms:
        raise DreamkinError(
            "No platform has a token. Set DREAMKIN_DISCORD__TOKEN or DREAMKIN_TELEGRAM__TOKEN, "
            "or talk here with `dreamkin chat`."
        )
    await installation.store.read(installation.roster.require, installation.settings.character)
    if ProcessRole.WORKER in roles:
        await installation.warm_up()
    await installation.leases.start()
    stopping = asyncio.Event()
    with monitored(installation, dispatcher, stopping):
        serving = asyncio.create_task(serve(installation, dispatcher, platforms, stopping))

        def stop() -> None:
            """A second signal does not wait."""
            if stopping.is_set():
                serving.cancel()
            stopping.set()

        with suppress(NotImplementedError):  # Windows has only Ctrl-C, which stops it at once
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, stop)
        logger.info("Starting as %s.", ", ".join(sorted(dispatcher.roles)))
        with suppress(asyncio.CancelledError):
            await serving
        logger.info("Stopped.")
