"""Puts the studio together: its pages, behind its lock."""

from datetime import datetime

from fastapi import Request
from fastapi.responses import HTMLResponse
from starlette.types import ASGIApp

from dreamkin_bot.installation import Installation
from dreamkin_bot.studio.lock import ENTRANCE, Lock
from dreamkin_bot.studio.pages import ROUTERS
from dreamkin_bot.studio.pages.cards import CARD_BYTES, CARDS
from dreamkin_bot.studio.session import Studio
from dreamkin_bot.web.guard import Guard
from dreamkin_bot.web.pages import Pages
from dreamkin_memory.errors import DreamkinError, ModelError, StoreError
from dreamkin_memory.quoting import spell_date
from dreamkin_memory.strength import strength, unfading

_FORM_BYTES = 1_000_000


def studio_app(installation: Installation, lock: Lock) -> ASGIApp:
    def date(moment: datetime) -> str:
        return spell_date(moment.astimezone(installation.zone))

    def time(moment: datetime) -> str:
        return f"{moment.astimezone(installation.zone):%H:%M}"

    pages = Pages("studio")
    pages.templates.filters |= {"date": date, "time": time, "brief": _opening, "percent": "{:.0%}".format}
    pages.templates.globals |= {"strength": strength, "unfading": unfading, "notices": ()}
    app = pages.new_app()
    app.state.studio = Studio(installation, pages)
    for router in ROUTERS:
        app.include_router(router)

    @app.get(ENTRANCE)
    def enter(request: Request) -> HTMLResponse:
        """A page and no redirect, which would lose the cookie when the link is followed from another site."""
        response = pages.show("enter")
        lock.let_in(request, response)
        return response

    @app.exception_handler(DreamkinError)
    async def refused(request: Request, error: DreamkinError) -> HTMLResponse:
        form = await request.form()
        typed = [text for name in ("text", "lesson") if isinstance(text := form.get(name), str) and text]
        return pages.trouble(503 if isinstance(error, ModelError | StoreError) else 400, str(error), typed)

    return Guard(
        app, pages, installation.settings.studio.host_names, _FORM_BYTES, {CARDS: CARD_BYTES}, lock.check
    )


def _opening(text: str, most: int) -> str:
    """On one line, and cut at a space if it is longer than `most` characters."""
    line = " ".join(text.split())
    if len(line) <= most:
        return line
    whole = line[:most].rpartition(" ")[0]
    return f"{whole if len(whole) > most // 2 else line[:most]}…"
