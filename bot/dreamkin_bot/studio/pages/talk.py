"""Talk with a character in the workshop, and say of each answer whether it was taken."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import Connection, select

from dreamkin_bot.arrival import arrive, first_greeting
from dreamkin_bot.commands.remembering.finding import require_text
from dreamkin_bot.commands.remembering.judging import REWRITE_LIMIT, Judging
from dreamkin_bot.companion import Companion
from dreamkin_bot.platforms import TERMINAL, Belonging, Incoming, Origin, Outgoing
from dreamkin_bot.studio.author import in_workshop
from dreamkin_bot.studio.session import Here, Studio
from dreamkin_bot.studio.sheets import Name, character_called
from dreamkin_bot.web.pages import Id, Typed, link
from dreamkin_bot.work.backlog import next_to_speak
from dreamkin_memory.access import NEWEST_FIRST
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.minds import Mind
from dreamkin_memory.people import Address, Person
from dreamkin_memory.places import Place
from dreamkin_memory.rooms import Room
from dreamkin_memory.store.tables.items import derivations
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.memories import bars, memories
from dreamkin_memory.teaching import LESSON_LIMIT

router = APIRouter(prefix="/workshop/talk")
_LINES = 30
_MESSAGE_LIMIT = 10_000  # characters


class _Page:
    """The page as a platform. Replies are read back from the log, so only notices need keeping."""

    name = TERMINAL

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
    with studio.looking(mind.id, "the workshop talk") as sight:
        db, here = sight.db, messages.c.place_id == place.id
        lines = sight.gate.messages(db, here, order=NEWEST_FIRST, limit=_LINES)[::-1]
        ids = [line.id for line in lines]
        kept = select(derivations.c.source_id).join(memories, memories.c.id == derivations.c.derived_id)
        chosen = kept.where(
            memories.c.pinned, memories.c.dreamt_at.is_(None), derivations.c.source_id.in_(ids)
        )
        return studio.show(
            "talk",
            character=character,
            sight=sight,
            lines=lines,
            hello=first_greeting(db, studio.installation, mind, person),
            taken=set(db.scalars(chosen)),
            lessons=set(db.scalars(select(bars.c.item_id).where(bars.c.item_id.in_(ids)))),
            owed=next_to_speak(db, place.id) is not None,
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
    companion, page = Companion(installation), _Page()
    if not again:
        await companion.hear(Incoming(origin, require_text(text, _MESSAGE_LIMIT), studio.now))
    try:
        await asyncio.to_thread(installation.model.start)
        await companion.attend(place, page)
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
    with studio.changing(mind.id, f"chose to {verdict} reply {reply}") as sight:
        line = sight.message(reply)
        if (line.place, line.speaker.character) != (place.id, mind.character):
            raise HTTPException(404)
        judging = Judging.of(sight.db, studio.installation, person, place, mind, line)
    if verdict == "rewrite":
        outcome = judging.rewrite(text, lesson)
    else:
        outcome = judging.keep(lesson) if verdict == "keep" else judging.reject(lesson)
    return studio.done(_back(character.name), outcome)


def _enter(db: Connection, studio: Studio, character: str) -> tuple[Origin, Person, Place, Mind]:
    origin = in_workshop(db, studio.author, character)
    person, place, cast = arrive(db, studio.installation, origin, studio.now)
    return origin, person, place, cast[0]


def _back(character: str) -> str:
    return link("/workshop/talk", name=character)
