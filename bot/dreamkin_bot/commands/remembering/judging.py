"""What a verdict on a reply does, whether it is given by `/feedback` or in the studio's workshop."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from dreamkin_bot.commands.command import RefusalError
from dreamkin_bot.commands.remembering.finding import require_text
from dreamkin_bot.console import count
from dreamkin_bot.erasing import drop_vectors
from dreamkin_bot.installation import Installation
from dreamkin_memory.access import LASTING, inner_gate
from dreamkin_memory.choosing import keep_exchange, take_down
from dreamkin_memory.erasure import erase, revise_message
from dreamkin_memory.forgetting import answered_by
from dreamkin_memory.memories import CURRENT
from dreamkin_memory.minds import Mind
from dreamkin_memory.people import Person
from dreamkin_memory.places import Place
from dreamkin_memory.records import Consent, MemoryKind, Message
from dreamkin_memory.records.memories import STANDING_AFTER
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.memories import memories
from dreamkin_memory.teaching import LESSON_LIMIT, MOST_RULES, teach

REWRITE_LIMIT = 4000  # characters


@dataclass(frozen=True)
class Judging:
    """A person before a reply that they may judge. Each verdict blocks, and says what it did."""

    installation: Installation
    person: Person
    place: Place
    mind: Mind
    reply: Message
    asked: list[Message]

    @classmethod
    def of(
        cls,
        db: Connection,
        installation: Installation,
        person: Person,
        place: Place,
        mind: Mind,
        reply: Message,
    ) -> Self:
        asked = inner_gate(mind).messages(db, messages.c.id.in_(answered_by(db, reply.id)), LASTING)
        return cls(installation, person, place, mind, reply, asked)

    def keep(self, lesson: str = "") -> str:
        if self.reply.consent is not Consent.GIVEN:
            raise RefusalError("That reply was to someone who has not agreed to be remembered.")
        taught = self.teach(lesson) if lesson else ""
        with self.installation.store.writing() as db:
            keep_exchange(db, self.mind, self.asked, self.reply)
        return f"{self.mind.name} will remember that answer as a good one. {taught}".strip()

    def reject(self, lesson: str = "") -> str:
        taught = self.teach(lesson) if lesson else ""
        with self.installation.store.writing() as db:
            erased = erase(db, [self.reply.id], self.installation.clock())
        drop_vectors(self.installation, erased.minds)
        return f"That reply is forgotten. {taught}".strip()

    def rewrite(self, text: str, lesson: str = "") -> str:
        text = require_text(text, REWRITE_LIMIT)
        taught = self.teach(lesson) if lesson else ""
        with self.installation.store.writing() as db:
            erased = revise_message(db, self.reply.id, text, self.installation.clock())
        drop_vectors(self.installation, erased.minds)
        return f"{self.mind.name} now remembers having said that. {taught}".strip()

    def teach(self, text: str) -> str:
        from dreamkin_memory.recall.likeness import similar_memories  # it brings in Qdrant, which is slow

        installation, mind, text = self.installation, self.mind, require_text(text, LESSON_LIMIT)
        near = similar_memories(installation.index, inner_gate(mind), text, limit=20)
        with installation.store.writing() as db:
            said = take_down(db, self.place, self.person, [mind], text, installation.clock())
            lesson = teach(db, mind, said, self.asked, {memory.id: cosine for memory, cosine in near})
            taught = inner_gate(mind).memories(db, CURRENT, memories.c.kind == MemoryKind.LESSON)
            if sum(each.standing for each in taught) > MOST_RULES:
                raise RefusalError(
                    f"{mind.name} has {MOST_RULES} standing rules already. Remove one with /rules."
                )
        if lesson.standing:
            return f"“{lesson.text}” is a standing rule for {mind.name} from now on. /rules can remove it."
        left = count(STANDING_AFTER - lesson.times, "more time")
        return (
            f"{mind.name} will recall “{lesson.text}” when it applies. "
            f"Given {left}, it becomes a standing rule."
        )
