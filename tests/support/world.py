"""Builds histories straight in the store, for tests of the rules beneath the chat."""

import itertools
from datetime import UTC, datetime, timedelta

from dreamkin_memory.gate import open_gate
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import CircleKind, dm_circle, join_circle, leave_circle, new_circle
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.minds import ensure_character, ensure_mind
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import find_place, new_place
from dreamkin_memory.log.records import Consent, MemoryKind, Provenance, Speaker
from dreamkin_memory.memories.storing import NewMemory, remember
from dreamkin_memory.memories.traces import Trace, keep_trace
from dreamkin_memory.privacy.erasure import erase
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import memories

_names = itertools.count()


class World:
    def __init__(self, db):
        self.db = db
        self.now = datetime(2026, 3, 1, 12, tzinfo=UTC)

    def tick(self, **delta):
        self.now += timedelta(**(delta or {"seconds": 10}))
        return self.now

    def person(self, name):
        return ensure_person(self.db, Address("terminal", name.lower()), name)

    def dm(self, name):
        address = Address("test", f"dm {name}")
        circle = dm_circle(self.db, self.person(name).id)
        return find_place(self.db, address) or new_place(self.db, address, name, circle)

    def group(self, kind=CircleKind.GROUP, parent=None):
        return self.channel(new_circle(self.db, kind, parent=parent and parent.circle.id))

    def channel(self, circle):
        return new_place(self.db, Address("test", str(next(_names))), "group", circle)

    def join(self, name, place):
        join_circle(self.db, place.circle.id, self.person(name).id, self.tick())

    def leave(self, name, place):
        leave_circle(self.db, place.circle.id, self.person(name).id)

    def mind(self, character, place):
        return ensure_mind(self.db, ensure_character(self.db, character), place.circle.id, place.story)

    def gate(self, character, place):
        return open_gate(self.db, self.mind(character, place))

    def say(self, name, place, text, present=("Wren",), consent=Consent.GIVEN):
        return self._log(Speaker(name, self.person(name).id), place, text, present, consent)

    def reply(self, place, text, to, recent=(), recalled=()):
        mind = self.mind("Wren", place)
        reply = self._log(Speaker("Wren", character=mind.character), place, text, ["Wren"], Consent.GIVEN)
        held = [Source(item, Role.RECENT) for item in recent] + [
            Source(item, Role.RECALLED) for item in recalled
        ]
        keep_trace(self.db, reply.id, mind, Trace([Source(to, Role.ANSWERED), *held], "test", 0))
        return reply

    def remember(self, character, place, text, *sources):
        impression = NewMemory(MemoryKind.FACT, text, sources, Provenance.TOLD, 0.8, 0.5)
        memory = remember(self.db, self.mind(character, place), impression)
        return self.gate(character, place).memories(self.db, memories.c.id == memory)[0]

    def erase(self, *items):
        return erase(self.db, [item.id for item in items], self.tick())

    def known_to(self, character, place):
        gate = self.gate(character, place)
        return {item.text for item in (*gate.messages(self.db), *gate.memories(self.db))}

    def _log(self, speaker, place, text, present, consent):
        minds = tuple(self.mind(character, place) for character in present)
        message = log_message(self.db, place, NewMessage(speaker, text, self.tick(), minds, consent=consent))
        return self.gate(present[0], place).messages(self.db, messages.c.id == message)[0]
