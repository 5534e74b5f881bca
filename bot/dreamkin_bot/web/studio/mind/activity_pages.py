"""What each of a mind's dreams did, and what each of its replies was made from."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.memory.dreams import why_doubted
from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_bot.web.studio.mind.explanation import explained, sort_remarks
from dreamkin_memory import (
    CircleId,
    discard_doubts,
    doubts_of,
    dream_at,
    dream_times,
    failed_scenes,
    keep_doubted,
    last_call_failed,
    latest_traces,
    messages_among,
)

router = APIRouter(prefix="/minds/{mind}")
_PAGE = 10
_DOUBTS = 50

_REPLIES_PAGE = 25


@router.get("/dreams")
def journal(studio: Here, mind: Id, page: PageNumber = 1) -> HTMLResponse:
    with studio.looking(mind, "the dreams") as view:
        times = dream_times(view.db, view.gate)
        shown = result_page(range(len(times)), page, _PAGE)
        return studio.show(
            "dreams",
            view=view,
            result_page=shown,
            dreams=[dream_at(view.db, view.gate, times, number) for number in shown.items],
            doubts=[(each, why_doubted(each)) for each in doubts_of(view.db, view.gate)[:_DOUBTS]],
            waiting=failed_scenes(view.db, mind=view.mind.id),
            failing=last_call_failed(view.db, "dream"),
            curated=studio.installation.roster.get(view.mind.name).curated,
        )


@router.post("/dreams")
async def dream_now(studio: Here, mind: Id) -> RedirectResponse:
    def ask() -> CircleId:
        with studio.changing(mind, "asked for a dream") as view:
            return view.circle.id

    return studio.done(f"/minds/{mind}/dreams", await studio.dream_now(await asyncio.to_thread(ask)))


@router.post("/dreams/doubts/{doubt}")
def settle_doubt(studio: Here, mind: Id, doubt: Id, keep: Annotated[bool, Form()]) -> RedirectResponse:
    return studio.done(f"/minds/{mind}/dreams", settle(studio, mind, doubt, keep=keep))


def settle(studio: Studio, mind: int, doubt: int, *, keep: bool) -> str:
    with studio.changing(mind, f"{'kept' if keep else 'erased'} doubt {doubt}") as view:
        found = next((each for each in doubts_of(view.db, view.gate) if each.id == doubt), None)
        if found is None:
            raise HTTPException(404)
        if keep:
            keep_doubted(view.db, found, studio.now)
        else:
            discard_doubts(view.db, [found.id], studio.now)
    return "Kept as a memory." if keep else "Erased."


@router.get("/replies")
def browse(studio: Here, mind: Id, page: PageNumber = 1) -> HTMLResponse:
    with studio.looking(mind, "the replies") as view:
        shown = result_page(latest_traces(view.db, view.mind, page * _REPLIES_PAGE + 1), page, _REPLIES_PAGE)
        figures = dict(shown.items)
        replies = messages_among(view.db, view.gate, figures)[::-1]
        sorted_remarks = {reply.id: sort_remarks(figures[reply.id].remarks) for reply in replies}
        return studio.show(
            "replies", view=view, result_page=shown, replies=replies, figures=figures, remarks=sorted_remarks
        )


@router.get("/replies/{reply}")
def explain(studio: Here, mind: Id, reply: Id) -> HTMLResponse:
    with studio.looking(mind, f"the making of reply {reply}") as view:
        return studio.show("reply", view=view, **explained(studio, view, reply))
