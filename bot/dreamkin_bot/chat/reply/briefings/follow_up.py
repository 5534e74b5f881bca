"""Tells a character of the reminder just set, and of a goal that it is time to ask about."""

from datetime import tzinfo

from dreamkin_bot.chat.reminders import spell_time, zone_for
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.prompts import prompt
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import Connection, Role, Source, due_goal, mark_raised, reminders_set_by


def follow_up(db: Connection, situation: Situation, default_zone: tzinfo) -> Briefing:
    """Note a reminder that was just set, and a goal to ask about.

    Only in a DM is a goal sure to be the reader's own.
    """
    notes = [
        prompt("reply.reminder_set", when=spell_time(each.due_at, zone_for(db, each.asked, default_zone)))
        for each in reminders_set_by(db, (line.id for line in situation.latest))
    ]
    today = situation.now.astimezone(situation.zone).date()
    goal = due_goal(db, situation.gate, today) if situation.person else None
    if goal is None or any(screen(line.text).enough for line in situation.latest):
        return Briefing(notes=notes)
    return Briefing(
        notes=[
            *notes,
            prompt("reply.follow_up", when=goal.when, text=goal.text),
        ],
        sources=[Source(goal, Role.RECALLED)],
        remarks=[_("Followed up a goal that had come due.")],
        on_reply=lambda db, reply, text: mark_raised(db, goal),
    )
