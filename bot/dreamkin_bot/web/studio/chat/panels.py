"""What opens beside the chat: why a reply was given, its correction, and what the character remembers."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from dreamkin_bot.commands.memory.feedback import REWRITE_LIMIT, ReplyFeedback, occasion_of
from dreamkin_bot.commands.memory.teaching import Teacher
from dreamkin_bot.web.rendering import Id, Typed
from dreamkin_bot.web.studio.chat.talk import PROMPT_HOURS, PROMPTS_KEPT, Talk, Talking
from dreamkin_bot.web.studio.chat.talk_page import is_partial, redrawn
from dreamkin_bot.web.studio.chat.thread import latest_lines, minds_behind
from dreamkin_bot.web.studio.context import Here, MindView, Studio
from dreamkin_bot.web.studio.mind.activity_pages import settle
from dreamkin_bot.web.studio.mind.explanation import explained
from dreamkin_memory import LESSON_LIMIT, ItemId, Mind, Place, filter_memories, get_person

router = APIRouter(prefix="/workshop/talk")
_MEMORIES = 30


async def panel(
    studio: Studio,
    request: Request,
    talk: Talk,
    name: str,
    at: str,
    read: Callable[[MindView], dict[str, object]],
) -> HTMLResponse:
    """Show a panel, or without scripts a page that holds it."""
    _, mind = await talk.where()

    def draw() -> HTMLResponse:
        with studio.looking(mind.id, at, again=True) as view:
            template = "chat/panel" if is_partial(request) else "chat/panel_page"
            return studio.show(template, panel=f"chat/{name}.html", talk=talk, **{"view": view} | read(view))

    return await asyncio.to_thread(draw)


def _of_speaker(view: MindView, reply: int) -> MindView:
    """Turn to the mind that gave a reply, which in a story may be another character's."""
    for each in (replace(view, mind=mind) for mind in minds_behind(view)):
        if (line := each.gate.message(each.db, reply)) and line.speaker.character == each.mind.character:
            return each
    raise HTTPException(404)


@router.get("/replies/{reply}")
async def why(studio: Here, request: Request, talk: Talking, reply: Id) -> HTMLResponse:
    def read(view: MindView) -> dict[str, object]:
        calls, view = talk.calls_for(view.db, ItemId(reply)), _of_speaker(view, reply)
        return {
            **explained(studio, view, reply),
            "view": view,
            "calls": calls,
            "held": (PROMPTS_KEPT, PROMPT_HOURS),
        }

    return await panel(studio, request, talk, "why", f"the making of reply {reply}", read)


@router.get("/replies/{reply}/feedback")
async def offer(studio: Here, request: Request, talk: Talking, reply: Id) -> HTMLResponse:
    place, _ = await talk.where()

    def read(view: MindView) -> dict[str, object]:
        return {
            "line": _of_speaker(view, reply).message(reply),
            "as_take": place.story and [line.id for line in latest_lines(view, place, None)[-1:]] == [reply],
            "limits": {"version": REWRITE_LIMIT, "lesson": LESSON_LIMIT},
        }

    return await panel(studio, request, talk, "correct", f"reply {reply}", read)


@router.post("/replies/{reply}/feedback")
async def judge(
    studio: Here,
    request: Request,
    talk: Talking,
    reply: Id,
    verdict: Annotated[Literal["keep", "reject", "rewrite"], Form()],
    text: Typed = "",
    lesson: Typed = "",
) -> Response:
    feedback = await asyncio.to_thread(_judged, studio, *await talk.where(), reply, verdict)
    if verdict == "rewrite":
        outcome = await feedback.rewrite(text, lesson)
    else:
        outcome = await (feedback.keep(lesson) if verdict == "keep" else feedback.reject(lesson))
    await talk.tell_with_buttons("feedback", outcome)
    return await redrawn(studio, request, talk)


def _judged(studio: Studio, place: Place, mind: Mind, reply: int, verdict: str) -> ReplyFeedback:
    installation = studio.installation
    with studio.changing(mind.id, f"chose to {verdict} reply {reply}") as view:
        spoken = _of_speaker(view, reply)
        line, mind = spoken.message(reply), spoken.mind
        if not (place.circle.person and (place.story or line.place == place.id)):
            raise HTTPException(404)
        person, occasion = get_person(view.db, place.circle.person), occasion_of(view.db, mind, line)
    model = installation.models.review
    return ReplyFeedback(
        Teacher(installation.memory, model, installation.now, person, place, mind, occasion), line
    )


@router.get("/memory")
async def memory(studio: Here, request: Request, talk: Talking) -> HTMLResponse:
    def read(view: MindView) -> dict[str, object]:
        return {
            "memories": filter_memories(view.db, view.gate, "active", None, None, _MEMORIES),
            "curated": studio.installation.roster.get(talk.name).curated,
        }

    return await panel(studio, request, talk, "memory", "the memories", read)


@router.post("/dream")
async def dream(studio: Here, request: Request, talk: Talking) -> Response:
    place, _ = await talk.where()
    talk.tell(await studio.dream_now(place.circle.id))
    return await redrawn(studio, request, talk)


@router.post("/doubts/{doubt}")
async def settle_doubt(
    studio: Here, request: Request, talk: Talking, doubt: Id, keep: Annotated[bool, Form()]
) -> Response:
    _, mind = await talk.where()
    talk.tell(await asyncio.to_thread(settle, studio, mind.id, doubt, keep=keep))
    return await redrawn(studio, request, talk)
