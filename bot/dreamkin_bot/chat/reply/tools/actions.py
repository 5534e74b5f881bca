"""The tools that act: take a note, set a reminder, and give crisis contacts."""

from dataclasses import replace
from typing import Literal

from pydantic import Field, NaiveDatetime

from dreamkin_bot.chat.reminder_requests import Requested
from dreamkin_bot.chat.reminders import reminder_refusal, set_reminder, spell_schedule, spell_time, zone_for
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.tools.tool import Tool, ToolContext
from dreamkin_bot.prompts import prompt
from dreamkin_bot.safety.crisis import post_referral
from dreamkin_memory import (
    Connection,
    Consent,
    Every,
    ItemId,
    Memory,
    MemoryKind,
    Message,
    NewMemory,
    NoticeKind,
    Provenance,
    Repeat,
    distinctive_words,
    has_notice,
    inner_gate,
    inventions,
    is_remembered,
    lenders,
    recalled_for,
    remember,
    reminders_set_by,
)


class TakeNote(Tool):
    """Keep one important thing that you have just been told."""

    called = "take_note"

    note: str = Field(min_length=1, description="One sentence that names the person")

    def run(self, context: ToolContext) -> Briefing:
        """Check a note against the lines in view.

        The note cites the line that bears it out, and is kept only together with the reply.
        """
        situation = context.situation
        told = [line for line in situation.in_view if line.speaker.person and line.consent is Consent.GIVEN]
        shared = {
            line: distinctive_words(line.text) & distinctive_words(self.note) for line in reversed(told)
        }
        line = max(shared, key=lambda each: len(shared[each]), default=None)
        if line is None or not shared[line] or inventions(self.note, f"{line.speaker.name} {line.text}"):
            return Briefing(notes=[prompt("tool_results.unfounded_note")])
        name = line.speaker.name
        new_memory = NewMemory(MemoryKind.FACT, self.note, [line], Provenance.TOLD, 0.7, 0.6, told_by=name)

        def keep(db: Connection, reply: ItemId, text: str) -> None:
            if not is_remembered(db, situation.gate, self.note):
                _keep(db, situation, reply, new_memory, f"{name} {line.text}")

        return Briefing(notes=[prompt("tool_results.noted")], on_reply=keep)


def _keep(db: Connection, situation: Situation, reply: ItemId, note: NewMemory, borne_out: str) -> None:
    """Store a note as a memory.

    Whatever else in the prompt lent it a word is a source too, and must be the mind's own to keep.
    """
    gate = situation.gate
    recalled = recalled_for(db, reply)
    shown: list[Message | Memory] = [*situation.in_view, *gate.lasting(db, recalled).values()]
    lent = lenders(note.text, borne_out, shown)
    own = inner_gate(gate.mind).lasting(db, [item.id for item in lent])
    if all(item.id in own for item in lent):
        remember(db, gate.mind, replace(note, context=lent))


class SetReminder(Tool):
    """Set one reminder that you were just asked for, unless your notes say that it is set."""

    called = "set_reminder"

    when: NaiveDatetime = Field(description="On their clock, as 2031-05-31T09:00")
    about: str = Field(min_length=1)
    every: Literal["once", "hour", "day", "weekday", "week", "month", "year"] = "once"
    interval: int = Field(1, ge=1, le=99)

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


class GiveCrisisContacts(Tool):
    """Use this whenever someone may be at risk of suicide or self-harm."""

    called = "give_crisis_contacts"

    def run(self, context: ToolContext) -> Briefing:
        def give(db: Connection, reply: ItemId, text: str) -> None:
            place = context.situation.place.id
            if not has_notice(db, place, NoticeKind.REFERRAL):
                post_referral(db, context.safety, place, context.situation.now)

        return Briefing(notes=[prompt("tool_results.contacts_sent"), prompt("reply.at_risk")], on_reply=give)
