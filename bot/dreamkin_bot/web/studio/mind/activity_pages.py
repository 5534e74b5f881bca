"""What each of a mind's dreams did, and what each of its replies was made from."""

from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here
from dreamkin_memory.dreams.journal import dream_at, dream_times, failed_scenes
from dreamkin_memory.gate import NEWEST_FIRST, WANTED_MESSAGES, open_gate
from dreamkin_memory.memories.traces import explain_last_reply
from dreamkin_memory.store.tables.conversations import messages, traces
from dreamkin_memory.store.tables.knowledge import dreams

router = APIRouter(prefix="/minds/{mind}")
_PAGE = 10

_REPLIES_PAGE = 25

# A trace's remarks are written by code, and these are how those of each part begin.
_LOOKUP = ("Used ",)
_REVIEW = ("A draft was rejected", "The critic", "No draft passed")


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
            waiting=failed_scenes(view.db, dreams.c.mind_id == mind),
            curated=studio.installation.roster.get(view.mind.name).curated,
        )


@router.get("/replies")
def browse(studio: Here, mind: Id, page: PageNumber = 1) -> HTMLResponse:
    with studio.looking(mind, "the replies") as view:
        latest = (
            select(traces)
            .filter_by(mind_id=mind)
            .order_by(traces.c.id.desc())
            .limit(page * _REPLIES_PAGE + 1)
        )
        shown = result_page(view.db.execute(latest).all(), page, _REPLIES_PAGE)
        figures = {row.id: row for row in shown.items}
        replies = view.gate.messages(view.db, WANTED_MESSAGES, order=NEWEST_FIRST, wanted=list(figures))
        sorted_remarks = {reply.id: _sort(figures[reply.id].remarks) for reply in replies}
        return studio.show(
            "replies", view=view, result_page=shown, replies=replies, figures=figures, remarks=sorted_remarks
        )


@router.get("/replies/{reply}")
def explain(studio: Here, mind: Id, reply: Id) -> HTMLResponse:
    """It is read through the gate that the reply was, so it may show what was borrowed from a group."""
    with studio.looking(mind, f"the making of reply {reply}") as view:
        gate, line = open_gate(view.db, view.mind), view.message(reply)
        why = explain_last_reply(view.db, gate, line.place, messages.c.id == reply)
        if why is None:
            raise HTTPException(404)
        return studio.show("reply", view=view, why=why, remarks=_sort(why.remarks))


def _sort(remarks: tuple[str, ...]) -> dict[str, list[str]]:
    return {
        "lookups": [each for each in remarks if each.startswith(_LOOKUP)],
        "review": [each for each in remarks if each.startswith(_REVIEW)],
        "rest": [each for each in remarks if not each.startswith((*_LOOKUP, *_REVIEW))],
    }
