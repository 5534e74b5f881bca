"""The running bot: the roles that this process plays, from its start to its stop."""

import asyncio
import gc
import logging
import sys
from collections.abc import Coroutine, Sequence
from datetime import timedelta
from functools import partial

from dreamkin_bot.commands.admin.health import missing_worker
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.platforms.adapter import Core, Platform, PlatformError
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.jobs.hints import Hints
from dreamkin_bot.runtime.scheduler import ScheduledJob, scheduling
from dreamkin_memory import (
    SCHEDULER_LEASE,
    Lease,
    LeaseLostError,
    abandon_describing,
    gateway_lease,
    report_failure,
    retry_until_stored,
)

Running = Coroutine[None, None, None]

_SWITCH_SECONDS = 0.001  # at Python's usual 5 ms, the event loop can wait over 100 ms behind busy threads
_YOUNG_OBJECTS = 5000  # between collections; with the usual 700, each reply's objects are walked many times

logger = logging.getLogger(__name__)


def configured_platforms(settings: Settings, core: Core) -> list[Platform]:
    platforms: list[Platform] = []
    if token := settings.discord.token:
        from dreamkin_bot.platforms.discord.client import Discord

        platforms.append(Discord(token.get_secret_value(), core))
    if token := settings.telegram.token:
        from dreamkin_bot.platforms.telegram.bot import Telegram

        platforms.append(
            Telegram(
                token.get_secret_value(), str(settings.telegram.base_url), core, settings.access.operators
            )
        )
    return platforms


async def serve(
    installation: Installation,
    dispatcher: Dispatcher,
    platforms: Sequence[Platform],
    stopping: asyncio.Event | None = None,
) -> None:
    """Run until cancelled, or until `stopping` is set and the replies in hand have had time to go out."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_YOUNG_OBJECTS)
    parts: list[Running] = [
        _sweep(installation, dispatcher),
        dispatcher.hints.run(),
        dispatcher.partials.run(),
    ]
    if ProcessRole.GATEWAY in dispatcher.roles:
        parts.append(_be_gateway(installation, dispatcher, platforms))
    if dispatcher.worker:
        parts.append(dispatcher.worker.take_share())
    else:
        parts.append(_watch_for_workers(installation))
    if ProcessRole.SCHEDULER in dispatcher.roles:
        parts.append(_be_scheduler(installation, dispatcher.hints))
    if stopping:
        parts.append(_finish(dispatcher, stopping))
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        ended.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await dispatcher.stop()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _sweep(installation: Installation, dispatcher: Dispatcher) -> None:
    while True:
        try:
            await dispatcher.sweep()
            await installation.follow_changes()
        except Exception as error:  # noqa: BLE001 (all recovery rests on the next sweep)
            report_failure("sweep", "Cannot look for work.", error)
        await asyncio.sleep(installation.settings.work.sweep_seconds)


async def _watch_for_workers(installation: Installation) -> None:
    async def look() -> None:
        for text in await installation.store.read(missing_worker, installation.now()):
            logger.warning("%s", text)

    with scheduling(ScheduledJob("Looking for a worker", look, timedelta(minutes=1), at_once=False)):
        await asyncio.Event().wait()


async def _be_gateway(
    installation: Installation, dispatcher: Dispatcher, platforms: Sequence[Platform]
) -> None:
    """Listen on each platform.

    A platform that fails leaves the others running, and the last raises its error.
    """
    running = len(platforms)

    async def listen(platform: Platform, lease: Lease) -> None:
        await retry_until_stored(lambda: installation.store.write(abandon_describing, platform.name))
        with dispatcher.gateway.serving(platform, lease):
            await platform.listen()

    async def keep(platform: Platform) -> None:
        nonlocal running
        title = f"the gateway for {platform.name.capitalize()}"
        try:
            await installation.leases.lead(gateway_lease(platform.name), title, partial(listen, platform))
        except PlatformError as error:
            running -= 1
            if not running:
                raise
            logger.error("%s", error)

    tasks = [asyncio.create_task(keep(platform)) for platform in platforms]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _be_scheduler(installation: Installation, hints: Hints) -> None:
    async def tick(lease: Lease) -> None:
        with scheduling(*installation.scheduler.jobs(hints)):
            await asyncio.Event().wait()

    while True:
        try:
            await installation.leases.lead(SCHEDULER_LEASE, "the scheduler", tick)
        except LeaseLostError as error:
            logger.warning("%s", error)


async def _finish(dispatcher: Dispatcher, stopping: asyncio.Event) -> None:
    await stopping.wait()
    logger.info("Stopping, once the replies in hand have gone out.")
    await dispatcher.finish()
