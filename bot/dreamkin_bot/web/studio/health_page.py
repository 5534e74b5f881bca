"""The installation as a whole: its health, its spending and its audit log."""

import asyncio
from datetime import timedelta

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from dreamkin_bot.commands.admin.audit import describe_action
from dreamkin_bot.commands.admin.health import installation_health
from dreamkin_bot.commands.usage import usage_total
from dreamkin_bot.web.diary.allowance import BUDGET_FILE, TokenBudget
from dreamkin_bot.web.rendering import PageNumber, result_page
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_memory import Connection, circle_names, read_audit, spent_since

router = APIRouter()
_PAGE = 50


@router.get("/health")
async def health(studio: Here) -> HTMLResponse:
    installation, settings = studio.installation, studio.installation.settings
    report = await installation.store.read(
        installation_health, settings, installation.zone, installation.now()
    )
    budget = TokenBudget(installation.home.data / BUDGET_FILE, settings.diary.daily_tokens)
    return studio.show(
        "health",
        report=report,
        visitors=await asyncio.to_thread(budget.spent, studio.now.astimezone(installation.zone).date()),
        settings=settings,
        total=usage_total,
        **await installation.store.read(_spending, studio),
    )


def _spending(db: Connection, studio: Studio) -> dict[str, object]:
    return {
        "today": spent_since(db, studio.installation.models.meter.midnight()),
        "month": spent_since(db, studio.now - timedelta(days=30)),
    }


@router.get("/audit")
def audit_log(studio: Here, page: PageNumber = 1) -> HTMLResponse:
    with studio.installation.store.reading() as db:
        shown = result_page(read_audit(db, page * _PAGE + 1), page, _PAGE)
        names = circle_names(db, (row.circle_id for row in shown.items if row.circle_id))
    return studio.show("audit", result_page=shown, names=names, describe=describe_action)
