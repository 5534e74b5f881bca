"""Stores reminders, and finds the goals whose day has passed.

A reminder is tied to the message that asked for it, and is erased with that.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select

from dreamkin_memory.base.types import CircleId, ItemId, PersonId
from dreamkin_memory.gate import Gate, inner_gate
from dreamkin_memory.language.dates import Span
from dreamkin_memory.log.minds import Mind, get_mind
from dreamkin_memory.log.records import Memory, Message, Outcome
from dreamkin_memory.memories.storing import ACTIVE
from dreamkin_memory.store.rows import add_rows, change_rows, find_row
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import raised_goals, reminders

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


@dataclass(frozen=True)
class Reminder:
    asked: Message
    due_at: datetime
    mind: Mind
    about: str | None  # none if the message itself says


def cancel_reminder(db: Connection, reminder: Reminder) -> bool:
    """Whether it was still there."""
    gone = db.execute(delete(reminders).filter_by(message_id=reminder.asked.id, due_at=reminder.due_at))
    return bool(gone.rowcount)


def add_reminder(db: Connection, reminder: Reminder) -> bool:
    """Store a reminder, and return whether it was new."""
    key = {"message_id": reminder.asked.id, "due_at": reminder.due_at}
    if find_row(db, reminders, **key):
        return False
    add_rows(db, reminders, key | {"mind_id": reminder.mind.id, "about": reminder.about})
    return True


def clear_reminder_words(db: Connection, reminder: Reminder) -> None:
    change_rows(db, reminders, {"message_id": reminder.asked.id, "due_at": reminder.due_at}, about=None)


def count_reminders(db: Connection, person: PersonId | None) -> int:
    held = select(func.count()).select_from(reminders.join(messages))
    return db.execute(held.where(messages.c.person_id == person)).scalar_one()


def reminders_set_by(db: Connection, lines: Iterable[ItemId]) -> list[Reminder]:
    asking = [line for line in lines if find_row(db, reminders, message_id=line)]  # most set none
    return _read_reminders(db, reminders.c.message_id.in_(asking)) if asking else []


def reminders_of(db: Connection, person: PersonId, circles: Collection[CircleId]) -> list[Reminder]:
    return _read_reminders(db, messages.c.person_id == person, messages.c.circle_id.in_(circles))


def due_reminders(db: Connection, now: datetime) -> list[Reminder]:
    return _read_reminders(db, reminders.c.due_at <= now)


def _read_reminders(db: Connection, *conditions: ColumnElement[bool]) -> list[Reminder]:
    rows = db.execute(select(reminders).join(messages).where(*conditions).order_by(reminders.c.due_at)).all()
    return [
        Reminder(line, row.due_at, mind, row.about)
        for row in rows
        for mind in [get_mind(db, row.mind_id)]
        if (line := inner_gate(mind).message(db, row.message_id))
    ]
