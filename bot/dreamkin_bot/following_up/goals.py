"""Finds the goal whose day has passed, and has a character ask about it once."""

from datetime import date, timedelta

from dateutil.relativedelta import relativedelta
from sqlalchemy import Connection, delete, insert, select

from dreamkin_bot.following_up.reminders import read_reminders, spell_time, zone_for
from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_bot.safeguards.screen import screen
from dreamkin_memory.access import Gate
from dreamkin_memory.derivation import Role, Source
from dreamkin_memory.memories import ACTIVE
from dreamkin_memory.quoting import quote
from dreamkin_memory.records import Memory, Outcome
from dreamkin_memory.records.memories import Span
from dreamkin_memory.store.tables.care import raised_goals, reminders
from dreamkin_memory.store.tables.memories import memories

_STALE = timedelta(days=30)
_LENGTHS = {
    Span.DAY: relativedelta(days=1),
    Span.WEEK: relativedelta(weeks=1),
    Span.MONTH: relativedelta(months=1),
    Span.YEAR: relativedelta(years=1),
}


def due_goal(db: Connection, gate: Gate, today: date) -> Memory | None:
    """The mind's own, that it has not asked about."""
    unasked = memories.c.id.not_in(select(raised_goals.c.memory_id))
    still_open = (ACTIVE, memories.c.outcome == Outcome.OPEN, memories.c.mind_id == gate.mind.id)
    for goal in gate.memories(
        db, *still_open, memories.c.day < today, unasked, order=[memories.c.day.desc()]
    ):
        if goal.when and today - _STALE <= goal.when.day + _LENGTHS[goal.when.span] <= today:
            return goal
    return None


def mark_raised(db: Connection, goal: Memory) -> None:
    db.execute(delete(raised_goals).filter_by(memory_id=goal.id))
    db.execute(insert(raised_goals).values(memory_id=goal.id))


def following_up(installation: Installation, situation: Situation) -> Briefing:
    """Its share of a prompt. Only in a DM is a goal sure to be the reader's own."""
    calm = not any(screen(line.text).enough for line in situation.latest)
    with installation.store.reading() as db:
        asked = reminders.c.message_id.in_([line.id for line in situation.latest])
        notes = [
            f"Reminder set for {spell_time(each.due_at, zone_for(db, each.asked, installation.zone))}."
            for each in read_reminders(db, asked)
        ]
        today = situation.now.astimezone(situation.zone).date()
        goal = due_goal(db, situation.gate, today) if situation.person and calm else None
    if goal is None:
        return Briefing(notes=notes)
    return Briefing(
        notes=[
            *notes,
            f"This was due {goal.when}: {quote(goal.text)} Ask how it went, unless you have heard.",
        ],
        sources=[Source(goal, Role.RECALLED)],
        remarks=["Followed up a goal that had come due."],
        on_reply=lambda db, reply, text: mark_raised(db, goal),
    )
