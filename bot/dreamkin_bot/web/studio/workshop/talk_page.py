"""Talk with a character in the workshop, and say of each answer whether it was taken."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import Connection, select

from dreamkin_bot.chat.intake import first_greeting, resolve_origin
from dreamkin_bot.chat.pipeline import Pipeline
from dreamkin_bot.commands.memory.feedback import REWRITE_LIMIT, ReplyFeedback
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.platforms.adapter import Belonging, Outgoing
from dreamkin_bot.platforms.events import Incoming, Origin
from dreamkin_bot.web.rendering import Id, Typed, link
from dreamkin_bot.web.studio.character_files import Name, character_called
from dreamkin_bot.web.studio.context import Here, Studio, in_workshop
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.gate import NEWEST_FIRST
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import Address, Person
from dreamkin_memory.log.places import LOCAL, Place
from dreamkin_memory.log.rooms import Room
from dreamkin_memory.memories.lessons import LESSON_LIMIT
from dreamkin_memory.store.tables.conversations import derivations, messages
from dreamkin_memory.store.tables.knowledge import bars, memories
from dreamkin_memory.work.backlog import next_pending

router = APIRouter(prefix="/workshop/talk")
_LINES = 30
_MESSAGE_LIMIT = 10_000  # characters


class _Page:
    """The page as a platform. Replies are read back from the log, so only notices need keeping."""

    name = LOCAL

    def __init__(self) -> None:
        self.notices: list[str] = []

    async def listen(self) -> None:
        return

    def split(self, text: str, signed: str | None = None) -> list[str]:
        return [text]

    async def send(self, outgoing: Outgoing) -> None:
        if outgoing.speaker is None:
            self.notices.append(outgoing.text)

    async def withdraw(self, place: Address, outside_ids: Sequence[str]) -> None:
        return

    @asynccontextmanager
    async def typing(self, place: Address, speaker: str) -> AsyncIterator[None]:
        yield

    async def belonging(self, account: Address, room: Room) -> Belonging | None:
        return None


@router.get("")
def show(studio: Here, name: Name) -> HTMLResponse:
    character = character_called(studio, name)
    with studio.installation.store.writing() as db:
        _, person, place, mind = _enter(db, studio, character.name)
    with studio.looking(mind.id, "the workshop talk") as view:
        db, here = view.db, messages.c.place_id == place.id
        lines = view.gate.messages(db, here, order=NEWEST_FIRST, limit=_LINES)[::-1]
        ids = [line.id for line in lines]
        kept = select(derivations.c.source_id).join(memories, memories.c.id == derivations.c.derived_id)
        chosen = kept.where(
            memories.c.pinned, memories.c.dreamt_at.is_(None), derivations.c.source_id.in_(ids)
        )
        return studio.show(
            "talk",
            character=character,
            view=view,
            lines=lines,
            hello=first_greeting(db, studio.installation, mind, person),
            taken=set(db.scalars(chosen)),
            lessons=set(db.scalars(select(bars.c.item_id).where(bars.c.item_id.in_(ids)))),
            owed=next_pending(db, place.id) is not None,
            limits={"message": _MESSAGE_LIMIT, "version": REWRITE_LIMIT, "lesson": LESSON_LIMIT},
        )


@router.post("")
async def say(
    studio: Here, name: Name, text: Typed = "", again: Annotated[bool, Form()] = False
) -> RedirectResponse:
    """With `again`, nothing is said, and what is still owed is answered."""
    installation = studio.installation
    character = await asyncio.to_thread(character_called, studio, name)
    origin, _, place, _ = await installation.store.write(_enter, studio, character.name)
    pipeline, page = Pipeline(installation), _Page()
    if not again:
        await pipeline.hear(Incoming(origin, require_text(text, _MESSAGE_LIMIT), studio.now))
    try:
        await asyncio.to_thread(installation.model.start)
        await pipeline.attend(place, page)
    except DreamkinError as error:
        return studio.done(_back(character.name), f"{error} Your message is kept.", good=False)
    return studio.done(_back(character.name), " ".join(page.notices))


@router.post("/replies/{reply}/feedback")
def judge(
    studio: Here,
    name: Name,
    reply: Id,
    verdict: Annotated[Literal["keep", "reject", "rewrite"], Form()],
    text: Typed = "",
    lesson: Typed = "",
) -> RedirectResponse:
    character = character_called(studio, name)
    with studio.installation.store.writing() as db:
        _, person, place, mind = _enter(db, studio, character.name)
    with studio.changing(mind.id, f"chose to {verdict} reply {reply}") as view:
        line = view.message(reply)
        if (line.place, line.speaker.character) != (place.id, mind.character):
            raise HTTPException(404)
        feedback = ReplyFeedback.of(view.db, studio.installation, person, place, mind, line)
    if verdict == "rewrite":
        outcome = feedback.rewrite(text, lesson)
    else:
        outcome = feedback.keep(lesson) if verdict == "keep" else feedback.reject(lesson)
    return studio.done(_back(character.name), outcome)


def _enter(db: Connection, studio: Studio, character: str) -> tuple[Origin, Person, Place, Mind]:
    origin = in_workshop(db, studio.author, character)
    person, place, cast = resolve_origin(db, studio.installation, origin, studio.now)
    return origin, person, place, cast[0]


def _back(character: str) -> str:
    return link("/workshop/talk", name=character)
