"""The installation as a whole: its health, its spending and its audit log."""

import asyncio
from datetime import timedelta

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from sqlalchemy import Connection, select

from dreamkin_bot.commands.router import CommandRouter
from dreamkin_bot.commands.usage import usage_total
from dreamkin_bot.llm.meter import spent
from dreamkin_bot.platforms.events import Invocation
from dreamkin_bot.web.diary.allowance import BUDGET_FILE, TokenBudget
from dreamkin_bot.web.rendering import PageNumber, result_page
from dreamkin_bot.web.studio.context import Here, Studio, in_workshop
from dreamkin_memory.log.circle_names import circle_names
from dreamkin_memory.store.tables.audience import audit
from dreamkin_memory.store.tables.operations import calls

router = APIRouter()
_PAGE = 50


@router.get("/health")
async def health(studio: Here) -> HTMLResponse:
    installation, settings = studio.installation, studio.installation.settings
    origin = await installation.store.write(in_workshop, studio.author, settings.character)
    report = await CommandRouter(installation, {}).run_command(Invocation(origin, "admin health"))
    budget = TokenBudget(installation.home.data / BUDGET_FILE, settings.diary.daily_tokens)
    return studio.show(
        "health",
        report=report.text.splitlines()[1:],
        visitors=await asyncio.to_thread(budget.spent, studio.now.astimezone(installation.zone).date()),
        settings=settings,
        total=usage_total,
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
        shown = result_page(db.execute(latest).all(), page, _PAGE)
        names = circle_names(db, (row.circle_id for row in shown.items if row.circle_id))
    return studio.show("audit", result_page=shown, names=names)
