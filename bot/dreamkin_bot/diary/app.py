"""The diary's pages."""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import Form, HTTPException, Request
from fastapi.responses import HTMLResponse
from starlette.types import ASGIApp

from dreamkin_bot.diary.book import Book, bind
from dreamkin_bot.diary.edition import read_edition
from dreamkin_bot.diary.prompt import Exchange
from dreamkin_bot.diary.visits import ANSWER_LIMIT, EXCHANGES, MESSAGE_LIMIT, TurnedAwayError, Visits
from dreamkin_bot.safeguards.screen import screen
from dreamkin_bot.web.guard import Guard
from dreamkin_bot.web.pages import Id, PageNumber, Pages, Typed, as_typed, leaf
from dreamkin_memory.errors import StoreError

_MOST_BYTES = 200_000
_ENTRIES = 20

logger = logging.getLogger(__name__)


def diary_app(folder: Path, visits: Visits, host_names: Sequence[str], crisis_contacts: str) -> ASGIApp:
    """The public database is read for each request, so what is taken down is gone at once."""
    pages = Pages("diary")
    pages.templates.globals |= {"talking": visits.purse.daily_tokens > 0, "limit": MESSAGE_LIMIT}
    app = pages.new_app()

    def book_of(character: int) -> Book:
        if book := bind(read_edition(folder)).get(character):
            return book
        raise HTTPException(404)

    @app.exception_handler(StoreError)
    def unreadable(request: Request, error: StoreError) -> HTMLResponse:
        logger.error("%s", error)
        return pages.trouble(503, "The diary cannot be read just now. Try again later.")

    @app.get("/")
    def shelf() -> HTMLResponse:
        return pages.show("shelf", books=sorted(bind(read_edition(folder)).values(), key=lambda b: b.name))

    @app.get("/characters/{character}")
    def entries(character: Id, page: PageNumber = 1) -> HTMLResponse:
        book = book_of(character)
        return pages.show("book", book=book, leaf=leaf(book.entries, page, _ENTRIES))

    @app.get("/characters/{character}/talk")
    def begin(character: Id) -> HTMLResponse:
        return pages.show("talk", book=book_of(character), exchanges=[], draft="", fault="", contacts="")

    @app.post("/characters/{character}/talk")
    async def talk(
        request: Request,
        character: Id,
        asked: Annotated[list[str], Form(default_factory=list)],
        answered: Annotated[list[str], Form(default_factory=list)],
        text: Typed = "",
    ) -> HTMLResponse:
        """The talk so far comes with the form, since nothing on this side remembers it."""
        book = await asyncio.to_thread(book_of, character)
        exchanges = [
            Exchange(as_typed(said)[:MESSAGE_LIMIT], as_typed(answer)[:ANSWER_LIMIT])
            for said, answer in zip(asked, answered, strict=False)
        ][-EXCHANGES:]
        shown = {"book": book, "contacts": crisis_contacts if screen(text[:ANSWER_LIMIT]).enough else ""}
        try:
            answer = await visits.answer(book, exchanges, text, request.client.host if request.client else "")
        except TurnedAwayError as refusal:
            return pages.show("talk", refusal.status, exchanges=exchanges, draft=text, fault=refusal, **shown)
        return pages.show("talk", exchanges=[*exchanges, Exchange(text, answer)], draft="", fault="", **shown)

    return Guard(app, pages, host_names, _MOST_BYTES)
