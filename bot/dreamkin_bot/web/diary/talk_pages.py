"""A visitor's talk. It is held in memory for a while, so that Back and Reload show it with no new call."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Annotated

from cachetools import TTLCache
from fastapi import APIRouter, Cookie, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_bot.web.diary.book import DiaryBook
from dreamkin_bot.web.diary.visitor_chat import (
    ANSWER_LIMIT,
    EXCHANGES,
    MESSAGE_LIMIT,
    Exchange,
    TurnedAwayError,
    VisitorChat,
)
from dreamkin_bot.web.rendering import Id, Pages, Typed, as_typed

_HELD_VISITS, _HELD_EXCHANGES, _HELD_SECONDS = 1000, 30, 3600
_NO_FAULT = {"draft": "", "fault": "", "contacts": ""}

Visit = Annotated[str, Cookie(max_length=100)]


def talk_routes(
    pages: Pages, visits: VisitorChat, book_of: Callable[[int], DiaryBook], contacts: str
) -> APIRouter:
    router = APIRouter()
    held: TTLCache[tuple[str, int], list[Exchange]] = TTLCache(_HELD_VISITS, _HELD_SECONDS)

    @router.get("/characters/{character}/talk")
    async def begin(request: Request, character: Id, visit: Visit = "") -> HTMLResponse:
        book = await asyncio.to_thread(book_of, character)
        page = pages.show("talk", book=book, exchanges=held.get((visit, character), []), **_NO_FAULT)
        if not visit:
            secure = request.url.scheme == "https"
            page.set_cookie("visit", secrets.token_urlsafe(), httponly=True, samesite="lax", secure=secure)
        return page

    @router.post("/characters/{character}/talk")
    async def talk(
        request: Request,
        character: Id,
        asked: Annotated[list[str], Form(default_factory=list)],
        answered: Annotated[list[str], Form(default_factory=list)],
        text: Typed = "",
        visit: Visit = "",
    ) -> Response:
        """The last of the talk comes with the form, so that it goes on with no cookie, or after a restart."""
        book = await asyncio.to_thread(book_of, character)
        recent = [
            Exchange(as_typed(said)[:MESSAGE_LIMIT], as_typed(answer)[:ANSWER_LIMIT])
            for said, answer in zip(asked, answered, strict=False)
        ][-EXCHANGES:]
        so_far = held.get((visit, character), [])
        if so_far and so_far[-1].said == text and so_far[:-1][-EXCHANGES:] == recent:  # it was sent twice
            return RedirectResponse(request.url.path, 303)
        so_far = so_far if so_far[-EXCHANGES:] == recent else recent
        help_lines = contacts if screen(text[:ANSWER_LIMIT]).enough else ""
        try:
            answer = await visits.answer(book, recent, text, request.client.host if request.client else "")
        except TurnedAwayError as refusal:
            refused = {"draft": text, "fault": refusal, "contacts": help_lines}
            return pages.show("talk", refusal.status, book=book, exchanges=so_far, **refused)
        so_far = [*so_far, Exchange(text, answer.strip(), help_lines)][-_HELD_EXCHANGES:]
        if not visit:
            return pages.show("talk", book=book, exchanges=so_far, **_NO_FAULT)
        held[visit, character] = so_far
        return RedirectResponse(request.url.path, 303)

    return router
