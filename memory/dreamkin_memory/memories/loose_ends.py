"""Chooses the one thing that a friend would bring up: a birthday, what was coming, a promise or a thought."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from dateutil.relativedelta import relativedelta
from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select

from dreamkin_memory.gate import Gate
from dreamkin_memory.language.dates import Span
from dreamkin_memory.log.records import Form, Memory, Outcome
from dreamkin_memory.memories.storing import ACTIVE
from dreamkin_memory.store.tables.conversations import messages, witnesses
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import raised_goals

_STALE = timedelta(days=30)
_BELATED = timedelta(days=14)
_MISSED_DAY_MATTERS = 0.7  # more than an ordinary plan, and less than a weighty one
_AWAY = timedelta(days=3)
_NEW_TALK = timedelta(hours=6)
_BETWEEN = timedelta(hours=3)  # two things that are brought up
_BETWEEN_WONDERINGS = timedelta(days=2)
_LENGTHS = {
    Span.DAY: relativedelta(days=1),
    Span.WEEK: relativedelta(weeks=1),
    Span.MONTH: relativedelta(months=1),
    Span.YEAR: relativedelta(years=1),
}
_CANDIDATES = (
    ACTIVE,
    memories.c.mind_id == bindparam("holder"),
    or_(
        memories.c.form == Form.YEARLY,
        or_(memories.c.outcome == Outcome.OPEN, memories.c.form == Form.WONDERING)
        & memories.c.id.not_in(select(raised_goals.c.memory_id)),
    ),
)
_RAISED = (
    select(raised_goals)
    .join(memories)
    .where(memories.c.mind_id == bindparam("holder"), raised_goals.c.at.is_not(None))
)


class Occasion(StrEnum):
    """Why something is brought up, the most pressing first."""

    YEARLY = "yearly"  # a birthday or an anniversary is today
    PROMISE_DUE = "promise_due"  # the character's own
    PLAN_PASSED = "plan_passed"
    YEARLY_MISSED = "yearly_missed"
    PROMISE = "promise"
    PLAN = "plan"  # with no day, after an absence
    WONDERING = "wondering"


_OVERDUE = (Occasion.PROMISE_DUE, Occasion.PLAN_PASSED, Occasion.YEARLY_MISSED)


@dataclass(frozen=True)
class LooseEnd:
    occasion: Occasion
    memory: Memory
    day: date | None = None  # on which a yearly date last fell


def loose_end(
    db: Connection,
    gate: Gate,
    now: datetime,
    last_talked: datetime | None,
    among: Collection[Occasion] = tuple(Occasion),
) -> LooseEnd | None:
    """Find what the mind has not yet brought up, among its own memories. `now` is on the person's clock."""
    held = gate.memories(db, *_CANDIDATES, holder=gate.mind.id)
    last = (last_talked or now).astimezone(now.tzinfo)
    found = [
        each
        for memory in held
        for each in _occasions(memory, gate.mind.name, now, last)
        if each.occasion in among
    ]
    if not found:
        return None
    raised = {row.memory_id: row.at for row in db.execute(_RAISED, {"holder": gate.mind.id})}
    days = {memory: at.astimezone(now.tzinfo).date() for memory, at in raised.items()}
    fresh = [each for each in found if not each.day or days.get(each.memory.id, date.min) < each.day]
    return _most_pressing(fresh, now - max(raised.values()) if raised else timedelta.max)


def mark_raised(db: Connection, memory: Memory, now: datetime) -> None:
    db.execute(delete(raised_goals).filter_by(memory_id=memory.id))
    db.execute(insert(raised_goals).values(memory_id=memory.id, at=now))


def first_met(db: Connection, gate: Gate) -> datetime | None:
    """When the first line that a mind witnessed was said."""
    heard = select(func.min(messages.c.said_at)).join_from(witnesses, messages)
    found: datetime | None = db.scalar(heard.where(witnesses.c.mind_id == gate.mind.id))
    return found


def _most_pressing(found: Sequence[LooseEnd], since_raised: timedelta) -> LooseEnd | None:
    rests = {Occasion.WONDERING: _BETWEEN_WONDERINGS}
    return max(
        (each for each in found if since_raised >= rests.get(each.occasion, _BETWEEN)),
        key=_urgency,
        default=None,
    )


def _urgency(end: LooseEnd) -> tuple[int, float, int, int]:
    """Among things that are overdue, the one that matters most comes first, whatever its occasion."""
    order = list(Occasion)
    group = Occasion.PROMISE_DUE if end.occasion in _OVERDUE else end.occasion
    matters = _MISSED_DAY_MATTERS if end.occasion is Occasion.YEARLY_MISSED else end.memory.significance
    return -order.index(group), matters, -order.index(end.occasion), end.memory.id


def _occasions(memory: Memory, name: str, now: datetime, last: datetime) -> Iterator[LooseEnd]:
    today, when = now.date(), memory.when
    if memory.form is Form.YEARLY:
        day = _last_fell(when.day, today) if when and when.span is Span.DAY else None
        if day and memory.said_at.astimezone(now.tzinfo).date() < day and today <= day + _BELATED:
            yield LooseEnd(Occasion.YEARLY if day == today else Occasion.YEARLY_MISSED, memory, day)
    elif memory.form is Form.WONDERING:
        if now - last >= _NEW_TALK:
            yield LooseEnd(Occasion.WONDERING, memory)
    elif occasion := _occasion_of_goal(memory, name, now, last):
        yield LooseEnd(occasion, memory)


def _occasion_of_goal(goal: Memory, name: str, now: datetime, last: datetime) -> Occasion | None:
    """A plan is stale a month after its day, but not if there has been no talk in which to ask."""
    today, when, new_talk = now.date(), goal.when, now - last >= _NEW_TALK
    own = goal.exact and (goal.about == name or goal.told_by is None)
    if when is None and own:
        return Occasion.PROMISE if new_talk else None
    if when is None:
        return Occasion.PLAN if now - last >= _AWAY and last - goal.said_at <= _STALE else None
    if own:
        return Occasion.PROMISE_DUE if when.day < today or (when.day == today and new_talk) else None
    passed = min(today, last.date()) - _STALE <= when.day + _LENGTHS[when.span] <= today
    return Occasion.PLAN_PASSED if passed else None


def _last_fell(day: date, today: date) -> date:
    """In a year without it, 29 February falls on the 28th."""
    this_year = day + relativedelta(year=today.year)
    return this_year if this_year <= today else day + relativedelta(year=today.year - 1)
