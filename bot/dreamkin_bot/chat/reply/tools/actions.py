"""The tools that act: take a note, and give crisis contacts."""

from dataclasses import replace

from pydantic import Field

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.tools.tool import Tool, ToolContext
from dreamkin_bot.prompts import prompt
from dreamkin_bot.safety.crisis import post_referral
from dreamkin_memory import (
    Connection,
    Consent,
    ItemId,
    Memory,
    MemoryKind,
    Message,
    NewMemory,
    NoticeKind,
    Provenance,
    distinctive_words,
    has_notice,
    inner_gate,
    inventions,
    is_remembered,
    lenders,
    recalled_for,
    remember,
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


class GiveCrisisContacts(Tool):
    """Use this whenever someone may be at risk of suicide or self-harm."""

    called = "give_crisis_contacts"

    def run(self, context: ToolContext) -> Briefing:
        def give(db: Connection, reply: ItemId, text: str) -> None:
            place = context.situation.place.id
            if not has_notice(db, place, NoticeKind.REFERRAL):
                post_referral(db, context.safety, place, context.situation.now)

        return Briefing(notes=[prompt("tool_results.contacts_sent"), prompt("reply.at_risk")], on_reply=give)
