"""The tool by which a character keeps something in mind at once, without waiting for a dream."""

from dataclasses import replace

from pydantic import Field
from sqlalchemy import Connection

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_bot.reply.tools.tool import Tool
from dreamkin_memory.access import inner_gate
from dreamkin_memory.derivation import Role
from dreamkin_memory.grounding import inventions, lenders
from dreamkin_memory.ids import ItemId
from dreamkin_memory.memories import ACTIVE, Impression, remember
from dreamkin_memory.records import Consent, Memory, MemoryKind, Message, Provenance
from dreamkin_memory.store.rows import find_rows
from dreamkin_memory.store.tables.items import derivations
from dreamkin_memory.store.tables.memories import memories
from dreamkin_memory.words import distinctive_words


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
        impression = Impression(MemoryKind.FACT, self.note, [line], Provenance.TOLD, 0.7, 0.6, told_by=name)

        def keep(db: Connection, reply: ItemId, text: str) -> None:
            if not situation.gate.memories(db, ACTIVE, memories.c.text == self.note, limit=1):
                _keep(db, situation, reply, impression, f"{name} {line.text}")

        return Briefing(notes=["Noted."], on_reply=keep)


def _keep(db: Connection, situation: Situation, reply: ItemId, note: Impression, borne_out: str) -> None:
    """Whatever else in the prompt lent it a word is a source too, and must be the mind's own to keep."""
    gate = situation.gate
    recalled = [link.source_id for link in find_rows(db, derivations, derived_id=reply, role=Role.RECALLED)]
    shown: list[Message | Memory] = [*situation.in_view, *gate.lasting(db, recalled).values()]
    lent = lenders(note.text, borne_out, shown)
    own = inner_gate(gate.mind).lasting(db, [item.id for item in lent])
    if all(item.id in own for item in lent):
        remember(db, gate.mind, replace(note, context=lent))
