"""Serves the diary's pages on their own port, with no access to the private database."""

import asyncio
import base64
import logging
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import tzlocal
from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from starlette.types import ASGIApp

from dreamkin_bot import console
from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.logs import service_handler
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.endpoint import Endpoint
from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_bot.locales.helplines import crisis_contacts
from dreamkin_bot.runtime.http_server import serving, until_stopped
from dreamkin_bot.web.diary.address import announcing
from dreamkin_bot.web.diary.allowance import BUDGET_FILE, TokenBudget
from dreamkin_bot.web.diary.book import DiaryBook, group_into_books
from dreamkin_bot.web.diary.outdated import outdated_facets
from dreamkin_bot.web.diary.talk_pages import talk_routes
from dreamkin_bot.web.diary.visitor_chat import (
    EXCHANGES,
    MESSAGE_LIMIT,
    VisitorChat,
)
from dreamkin_bot.web.rendering import Id, PageNumber, Pages, drawn_portrait, result_page
from dreamkin_bot.web.request_guard import RequestGuard
from dreamkin_memory import DIARY_FOLDER, DiaryRow, StoreError, read_diary

_MOST_BYTES = 200_000
_ENTRIES = 20

logger = logging.getLogger(__name__)


def diary_app(
    folder: Path,
    visits: VisitorChat,
    host_names: Sequence[str],
    contacts: str,
    hidden: Collection[DiaryRow] = (),
) -> ASGIApp:
    """Build the diary's pages.

    The public database is read for each request, so what is taken down is gone at once.
    """
    pages = Pages("diary")
    pages.templates.globals |= {"talking": visits.budget.daily_tokens > 0, "limit": MESSAGE_LIMIT}
    pages.templates.globals |= {"carried": EXCHANGES, "picture_of": _picture_of}
    app = pages.new_app()

    def books() -> dict[int, DiaryBook]:
        return group_into_books(row for row in read_diary(folder) if row not in hidden)

    def book_of(character: int) -> DiaryBook:
        if book := books().get(character):
            return book
        raise HTTPException(404)

    @app.exception_handler(StoreError)
    def unreadable(request: Request, error: StoreError) -> HTMLResponse:
        logger.error("%s", error)
        return pages.trouble(503, "The diary cannot be read just now. Try again later.")

    @app.get("/")
    def shelf() -> HTMLResponse:
        return pages.show("shelf", books=sorted(books().values(), key=lambda b: b.name))

    @app.get("/characters/{character}")
    def entries(character: Id, page: PageNumber = 1) -> HTMLResponse:
        book = book_of(character)
        return pages.show("book", book=book, result_page=result_page(book.entries, page, _ENTRIES))

    @app.get("/characters/{character}/portrait")
    def portrait(character: Id) -> Response:
        if picture := book_of(character).portrait:
            return Response(base64.b64decode(picture), media_type="image/webp")
        raise HTTPException(404)

    app.include_router(talk_routes(pages, visits, book_of, contacts))
    return RequestGuard(app, pages, host_names, _MOST_BYTES)


def _picture_of(book: DiaryBook) -> str:
    """Give the address of the published picture, or of the one that Dreamkin comes with."""
    if book.portrait:
        return f"/characters/{book.character}/portrait"
    return f"/static/portraits/{drawn.name}" if (drawn := drawn_portrait(book.name)) else ""


@asynccontextmanager
async def diary_open(home: Home, settings: Settings, folder: Path | None = None) -> AsyncIterator[str]:
    """Serve the diary, and yield its address.

    Its model has no meter, which writes to the private database: the token budget counts instead.
    """
    diary, model = settings.diary, ModelClient(Endpoint(settings.model))
    visits = VisitorChat(
        model,
        diary.messages_a_minute,
        TokenBudget(home.data / BUDGET_FILE, diary.daily_tokens),
        lambda: datetime.now(UTC),
        settings.timezone or tzlocal.get_localzone(),
    )
    contacts = crisis_contacts(settings.safety.helpline, settings.safety.region)
    folder = folder or home.data / DIARY_FOLDER
    if hidden := outdated_facets(folder, home.characters):
        console.tell(
            f"Hid {console.count(len(hidden), 'published facet')} whose words changed in a character's file. "
            "Publish the new words in the studio."
        )
    app = diary_app(folder, visits, diary.host_names, contacts, hidden)
    try:
        if diary.daily_tokens:  # no visitor should have to wait for the built-in model to load
            await asyncio.to_thread(model.start)
        async with serving(app, diary.host, diary.port, "diary", diary.proxies) as address:
            with announcing(home, f"https://{diary.host_names[0]}" if diary.host_names else address):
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
