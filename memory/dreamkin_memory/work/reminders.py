"""Stores reminders.

A reminder is tied to the message that asked for it, and is erased with that.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select

from dreamkin_memory.base.types import CircleId, ItemId, PersonId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.grounding import draws_on
from dreamkin_memory.language.repeats import Every, Repeat
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.minds import Mind, get_mind
from dreamkin_memory.log.records import Message
from dreamkin_memory.store.rows import add_rows, change_rows, find_row
from dreamkin_memory.store.tables.conversations import derivations, items, messages
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import reminders
from dreamkin_memory.store.transactions import batches

_COUNT = (
    select(func.count())
    .select_from(reminders.join(messages))
    .where(messages.c.person_id == bindparam("person"))
)
_ANSWER, _SHOWN, _LINE = derivations.alias(), derivations.alias(), messages.alias()
# Each reminder that a model worded, with each message or memory in the prompt of the reply that set it.
_WORDED_BESIDE = (
    select(
        *reminders.c["message_id", "due_at", "about"],
        *items.c["id", "revision"],
        messages.c.text.label("asked"),
        func.coalesce(_LINE.c.text, memories.c.text).label("shown"),
    )
    .join_from(reminders, messages)
    .join(_ANSWER, (_ANSWER.c.source_id == messages.c.id) & (_ANSWER.c.role == Role.ANSWERED))
    .join(_SHOWN, _SHOWN.c.derived_id == _ANSWER.c.derived_id)
    .join(items, items.c.id == _SHOWN.c.source_id)
    .outerjoin(_LINE, _LINE.c.id == _SHOWN.c.source_id)
    .outerjoin(memories, memories.c.id == _SHOWN.c.source_id)
    .where(reminders.c.about.is_not(None))
)


@dataclass(frozen=True)
class Reminder:
    asked: Message
    due_at: datetime
    mind: Mind
    about: str | None  # none if the message itself says
    repeat: Repeat | None = None
    first_at: datetime | None = None  # from which its repeats are counted, if not `due_at`


@dataclass(frozen=True)
class _Lender:
    id: ItemId
    revision: int


def cancel_reminder(db: Connection, reminder: Reminder) -> bool:
    """Delete a reminder, and return whether it was still there."""
    gone = db.execute(delete(reminders).filter_by(message_id=reminder.asked.id, due_at=reminder.due_at))
    return bool(gone.rowcount)


def add_reminder(db: Connection, reminder: Reminder) -> bool:
    """Store a reminder, and return whether it was new."""
    key = {"message_id": reminder.asked.id, "due_at": reminder.due_at}
    if find_row(db, reminders, **key):
        return False
    row: dict[str, object] = {"mind_id": reminder.mind.id, "about": reminder.about}
    if repeat := reminder.repeat:
        first_at = reminder.first_at or reminder.due_at
        row |= {"every": repeat.every, "every_count": repeat.count, "first_at": first_at}
    add_rows(db, reminders, key | row)
    return True


def clear_reminder_words(db: Connection, reminder: Reminder) -> None:
    change_rows(db, reminders, {"message_id": reminder.asked.id, "due_at": reminder.due_at}, about=None)


def clear_borrowed_words(db: Connection, left: Mapping[ItemId, str]) -> None:
    """Drop a model's wording of each reminder that took a word which one of these items is about to lose.

    Each item comes with the text that will be left of it.
    """
    for batch in batches(left):
        for row in db.execute(_WORDED_BESIDE.where(_SHOWN.c.source_id.in_(batch))).all():
            if draws_on(row.about, row.shown or "", besides=f"{row.asked or ''} {left[row.id]}"):
                change_rows(db, reminders, {"message_id": row.message_id, "due_at": row.due_at}, about=None)


def borrowed_from(db: Connection, reminder: Reminder) -> list[Source]:
    """Find what lent words to a model's wording of a reminder. A line that repeats them must name these."""
    rows = db.execute(_WORDED_BESIDE.where(reminders.c.message_id == reminder.asked.id))
    lent = [row for row in rows if draws_on(reminder.about or "", row.shown or "", besides=row.asked or "")]
    return [Source(_Lender(row.id, row.revision), Role.RECALLED) for row in lent]


def count_reminders(db: Connection, person: PersonId | None) -> int:
    return db.execute(_COUNT, {"person": person}).scalar_one()


def reminders_set_by(db: Connection, lines: Iterable[ItemId]) -> list[Reminder]:
    asking = [line for line in lines if find_row(db, reminders, message_id=line)]  # most set none
    return _read_reminders(db, reminders.c.message_id.in_(asking)) if asking else []


def reminders_of(
    db: Connection, person: PersonId, circles: Collection[CircleId] | None = None
) -> list[Reminder]:
    """Read a person's reminders, soonest first: those asked for in some circles, or else all."""
    within = [] if circles is None else [messages.c.circle_id.in_(circles)]
    return _read_reminders(db, messages.c.person_id == person, *within)


def due_reminders(db: Connection, now: datetime) -> list[Reminder]:
    return _read_reminders(db, reminders.c.due_at <= now)


def _read_reminders(db: Connection, *conditions: ColumnElement[bool]) -> list[Reminder]:
    rows = db.execute(select(reminders).join(messages).where(*conditions).order_by(reminders.c.due_at)).all()
    return [
        Reminder(line, row.due_at, mind, row.about, repeat, row.first_at)
        for row in rows
        for repeat in [Repeat(Every(row.every), row.every_count) if row.every else None]
        for mind in [get_mind(db, row.mind_id)]
        if (line := inner_gate(mind).message(db, row.message_id))
    ]
