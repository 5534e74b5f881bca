"""Teaches a character a lesson, and says how it stands to the earlier ones."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dreamkin_bot.commands.command import Answer, Button, RefusalError
from dreamkin_bot.commands.listing import label_of
from dreamkin_bot.commands.memory.finding import GONE, ids_in, require_text
from dreamkin_bot.locales.catalogue import _, all_of, ngettext
from dreamkin_memory import (
    LESSON_LIMIT,
    MOST_RULES,
    STANDING_AFTER,
    Bearing,
    ChatModel,
    Clock,
    Connection,
    ItemId,
    MemoryService,
    Message,
    Mind,
    ModelError,
    Person,
    Place,
    Taught,
    erase,
    inner_gate,
    judge_lesson,
    lessons_of,
    lessons_told_in,
    log_command_text,
    messages_among,
    teach,
    unteach,
)

_NEAREST = 100
_OFFERED = 2  # earlier lessons, as what a new one may have been meant to replace


@dataclass(frozen=True)
class Teacher:
    """Stores one person's lessons for one character. `occasion` is what the reply in question answered."""

    memory: MemoryService
    model: ChatModel
    clock: Clock
    person: Person
    place: Place
    mind: Mind
    occasion: Sequence[Message]

    async def teach(self, text: str) -> Answer:
        """Store a lesson. The answer's buttons overrule how it was judged."""
        text, gate, store = require_text(text, LESSON_LIMIT), inner_gate(self.mind), self.memory.store
        bearings: dict[ItemId, Bearing] = {}
        if earlier := await store.read(lessons_of, gate):
            near = []
            with suppress(ModelError):  # then it is compared by its words, and by the model
                near = await asyncio.to_thread(self.memory.similar_memories, gate, text, limit=_NEAREST)
            cosines = {memory.id: cosine for memory, cosine in near}
            bearings = await judge_lesson(self.model, self.mind.circle, text, earlier, cosines)

        def commit(db: Connection) -> Answer:
            said = log_command_text(db, self.place, self.person, [self.mind], text, self.clock())
            return self._store(db, said, bearings)

        return await store.write(commit)

    def overrule(self, db: Connection, pressed: Mapping[str, str]) -> Answer:
        """Teach a lesson over again, as the arguments of the button that was `pressed` say that it stands."""
        gate = inner_gate(self.mind)
        lines = messages_among(db, gate, ids_in(pressed["taught"]))
        if not lines or not lessons_told_in(db, self.mind, lines[0]):
            raise RefusalError(_(GONE))
        bearings = {old: bearing for bearing in Bearing for old in ids_in(pressed.get(bearing, ""))}
        occasion = messages_among(db, gate, ids_in(pressed.get("occasion", "")), lasting=True)
        erase(db, unteach(db, self.mind, lines[0]), self.clock(), secret=False)
        return Answer(replace(self, occasion=occasion)._store(db, lines[0], bearings).text)

    def _store(self, db: Connection, said: Message, bearings: Mapping[ItemId, Bearing]) -> Answer:
        taught = teach(db, self.mind, said, self.occasion, bearings)
        held = {each.id: each for each in lessons_of(db, inner_gate(self.mind))}
        if sum(each.standing for each in held.values()) > MOST_RULES:
            raise RefusalError(
                _(
                    "{character} has {most_rules} standing rules already. Erase one with /rules.",
                    character=self.mind.name,
                    most_rules=MOST_RULES,
                )
            )

        def button(label: str, **bearing: str) -> Button:
            occasion = " ".join(str(line.id) for line in self.occasion)
            about = {"taught": str(said.id), "mind": str(self.mind.id), "occasion": occasion}
            return Button(label, "feedback", about | bearing)

        if taught.repeated or taught.replaced:
            buttons = [button(_("No, keep both"))]
            others = [taught.lesson] if taught.repeated else []
            buttons += [button(_("No, it says the same"), repeats=str(old.id)) for old in taught.replaced[:1]]
        else:
            buttons, others = [], [held[old] for old in bearings if old in held][:_OFFERED]
        buttons += [
            button(_("Replace “{text}”", text=label_of(old.text)), opposes=str(old.id)) for old in others
        ]
        return Answer(" ".join([*_bearing(taught, others=len(held) - 1), self._standing(taught)]), buttons)

    def _standing(self, taught: Taught) -> str:
        lesson, name = taught.lesson, self.mind.name
        if lesson.standing:
            return _(
                "“{text}” is a standing rule for {character} from now on. /rules can erase it.",
                text=lesson.text,
                character=name,
            )
        return _(
            "{character} will recall “{text}” when it applies. Given {left}, it becomes a standing rule.",
            character=name,
            text=lesson.text,
            left=ngettext("{n} more time", "{n} more times", STANDING_AFTER - lesson.times),
        )


def _bearing(taught: Taught, *, others: int) -> list[str]:
    said = [_("That repeats an earlier lesson.")] if taught.repeated else []
    if taught.replaced:
        said.append(_("That replaces {lessons}.", lessons=all_of(f"“{old.text}”" for old in taught.replaced)))
        said.append(_("If part of that still holds, teach that part again."))
    if others and not said:
        said.append(ngettext("That adds to {n} earlier lesson.", "That adds to {n} earlier lessons.", others))
    return said
