"""The installation as a whole: what is wrong with it, and what it costs."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.admin.health import installation_health, missing_worker
from dreamkin_bot.commands.usage import usage_total
from dreamkin_bot.console import count
from dreamkin_bot.runtime.model_setup import check_model
from dreamkin_bot.web.diary.allowance import BUDGET_FILE, TokenBudget
from dreamkin_bot.web.studio.character_files import reread
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_memory import (
    CallOutcome,
    Connection,
    Spent,
    ended_calls,
    failed_scenes,
    last_call_failed,
    read_health,
    spent_since,
)

router = APIRouter()
_DAYS = 30
_PURPOSES = {
    "reply": "Replies",
    "dream": "Dreams",
    "summary": "Summaries",
    "review": "Checks on messages and replies",
    "describe": "Looking at pictures",
    "transcribe": "Hearing voice notes",
}


@dataclass(frozen=True)
class Day:
    day: date
    spent: list[Spent]

    @property
    def tokens(self) -> int:
        return sum(each.tokens for each in self.spent)

    @property
    def layers(self) -> dict[str, int]:
        layers = dict.fromkeys(("reply", "dream", "other"), 0)
        for each in self.spent:
            layers[each.purpose if each.purpose in layers else "other"] += each.tokens
        return layers


@router.get("/health")
def health(studio: Here) -> HTMLResponse:
    installation, settings = studio.installation, studio.installation.settings
    budget = TokenBudget(installation.home.data / BUDGET_FILE, settings.diary.daily_tokens)
    midnight, one_day = installation.models.meter.midnight(), timedelta(days=1)
    starts = [midnight - one_day * back for back in reversed(range(_DAYS))]
    faults = reread(studio).faults
    with installation.store.reading() as db:
        days = [Day(start.date(), spent_since(db, start, until=start + one_day)) for start in starts]
        return studio.show(
            "health",
            faults=faults,
            troubles=_troubles(db, studio, days[-1]),
            report=installation_health(db, settings, studio.zone, studio.now),
            visitors=budget.spent(midnight.date()),
            settings=settings,
            total=usage_total,
            purposes=_PURPOSES,
            days=days,
            month=spent_since(db, starts[0]),
        )


@router.post("/health/test")
async def test_model(studio: Here) -> RedirectResponse:
    return studio.report("/health", await check_model(studio.installation.settings.model))


def _troubles(db: Connection, studio: Studio, today: Day) -> list[str]:
    failed = Counter[str]()
    for purpose, outcome, calls, *_ in ended_calls(db, studio.now - timedelta(days=1)):
        failed[purpose] += calls if outcome == CallOutcome.FAILED else 0
    troubles = [
        f"{_PURPOSES.get(purpose, purpose)}: the model failed "
        f"{'once' if calls == 1 else count(calls, 'time')} in the last day"
        + (", and has not answered since." if last_call_failed(db, purpose) else ", but has answered since.")
        for purpose, calls in (+failed).items()
    ]
    work, cap = read_health(db, None), studio.installation.settings.spending.daily_tokens
    if scenes := {each.scene for each in failed_scenes(db)}:
        troubles.append(f"{count(len(scenes), 'conversation')} could not be dreamt, and will be tried again.")
    if work.given_up:
        troubles.append(f"{count(work.given_up, 'message')} could not be delivered.")
    if cap and today.tokens >= 0.9 * cap:
        troubles.append("Today's allowance of tokens is nearly or wholly used up.")
    return [*missing_worker(db, studio.now), *troubles]
