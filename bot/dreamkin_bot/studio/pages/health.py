"""The installation as a whole: its health, its spending and its audit log."""

import asyncio
from datetime import timedelta

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from sqlalchemy import Connection, select

from dreamkin_bot.commands.desk import Desk
from dreamkin_bot.commands.usage import total
from dreamkin_bot.diary.allowance import PURSE, Purse
from dreamkin_bot.models.spending import spent
from dreamkin_bot.platforms import Invocation
from dreamkin_bot.studio.author import in_workshop
from dreamkin_bot.studio.naming import circle_names
from dreamkin_bot.studio.session import Here, Studio
from dreamkin_bot.web.pages import PageNumber, leaf
from dreamkin_memory.store.tables.audience import audit
from dreamkin_memory.store.tables.spending import calls

router = APIRouter()
_PAGE = 50


@router.get("/health")
async def health(studio: Here) -> HTMLResponse:
    installation, settings = studio.installation, studio.installation.settings
    origin = await installation.store.write(in_workshop, studio.author, settings.character)
    report = await Desk(installation, {}).obey(Invocation(origin, "admin health"))
    purse = Purse(installation.home.data / PURSE, settings.diary.daily_tokens)
    return studio.show(
        "health",
        report=report.text.splitlines()[1:],
        visitors=await asyncio.to_thread(purse.spent, studio.now.astimezone(installation.zone).date()),
        settings=settings,
        total=total,
        **await installation.store.read(_spending, studio),
    )


def _spending(db: Connection, studio: Studio) -> dict[str, object]:
    return {
        "today": spent(db, studio.installation.meter.today()),
        "month": spent(db, calls.c.at >= studio.now - timedelta(days=30)),
    }


@router.get("/audit")
def audit_log(studio: Here, page: PageNumber = 1) -> HTMLResponse:
    with studio.installation.store.reading() as db:
        latest = select(audit).order_by(audit.c.id.desc()).limit(page * _PAGE + 1)
        shown = leaf(db.execute(latest).all(), page, _PAGE)
        names = circle_names(db, (row.circle_id for row in shown.items if row.circle_id))
    return studio.show("audit", leaf=shown, names=names)
