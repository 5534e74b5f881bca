"""The log as a mind witnessed it: its scenes, and the lines of each."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import exists, select

from dreamkin_bot.web.rendering import Id, PageNumber, link, result_page
from dreamkin_bot.web.studio.context import Here, MindView, matcher
from dreamkin_memory.gate import NEWEST_FIRST, WANTED_MESSAGES
from dreamkin_memory.log.records import Message
from dreamkin_memory.privacy.publishing.flags import published_of
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.conversations import messages, scenes, traces, witnesses
from dreamkin_memory.store.transactions import batches

router = APIRouter(prefix="/minds/{mind}")
_SCENES = 25
_LINES = 100


@router.get("/conversations")
def browse(
    studio: Here, mind: Id, q: Annotated[str, Query(max_length=500)] = "", page: PageNumber = 1
) -> HTMLResponse:
    with studio.looking(mind, "a search of the log" if q else "the conversations") as view:
        if q.strip():
            matches = matcher(q)
            found = islice((line for line in _backwards(view) if matches(line.text)), page * _SCENES + 1)
            return studio.show(
                "conversations", view=view, q=q, result_page=result_page(list(found), page, _SCENES)
            )
        heard = exists().where(
            messages.c.scene_id == scenes.c.id,
            messages.c.text.is_not(None),
            witnesses.c.message_id == messages.c.id,
            witnesses.c.mind_id == mind,
        )
        query = select(scenes, places.c.name).join(places).where(scenes.c.circle_id == view.circle.id, heard)
        latest = query.order_by(scenes.c.ended_at.desc(), scenes.c.id.desc()).limit(page * _SCENES + 1)
        shown = result_page(view.db.execute(latest).all(), page, _SCENES)
        openings = {
            scene.id: view.gate.messages(view.db, messages.c.scene_id == scene.id, limit=2)
            for scene in shown.items
        }
        public = messages.c.id.in_(published_of(view.db, view.mind))
        published = set(view.db.scalars(select(messages.c.scene_id).where(public)))
        return studio.show(
            "conversations", view=view, q="", result_page=shown, openings=openings, published=published
        )


@router.get("/conversations/{scene}")
def read(studio: Here, mind: Id, scene: Id, page: PageNumber = 1) -> HTMLResponse:
    with studio.looking(mind, f"scene {scene}") as view:
        lines = lines_of(view, scene)
        shown, published = result_page(lines, page, _LINES), published_of(view.db, view.mind)
        traced = (
            select(traces.c.id).filter_by(mind_id=mind).where(traces.c.id.in_([e.id for e in shown.items]))
        )
        return studio.show(
            "conversation",
            view=view,
            lines=lines,
            result_page=shown,
            published={line.id for line in lines} & published,
            traced=set(view.db.scalars(traced)),
        )


@router.get("/messages/{message}")
def find(studio: Here, mind: Id, message: Id) -> RedirectResponse:
    """Leads to the page of its conversation that it is on."""
    with studio.looking(mind, f"message {message}") as view:
        line = view.message(message)
        page = lines_of(view, line.scene).index(line) // _LINES + 1
    return RedirectResponse(f"{link(f'{view.path}/conversations/{line.scene}', page=page)}#line-{message}")


def lines_of(view: MindView, scene: int) -> list[Message]:
    in_order = (messages.c.said_at, messages.c.id)
    if lines := view.gate.messages(view.db, messages.c.scene_id == scene, order=in_order):
        return lines
    raise HTTPException(404)


def _backwards(view: MindView) -> Iterator[Message]:
    """Words are compared here and not in SQL, where each database folds case in its own way."""
    mine = select(witnesses.c.message_id).filter_by(mind_id=view.mind.id)
    heard = view.db.scalars(mine.order_by(witnesses.c.message_id.desc())).all()
    for batch in batches(heard):
        yield from view.gate.messages(view.db, WANTED_MESSAGES, order=NEWEST_FIRST, wanted=batch)
