"""Finds the goal whose day has passed, and notes that it has been asked about."""

from datetime import date, timedelta

from dateutil.relativedelta import relativedelta
from sqlalchemy import Connection, bindparam, delete, insert, select

from dreamkin_memory.gate import Gate
from dreamkin_memory.log.records import Memory, Outcome, Span
from dreamkin_memory.memories.storing import ACTIVE
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import raised_goals

_STALE = timedelta(days=30)
_LENGTHS = {
    Span.DAY: relativedelta(days=1),
    Span.WEEK: relativedelta(weeks=1),
    Span.MONTH: relativedelta(months=1),
    Span.YEAR: relativedelta(years=1),
}
_DUE = (
    ACTIVE,
    memories.c.outcome == Outcome.OPEN,
    memories.c.mind_id == bindparam("holder"),
    memories.c.day < bindparam("today"),
    memories.c.id.not_in(select(raised_goals.c.memory_id)),
)
_LATEST = (memories.c.day.desc(), memories.c.id)


def due_goal(db: Connection, gate: Gate, today: date) -> Memory | None:
    """The mind's own, that it has not asked about."""
    for goal in gate.memories(db, *_DUE, order=_LATEST, holder=gate.mind.id, today=today):
        if goal.when and today - _STALE <= goal.when.day + _LENGTHS[goal.when.span] <= today:
            return goal
    return None


def mark_raised(db: Connection, goal: Memory) -> None:
    db.execute(delete(raised_goals).filter_by(memory_id=goal.id))
    db.execute(insert(raised_goals).values(memory_id=goal.id))
