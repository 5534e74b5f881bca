"""Serves the diary on its own port, from the settings and the public database alone."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import tzlocal

from dreamkin_bot import console
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.loading import load_settings
from dreamkin_bot.diary.allowance import PURSE, Pace, Purse
from dreamkin_bot.diary.app import diary_app
from dreamkin_bot.diary.edition import DIARY_FOLDER
from dreamkin_bot.diary.visits import Visits
from dreamkin_bot.models import Chat
from dreamkin_bot.safeguards.helplines import contacts
from dreamkin_bot.settings import Settings
from dreamkin_bot.web.serving import serving, until_stopped
from dreamkin_bot.work.logs import service_handler


@asynccontextmanager
async def diary_open(home: Home, settings: Settings, folder: Path | None = None) -> AsyncIterator[str]:
    """Its model has no meter, which writes to the private database: the purse counts instead."""
    diary, model = settings.diary, Chat(settings.model)
    visits = Visits(
        model,
        Pace(diary.messages_a_minute),
        Purse(home.data / PURSE, diary.daily_tokens),
        lambda: datetime.now(UTC),
        settings.timezone or tzlocal.get_localzone(),
    )
    crisis = contacts(settings.safety.helpline, settings.safety.region)
    app = diary_app(folder or home.data / DIARY_FOLDER, visits, diary.host_names, crisis)
    try:
        if diary.daily_tokens:  # no visitor should have to wait for the built-in model to load
            await asyncio.to_thread(model.start)
        async with serving(app, diary.host, diary.port, "diary", diary.proxies) as address:
            console.show(f"The public diary is at {address}")
            yield address
    finally:
        await model.close()


def serve_diary(folder: Path | None) -> None:
    home = Home.find()
    settings = load_settings(home)
    logging.basicConfig(handlers=[service_handler(settings, ())])

    async def serve() -> None:
        async with diary_open(home, settings, folder):
            await until_stopped()

    asyncio.run(serve())
