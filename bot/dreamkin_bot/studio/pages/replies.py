"""A mind's replies, and what each was made from."""

from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from dreamkin_bot.studio.session import Here
from dreamkin_bot.web.pages import Id, PageNumber, leaf
from dreamkin_memory.access import NEWEST_FIRST, WANTED_MESSAGES, open_gate
from dreamkin_memory.store.tables.log import messages, traces
from dreamkin_memory.traces import explain_last_reply

router = APIRouter(prefix="/minds/{mind}/replies")
_PAGE = 25

# A trace's remarks are written by code, and these are how those of each part begin.
_LOOKUP = ("Used ",)
_REVIEW = ("A draft was rejected", "The critic", "No draft passed")


@router.get("")
def browse(studio: Here, mind: Id, page: PageNumber = 1) -> HTMLResponse:
    with studio.looking(mind, "the replies") as sight:
        latest = select(traces).filter_by(mind_id=mind).order_by(traces.c.id.desc()).limit(page * _PAGE + 1)
        shown = leaf(sight.db.execute(latest).all(), page, _PAGE)
        figures = {row.id: row for row in shown.items}
        replies = sight.gate.messages(sight.db, WANTED_MESSAGES, order=NEWEST_FIRST, wanted=list(figures))
        sorted_remarks = {reply.id: _sort(figures[reply.id].remarks) for reply in replies}
        return studio.show(
            "replies", sight=sight, leaf=shown, replies=replies, figures=figures, remarks=sorted_remarks
        )


@router.get("/{reply}")
def explain(studio: Here, mind: Id, reply: Id) -> HTMLResponse:
    """It is read through the gate that the reply was, so it may show what was borrowed from a group."""
    with studio.looking(mind, f"the making of reply {reply}") as sight:
        gate, line = open_gate(sight.db, sight.mind), sight.message(reply)
        why = explain_last_reply(sight.db, gate, line.place, messages.c.id == reply)
        if why is None:
            raise HTTPException(404)
        return studio.show("reply", sight=sight, why=why, remarks=_sort(why.remarks))


def _sort(remarks: tuple[str, ...]) -> dict[str, list[str]]:
    return {
        "lookups": [each for each in remarks if each.startswith(_LOOKUP)],
        "review": [each for each in remarks if each.startswith(_REVIEW)],
        "rest": [each for each in remarks if not each.startswith((*_LOOKUP, *_REVIEW))],
    }
