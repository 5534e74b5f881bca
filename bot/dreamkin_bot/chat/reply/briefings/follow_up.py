"""Tells a character of the reminder just set, and of a goal that it is time to ask about."""

from sqlalchemy import Connection

from dreamkin_bot.chat.reminders import read_reminders, spell_time, zone_for
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory.base.text import quote
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.store.rows import find_row
from dreamkin_memory.store.tables.operations import reminders
from dreamkin_memory.work.goals import due_goal, mark_raised


def follow_up(db: Connection, installation: Installation, situation: Situation) -> Briefing:
    """Only in a DM is a goal sure to be the reader's own."""
    asked = [line.id for line in situation.latest if find_row(db, reminders, message_id=line.id)]
    notes = [
        f"Reminder set for {spell_time(each.due_at, zone_for(db, each.asked, installation.zone))}."
        for each in (read_reminders(db, reminders.c.message_id.in_(asked)) if asked else ())
    ]
    today = situation.now.astimezone(situation.zone).date()
    goal = due_goal(db, situation.gate, today) if situation.person else None
    if goal is None or any(screen(line.text).enough for line in situation.latest):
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
