"""The tools that act: take a note, set a reminder, and give crisis contacts."""

from dataclasses import replace

from pydantic import Field, NaiveDatetime
from sqlalchemy import Connection

from dreamkin_bot.chat.reminders import read_reminders, reminder_refusal, set_reminder, spell_time, zone_for
from dreamkin_bot.chat.reply.briefings.conduct import AT_RISK
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.tools.tool import Tool
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.crisis import just_referred, refer
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.grounding import inventions, lenders
from dreamkin_memory.language.words import distinctive_words
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.records import Consent, Memory, MemoryKind, Message, Provenance
from dreamkin_memory.memories.storing import ACTIVE, NewMemory, remember
from dreamkin_memory.store.rows import find_rows
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import reminders
from dreamkin_memory.work.outbox import post_notice


class TakeNote(Tool):
    """Keep one important thing that you have just been told."""

    called = "take_note"

    note: str = Field(min_length=1, description="One sentence that names the person")

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        """The note cites the line that bears it out, and is kept only together with the reply."""
        told = [line for line in situation.in_view if line.speaker.person and line.consent is Consent.GIVEN]
        shared = {
            line: distinctive_words(line.text) & distinctive_words(self.note) for line in reversed(told)
        }
        line = max(shared, key=lambda each: len(shared[each]), default=None)
        if line is None or not shared[line] or inventions(self.note, f"{line.speaker.name} {line.text}"):
            return Briefing(notes=["Error: no message here bears that out. Note only what was said."])
        name = line.speaker.name
        new_memory = NewMemory(MemoryKind.FACT, self.note, [line], Provenance.TOLD, 0.7, 0.6, told_by=name)

        def keep(db: Connection, reply: ItemId, text: str) -> None:
            if not situation.gate.memories(db, ACTIVE, memories.c.text == self.note, limit=1):
                _keep(db, situation, reply, new_memory, f"{name} {line.text}")

        return Briefing(notes=["Noted."], on_reply=keep)


def _keep(db: Connection, situation: Situation, reply: ItemId, note: NewMemory, borne_out: str) -> None:
    """Whatever else in the prompt lent it a word is a source too, and must be the mind's own to keep."""
    gate = situation.gate
    recalled = [link.source_id for link in find_rows(db, derivations, derived_id=reply, role=Role.RECALLED)]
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

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        line, mind = situation.latest[-1], situation.gate.mind
        with installation.store.reading() as db:
            zone, refusal = zone_for(db, line, installation.zone), reminder_refusal(db, line)
            plain = read_reminders(db, reminders.c.message_id == line.id, reminders.c.about.is_(None))
        due = self.when.replace(tzinfo=zone)
        if plain:
            return Briefing(notes=[f"It is already set, for {spell_time(plain[0].due_at, zone)}."])
        if refusal or line.speaker.person is None:
            return Briefing(notes=[f"Not set. Tell them: {refusal or 'only people can have reminders.'}"])
        if due <= situation.now or due.year > situation.now.year + 10:
            return Briefing(notes=["Error: give a time that is still to come, within ten years."])

        def keep(db: Connection, reply: ItemId, text: str) -> None:
            set_reminder(db, mind, line, due, self.about, installation.zone)

        return Briefing(notes=[f"Set for {spell_time(due, zone)}."], on_reply=keep)


class GiveCrisisContacts(Tool):
    """Use this whenever someone may be at risk of suicide or self-harm."""

    called = "give_crisis_contacts"

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        def give(db: Connection, reply: ItemId, text: str) -> None:
            place = situation.place.id
            if not just_referred(db, place):
                post_notice(db, place, refer(db, installation.settings.safety, installation.clock()))

        return Briefing(notes=["Crisis contacts will be sent with your message.", AT_RISK], on_reply=give)
