"""Publishes a conversation in three steps: choose its lines, preview them as a visitor, and publish."""

import hashlib
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field

from dreamkin_bot.console import count
from dreamkin_bot.web.diary.book import DiaryEntry
from dreamkin_bot.web.rendering import Id, ResultPage, link, result_page
from dreamkin_bot.web.studio.context import Here, MindView, Studio
from dreamkin_bot.web.studio.mind.conversation_pages import LINES_A_PAGE, lines_of
from dreamkin_bot.web.studio.mind.publish_pages import still_needed
from dreamkin_memory import (
    DreamkinError,
    Message,
    OfferedLine,
    choose_lines,
    offer_lines,
    published_memories_from,
    published_of,
)

router = APIRouter(prefix="/minds/{mind}/conversations/{scene}")


class Choice(BaseModel):
    """What each step hands to the next. A choice covers one page of a conversation, as it was seen."""

    page: int = Field(1, ge=1, le=1_000_000)
    through: int | None = None  # the last line that the author had before them
    seen: str = ""  # the offer's digest; empty until they have chosen
    line: list[int] = Field([], max_length=LINES_A_PAGE)


@dataclass(frozen=True)
class _Offer:
    conversation: list[Message]
    page: ResultPage[Message]
    lines: list[OfferedLine]

    @property
    def digest(self) -> str:
        states = [(n.message.id, n.message.revision, n.published, n.left_out, n.eligible) for n in self.lines]
        return hashlib.sha256(repr(states).encode()).hexdigest()[:16]

    def ticked(self, choice: Choice) -> list[int]:
        """The lines that were chosen or, before any choice, all that may be and were not left out."""
        return [
            line.message.id
            for line in self.lines
            if line.eligible and (line.message.id in choice.line if choice.seen else not line.left_out)
        ]

    def require_unchanged(self, choice: Choice) -> None:
        if choice.seen != self.digest:
            raise DreamkinError(
                "These lines, or the consent to them, have changed since you chose, so nothing was done. "
                "Open the conversation, and choose again."
            )


@router.get("/publish")
def choose(studio: Here, mind: Id, scene: Id, choice: Annotated[Choice, Query()]) -> HTMLResponse:
    with studio.looking(mind, f"scene {scene}") as view:
        offer = _offer(studio, view, scene, choice)
        return studio.show(
            "choose_lines",
            view=view,
            offer=offer,
            ticked=offer.ticked(choice if choice.seen in (offer.digest, "none") else Choice()),
            needed={line.message.id: still_needed(view.db, line.refusing) for line in offer.lines},
        )


@router.get("/preview")
def preview(studio: Here, mind: Id, scene: Id, choice: Annotated[Choice, Query()]) -> HTMLResponse:
    """Show the diary's entry as it would be, with what is published from the conversation's other pages."""
    with studio.looking(mind, f"a preview of scene {scene}") as view:
        offer = _offer(studio, view, scene, choice)
        offer.require_unchanged(choice)
        ticked, before = offer.ticked(choice), published_of(view.db, view.mind)
        unticked = [n.message.id for n in offer.lines if n.eligible and n.message.id not in ticked]
        public = before.difference(unticked).union(ticked)
        publisher = studio.installation.memory.publisher
        rows = [publisher.line_row(view.mind, line) for line in offer.conversation if line.id in public]
        return studio.show(
            "preview_lines",
            view=view,
            path=f"{view.path}/conversations/{scene}",
            choice=choice,
            entries=[DiaryEntry(rows)] if rows else [],
            added=len(set(ticked) - before),
            left_out=len(unticked),
            resting=published_memories_from(view.db, unticked),
        )


@router.post("/lines")
def confirm(studio: Here, mind: Id, scene: Id, choice: Annotated[Choice, Form()]) -> RedirectResponse:
    with studio.changing(mind, f"chose the published lines of scene {scene}") as view:
        offer = _offer(studio, view, scene, choice)
        offer.require_unchanged(choice)
        ticked = offer.ticked(choice)
        choose_lines(view.db, view.mind, offer.lines, ticked, studio.find_author(view.db), studio.now)
    studio.issue()
    outcome = f"Published {len(ticked):,} of {count(len(offer.lines), 'line')}"
    outcome += "." if len(offer.lines) == len(offer.conversation) else " on this page."
    return studio.done(link(f"{view.path}/conversations/{scene}", page=choice.page), outcome)


def _offer(studio: Studio, view: MindView, scene: int, choice: Choice) -> _Offer:
    conversation = lines_of(view, scene)
    page = result_page(conversation, choice.page, LINES_A_PAGE)
    lines = [line for line in page.items if choice.through is None or line.id <= choice.through]
    if not lines:
        raise HTTPException(404)
    return _Offer(conversation, page, offer_lines(view.db, view.mind, lines, studio.find_author(view.db)))
