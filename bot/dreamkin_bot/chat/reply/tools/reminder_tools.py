"""The tools with which a character sets, lists and cancels a person's reminders."""

from typing import Literal

from pydantic import Field, NaiveDatetime

from dreamkin_bot.chat.reminder_requests import Requested
from dreamkin_bot.chat.reminders import (
    reminder_refusal,
    set_reminder,
    spell_schedule,
    spell_time,
    subject_of,
    zone_for,
)
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.tools.tool import Tool, ToolContext
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    Connection,
    Every,
    ItemId,
    Reminder,
    Repeat,
    Role,
    Source,
    borrowed_from,
    cancel_reminder,
    circles_here,
    count_reminders,
    post_notice,
    reminders_of,
    reminders_set_by,
)


def reminders_in_view(db: Connection, situation: Situation) -> list[Reminder]:
    """Read the reminders that whoever is being answered has asked this character for, here."""
    person, gate = situation.latest[-1].speaker.person, situation.gate
    if person is None or not count_reminders(db, person):  # which spares most replies the rest
        return []
    held = reminders_of(db, person, circles_here(db, situation.place.circle))
    return [
        each
        for each in held
        if each.mind.character == gate.mind.character and gate.message(db, each.asked.id)
    ]


class SetReminder(Tool):
    """Set a reminder just asked for, unless your notes say it is set. Call it for each day or time."""

    called = "set_reminder"

    when: NaiveDatetime = Field(description="On their clock, as 2031-05-31T09:00")
    about: str = Field(min_length=1, description="In their language")
    every: Literal["once", "hour", "day", "weekday", "week", "month", "year"] = Field(
        "once", description="Repeats never end, so for a few days set each once"
    )
    interval: int = Field(1, ge=1, le=99, description="2 for every other")

    def run(self, context: ToolContext) -> Briefing:
        situation = context.situation
        line, mind = situation.latest[-1], situation.gate.mind
        with context.memory.store.reading() as db:
            zone, refusal = zone_for(db, line, context.default_zone), reminder_refusal(db, line)
            plain = [each for each in reminders_set_by(db, [line.id]) if each.about is None]
        due = self.when.replace(tzinfo=zone)
        repeat = None if self.every == "once" else Repeat(Every(self.every), self.interval)
        if plain:
            return Briefing(
                notes=[prompt("tool_results.reminder_already_set", when=spell_time(plain[0].due_at, zone))]
            )
        if refusal or line.speaker.person is None:
            return Briefing(notes=[prompt("tool_results.reminder_refused", reason=refusal)])
        if due <= situation.now or due.year > situation.now.year + 10:
            return Briefing(notes=[prompt("tool_results.bad_time")])
        if repeat:  # so that one for weekdays does not start on a Saturday
            due = repeat.next_after(due, situation.now)

        def keep(db: Connection, reply: ItemId, text: str) -> None:
            set_reminder(db, mind, line, Requested(due, repeat), self.about, context.default_zone)

        return Briefing(
            notes=[prompt("tool_results.reminder_set", when=spell_schedule(due, repeat, zone))], on_reply=keep
        )


class ListReminders(Tool):
    """List their reminders, with the number of each."""

    called = "list_reminders"

    def run(self, context: ToolContext) -> Briefing:
        notes, sources = [], list[Source]()
        with context.memory.store.reading() as db:
            for number, each in enumerate(reminders_in_view(db, context.situation), start=1):
                when = _schedule_of(db, each, context)
                notes.append(
                    prompt("tool_results.reminder", number=number, when=when, about=subject_of(each))
                )
                sources += [Source(each.asked, Role.RECALLED), *borrowed_from(db, each)]
        return Briefing(notes=notes or [prompt("tool_results.nothing")], sources=sources)


class CancelReminder(Tool):
    """Cancel a reminder, if they ask. To move one, also set another."""

    called = "cancel_reminder"

    number: int = Field(ge=1, description="From list_reminders")

    def run(self, context: ToolContext) -> Briefing:
        """Code confirms which one went, so that a wrong choice shows."""
        with context.memory.store.reading() as db:
            held = reminders_in_view(db, context.situation)
            if self.number > len(held):
                return Briefing(notes=[prompt("tool_results.no_such_reminder")])
            reminder = held[self.number - 1]
            when = _schedule_of(db, reminder, context)

        def cancel(db: Connection, reply: ItemId, text: str) -> None:
            if cancel_reminder(db, reminder):
                post_notice(
                    db, context.situation.place.id, _("Cancelled the reminder for {when}.", when=when)
                )

        return Briefing(notes=[prompt("tool_results.reminder_cancelled", when=when)], on_reply=cancel)


def _schedule_of(db: Connection, reminder: Reminder, context: ToolContext) -> str:
    return spell_schedule(
        reminder.due_at, reminder.repeat, zone_for(db, reminder.asked, context.default_zone)
    )
