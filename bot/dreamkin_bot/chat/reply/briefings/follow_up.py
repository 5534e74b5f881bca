"""Tells a character of the reminder just asked for, and of the one thing that it is time to bring up."""

from datetime import timedelta, tzinfo

from dreamkin_bot.chat.reminder_requests import mentions_reminding, requested_matter
from dreamkin_bot.chat.reminders import spell_schedule, zone_for
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.prompts import prompt
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import (
    Connection,
    LooseEnd,
    Occasion,
    Role,
    Source,
    clip,
    first_met,
    loose_end,
    mark_raised,
    reminders_set_by,
)

_WORTH_WRITING_FIRST = {Occasion.YEARLY, Occasion.PROMISE_DUE, Occasion.PLAN_PASSED, Occasion.WONDERING}
_LULL = timedelta(days=2)  # before a character writes first with no more than a thought
_QUOTED = 40  # tokens of a request for a reminder
_REMARKS = {
    Occasion.YEARLY: N_("Remembered a birthday or an anniversary."),
    Occasion.YEARLY_MISSED: N_("Remembered a birthday or an anniversary."),
    Occasion.PROMISE_DUE: N_("Came back to a promise of its own."),
    Occasion.PROMISE: N_("Came back to a promise of its own."),
    Occasion.PLAN_PASSED: N_("Followed up a goal that had come due."),
    Occasion.PLAN: N_("Asked after a plan."),
    Occasion.WONDERING: N_("Had something in mind that it wondered in a dream."),
}


def follow_up(db: Connection, situation: Situation, default_zone: tzinfo) -> Briefing:
    """Note a reminder that was just asked for, and a loose end.

    Only in a DM is a loose end sure to be the reader's own, and none is raised with someone in crisis.
    """
    notes = [] if situation.unprompted else _reminders(db, situation, default_zone)
    if not situation.person or any(screen(line.text).enough for line in situation.latest):
        return Briefing(notes=notes)
    end = loose_end_of(db, situation)
    if end is None:
        return Briefing(notes=[*notes, *_years_known(db, situation)])
    memory = end.memory
    return Briefing(
        notes=[*notes, prompt(f"loose_ends.{end.occasion}", text=memory.text, when=end.day or memory.when)],
        sources=[Source(memory, Role.ANSWERED if situation.unprompted else Role.RECALLED)],
        remarks=[
            *([_("A check-in, since /checkins is on.")] if situation.unprompted else []),
            _(_REMARKS[end.occasion]),
        ],
        on_reply=lambda db, reply, text: mark_raised(db, memory, situation.now),
    )


def loose_end_of(db: Connection, situation: Situation) -> LooseEnd | None:
    now, last = situation.now.astimezone(situation.zone), situation.last_spoken
    among = set(_WORTH_WRITING_FIRST if situation.unprompted else Occasion)
    if not situation.budget.musing_count or (situation.unprompted and last and now - last < _LULL):
        among.remove(Occasion.WONDERING)
    return loose_end(db, situation.gate, now, last, among)


def _reminders(db: Connection, situation: Situation, default_zone: tzinfo) -> list[str]:
    """Say of each request whether it is set, since a burst of lines may hold several."""
    notes = []
    for line in situation.latest:
        held = reminders_set_by(db, [line.id])
        for each in held:
            when = spell_schedule(each.due_at, each.repeat, zone_for(db, line, default_zone))
            notes.append(
                prompt("reply.reminder_set", when=when, about=clip(requested_matter(line.text), _QUOTED))
            )
        if not held and mentions_reminding(line.text):
            notes.append(situation.word("reply.reminder_not_set", text=clip(line.text, _QUOTED)))
    return notes


def _years_known(db: Connection, situation: Situation) -> list[str]:
    """Note an anniversary of the day on which they first talked, as that day's talk begins."""
    zone, last = situation.zone, situation.last_spoken
    today = situation.now.astimezone(zone).date()
    if last is None or last.astimezone(zone).date() == today or not (met := first_met(db, situation.gate)):
        return []
    day = met.astimezone(zone).date()
    same_day = (day.month, day.day) == (today.month, today.day) and day < today
    return [prompt("loose_ends.years_known", years=today.year - day.year)] if same_day else []
