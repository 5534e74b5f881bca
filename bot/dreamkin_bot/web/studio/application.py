"""Puts the studio's pages together behind its login, and serves them, with the diary if that is on."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from dreamkin_bot import console
from dreamkin_bot.runtime.http_server import serving, until_stopped
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.turns import stop
from dreamkin_bot.runtime.scheduler import scheduling
from dreamkin_bot.web.diary.site import diary_open
from dreamkin_bot.web.rendering import Pages
from dreamkin_bot.web.request_guard import RequestGuard
from dreamkin_bot.web.studio import audit_page, health_page, home_page, portraits, setup_pages
from dreamkin_bot.web.studio.chat import panels, story_panel, talk_page
from dreamkin_bot.web.studio.chat.talk import Talks
from dreamkin_bot.web.studio.context import Studio
from dreamkin_bot.web.studio.entrance import ENTRANCE, Login
from dreamkin_bot.web.studio.mind import (
    activity_pages,
    choose_lines_pages,
    conversation_pages,
    erase_pages,
    graph_page,
    growth_page,
    memory_list,
    memory_page,
    mind_list,
    publish_pages,
)
from dreamkin_bot.web.studio.workshop import (
    character_pages,
    facets_page,
    history_page,
    lore_page,
    manage_page,
    world_page,
)
from dreamkin_bot.web.studio.workshop.character_pages import CARD_BYTES, CARDS
from dreamkin_memory import DreamkinError, ModelError, StoreError, spell_date, strength, unfading

_FORM_BYTES = 1_000_000
PAGES = (
    home_page,
    portraits,
    panels,
    story_panel,
    mind_list,
    memory_list,
    memory_page,
    conversation_pages,
    erase_pages,
    publish_pages,
    choose_lines_pages,
    graph_page,
    growth_page,
    activity_pages,
    health_page,
    character_pages,
    facets_page,
    lore_page,
    manage_page,
    world_page,
    history_page,
    setup_pages,
    audit_page,
    talk_page,
)


def studio_app(installation: Installation, lock: Login) -> RequestGuard:
    def date(moment: datetime) -> str:
        return spell_date(moment.astimezone(studio.zone))

    def time(moment: datetime) -> str:
        return f"{moment.astimezone(studio.zone):%H:%M}"

    def lately(moment: datetime) -> str:
        then, today = (each.astimezone(studio.zone).date() for each in (moment, studio.now))
        return {0: "Today", 1: "Yesterday"}.get((today - then).days) or date(moment)

    pages = Pages("studio")
    studio = Studio(installation, pages)
    pages.templates.filters |= {"date": date, "time": time, "lately": lately}
    pages.templates.filters |= {"brief": _opening, "percent": "{:.0%}".format}
    pages.templates.globals |= {
        "strength": strength,
        "unfading": unfading,
        "notices": (),
        "portrait_of": lambda name: portraits.portrait_address(studio.installation.roster, name),
        "colour_of": lambda name: studio.installation.roster.get(name).colour,
    }
    app = pages.new_app()
    app.state.studio, app.state.talks = studio, Talks(studio)
    app.state.job = None
    for module in PAGES:
        app.include_router(module.router)

    @app.get(ENTRANCE)
    def enter(request: Request) -> HTMLResponse:
        """A page and no redirect, which would lose the cookie when the link is followed from another site."""
        response = pages.show("enter", first="/setup" if setup_pages.is_new(studio) else "/")
        lock.let_in(request, response)
        return response

    @app.exception_handler(DreamkinError)
    async def refused(request: Request, error: DreamkinError) -> HTMLResponse:
        return await pages.refusal(request, 503 if isinstance(error, ModelError | StoreError) else 400, error)

    roomier = {
        CARDS: CARD_BYTES,
        manage_page.PICTURE: manage_page.PICTURE_BYTES,
        history_page.IMPORT: history_page.IMPORT_BYTES,
    }
    return RequestGuard(app, pages, installation.settings.studio.host_names, _FORM_BYTES, roomier, lock.check)


def _opening(text: str, most: int) -> str:
    """Give the opening of a text. On one line, and cut at a space if it is longer than `most` characters."""
    line = " ".join(text.split())
    if len(line) <= most:
        return line
    whole = line[:most].rpartition(" ")[0]
    return f"{whole if len(whole) > most // 2 else line[:most]}…"


@asynccontextmanager
async def studio_open(installation: Installation) -> AsyncIterator[str]:
    """Print and yield the link that lets a browser in."""
    lock, settings = Login(), installation.settings
    app = studio_app(installation, lock)
    async with AsyncExitStack() as servers:
        servers.push_async_callback(_stop_work, app.app)
        address = await servers.enter_async_context(
            serving(app, settings.studio.host, settings.studio.port, "studio", ["127.0.0.1", "::1"])
        )
        if settings.diary.enabled:
            await servers.enter_async_context(diary_open(installation.home, settings))
        entrance = f"{address}{ENTRANCE}?token={lock.token}"
        console.show(f"The studio is at {entrance}")
        console.tell("Whoever has that link can read everything, so keep it to yourself.")
        yield entrance


async def _stop_work(app: FastAPI) -> None:
    await app.state.talks.close()
    if app.state.job:
        await stop(app.state.job.task)


async def serve_studio(installation: Installation) -> None:
    async with studio_open(installation):
        with scheduling(*installation.jobs_alone()):
            await until_stopped()
