"""Talk with a character in the workshop, and say of each answer whether it was taken."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.chat.origins import first_greeting, resolve_origin
from dreamkin_bot.commands.memory.feedback import REWRITE_LIMIT, ReplyFeedback, occasion_of
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.memory.teaching import Teacher
from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.runtime.library.app import App
from dreamkin_bot.runtime.library.reading import FrontEnd
from dreamkin_bot.web.rendering import Id, Typed, link
from dreamkin_bot.web.studio.character_files import Name, character_called
from dreamkin_bot.web.studio.context import Here, Studio, in_workshop
from dreamkin_memory import (
    BLANK,
    LESSON_LIMIT,
    Connection,
    DreamkinError,
    Mind,
    Person,
    Place,
    barred_to,
    latest_messages,
    next_pending,
    pinned_by_choice,
)

router = APIRouter(prefix="/workshop/talk")

_Ids = Annotated[str, Form(pattern=r"^([0-9]{1,9}( |$))*$", max_length=2000)]
_LINES = 30
_MESSAGE_LIMIT = 10_000  # characters


@router.get("")
def show(studio: Here, name: Name) -> HTMLResponse:
    character = character_called(studio, name)
    with studio.installation.store.writing() as db:
        _, person, place, mind = _enter(db, studio, character.name)
    with studio.looking(mind.id, "the workshop talk") as view:
        db = view.db
        lines = latest_messages(db, view.gate, _LINES, place=place.id)[::-1]
        return studio.show(
            "talk",
            character=character,
            view=view,
            lines=lines,
            blank=BLANK,
            hello=first_greeting(db, studio.installation.roster, mind, person),
            taken=pinned_by_choice(db, [line.id for line in lines]),
            lessons=barred_to(db, mind.id),
            owed=next_pending(db, place.id) is not None,
            limits={"message": _MESSAGE_LIMIT, "version": REWRITE_LIMIT, "lesson": LESSON_LIMIT},
        )


@router.post("")
async def say(
    studio: Here, name: Name, text: Typed = "", again: Annotated[bool, Form()] = False
) -> RedirectResponse:
    """Send a message, and wait for its answer.

    With `again`, nothing is said, and what is still owed is answered.
    """
    installation = studio.installation
    character = await asyncio.to_thread(character_called, studio, name)
    origin = await installation.store.write(in_workshop, studio.author, character.name)
    app = App(installation, FrontEnd(place=origin.place, runs_chores=False))
    chat = app.chat(str(studio.author.user), character.name)
    if not again:
        await chat.post(require_text(text, _MESSAGE_LIMIT))
    try:
        reply = await chat.answer()
    except DreamkinError as error:
        return studio.done(_back(character.name), f"{error} Your message is kept.", good=False)
    return studio.done(_back(character.name), " ".join(reply.notices))


@router.post("/replies/{reply}/feedback")
async def judge(
    studio: Here,
    name: Name,
    reply: Id,
    verdict: Annotated[Literal["keep", "reject", "rewrite"], Form()],
    text: Typed = "",
    lesson: Typed = "",
) -> RedirectResponse:
    character = await asyncio.to_thread(character_called, studio, name)
    feedback = await asyncio.to_thread(_judged, studio, character.name, reply, verdict)
    if verdict == "rewrite":
        outcome = await feedback.rewrite(text, lesson)
    else:
        outcome = await (feedback.keep(lesson) if verdict == "keep" else feedback.reject(lesson))
    return studio.done(_back(character.name), outcome.text, buttons=outcome.buttons)


@router.post("/lessons")
def overrule_lesson(
    studio: Here, name: Name, taught: _Ids, occasion: _Ids = "", repeats: _Ids = "", opposes: _Ids = ""
) -> RedirectResponse:
    """Say how the lesson just taught really stands to an earlier one."""
    character, installation = character_called(studio, name), studio.installation
    with installation.store.writing() as db:
        _, person, place, mind = _enter(db, studio, character.name)
    teacher = Teacher(
        installation.memory, installation.models.review, installation.now, person, place, mind, ()
    )
    pressed = {"taught": taught, "occasion": occasion, "repeats": repeats, "opposes": opposes}
    with studio.changing(mind.id, "overruled the judging of a lesson") as view:
        outcome = teacher.overrule(view.db, pressed)
    return studio.done(_back(character.name), outcome.text)


def _judged(studio: Studio, character: str, reply: int, verdict: str) -> ReplyFeedback:
    installation = studio.installation
    with installation.store.writing() as db:
        _, person, place, mind = _enter(db, studio, character)
    with studio.changing(mind.id, f"chose to {verdict} reply {reply}") as view:
        line = view.message(reply)
        if (line.place, line.speaker.character) != (place.id, mind.character):
            raise HTTPException(404)
        occasion = occasion_of(view.db, mind, line)
    model = installation.models.review
    return ReplyFeedback(
        Teacher(installation.memory, model, installation.now, person, place, mind, occasion), line
    )


def _enter(db: Connection, studio: Studio, character: str) -> tuple[Origin, Person, Place, Mind]:
    origin = in_workshop(db, studio.author, character)
    person, place, cast = resolve_origin(db, studio.installation.roster, character, origin, studio.now)
    return origin, person, place, cast[0]


def _back(character: str) -> str:
    return link("/workshop/talk", name=character)
