"""The first page: choose a character and a circle. It shows names and counts, and nobody's words."""

from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import func, select

from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here
from dreamkin_memory.log.circle_names import circle_names
from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.log.minds import Mind, read_minds
from dreamkin_memory.log.people import name_key
from dreamkin_memory.memories.storing import ACTIVE
from dreamkin_memory.store.tables.audience import circles, minds
from dreamkin_memory.store.tables.conversations import scenes
from dreamkin_memory.store.tables.knowledge import memories

router = APIRouter()
_PAGE = 48


@dataclass(frozen=True)
class _Listed:
    mind: Mind
    where: str
    kind: str
    memories: int
    talked_at: datetime | None


@router.get("/")
def choose(studio: Here, q: str = "", page: PageNumber = 1) -> HTMLResponse:
    with studio.installation.store.reading() as db:
        rows = db.execute(select(circles).where(circles.c.kind != CircleKind.BOOKS))
        kinds = {row.id: row.kind for row in rows}
        awake = [mind for mind in read_minds(db, minds.c.version > 0) if mind.circle in kinds]
        names = circle_names(db, (mind.circle for mind in awake))
        held = db.execute(select(memories.c.mind_id, func.count()).where(ACTIVE).group_by(memories.c.mind_id))
        counts = {row[0]: row[1] for row in held}
        last = db.execute(
            select(scenes.c.circle_id, func.max(scenes.c.ended_at)).group_by(scenes.c.circle_id)
        )
        talked = {row[0]: row[1] for row in last}
    found = [
        _Listed(mind, names[mind.circle], kinds[mind.circle], counts.get(mind.id, 0), talked.get(mind.circle))
        for mind in awake
        if all(
            word in name_key(mind.name) + " " + names[mind.circle].casefold() for word in name_key(q).split()
        )
    ]
    found.sort(key=lambda each: -each.talked_at.timestamp() if each.talked_at else 0)
    return studio.show("minds", result_page=result_page(found, page, _PAGE), q=q, any_minds=bool(awake))


@router.get("/minds/{mind}")
def begin(mind: Id) -> RedirectResponse:
    return RedirectResponse(f"/minds/{mind}/memories")
