"""`dreamkin run`: the bot on Discord and Telegram, or some of its roles, until it is told to stop."""

import asyncio
import logging
import signal
from collections.abc import Collection
from contextlib import AsyncExitStack, suppress

from dreamkin_bot.cli.session import run_service
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.monitoring import monitored
from dreamkin_bot.runtime.serve import configured_platforms, serve
from dreamkin_memory import DreamkinError

logger = logging.getLogger(__name__)


def run(roles: Collection[ProcessRole], *, studio: bool, api: bool) -> None:
    async def with_servers(installation: Installation) -> None:
        """The web libraries are slow to import, so only those asked for are."""
        settings = installation.settings
        async with AsyncExitStack() as servers:
            if studio:
                from dreamkin_bot.web.studio.application import studio_open

                await servers.enter_async_context(studio_open(installation))
            if api:
                from dreamkin_bot.web.api.application import api_open

                await servers.enter_async_context(api_open(installation))
            only_api = api and not (settings.discord.token or settings.telegram.token)
            await _run(installation, (set(roles) - {ProcessRole.GATEWAY} or roles) if only_api else roles)

    run_service(with_servers, roles)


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
