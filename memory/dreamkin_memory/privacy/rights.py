"""What a person means by forgetting something, and how much of it is theirs to erase."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, or_, select

from dreamkin_memory.base.types import CircleId, ItemId, PersonId, StoryId
from dreamkin_memory.log.circles import circles_here
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.locations import Location, said_in, witnessed_by
from dreamkin_memory.log.minds import Mind, get_mind, read_minds
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Memory, MemoryKind, Message
from dreamkin_memory.memories.beliefs import EVIDENCE
from dreamkin_memory.memories.doubts import Doubt
from dreamkin_memory.privacy.erasure import messages_where
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.tables.audience import minds, places, stories
from dreamkin_memory.store.tables.conversations import derivations, messages

_SAID_OUTRIGHT = (MemoryKind.FACT, MemoryKind.GOAL, MemoryKind.LESSON)


@dataclass(frozen=True)
class Rights:
    """A person may change what comes from their own words, and anything in a circle that they run."""

    person: PersonId
    place: Place
    here: Sequence[CircleId]
    admin: bool

    def runs(self, circle: CircleId) -> bool:
        return self.admin and circle in self.here


def rights_of(db: Connection, person: PersonId, place: Place, *, admin: bool) -> Rights:
    return Rights(person, place, circles_here(db, place.circle), admin)


def minds_here(db: Connection, rights: Rights) -> list[Mind]:
    """List the minds in the circles and the story where a person is, even those that have left the cast."""
    here = minds.c.story_id == rights.place.story
    if rights.place.circle.person and not rights.place.story:  # what they whispered in a group's story
        here |= minds.c.story_id.in_(select(stories.c.id).where(stories.c.place_id.is_not(None)))
    return read_minds(db, minds.c.circle_id.in_(rights.here), here)


def may_erase(db: Connection, rights: Rights, line: Message) -> bool:
    """Whether a person may erase a line: their own, or a character's answer to nobody but them."""
    if rights.runs(line.circle) or line.speaker.person == rights.person:
        return True
    asked = {
        row.person_id
        for row in db.execute(_behind(line.id, [Role.ANSWERED]))
        if row.character_id != line.speaker.character
    }
    return line.speaker.character is not None and asked == {rights.person}


def may_change(db: Connection, rights: Rights, memory: Memory) -> bool:
    if rights.runs(get_mind(db, memory.mind).circle):
        return True
    said = db.execute(_behind(memory.id, [*EVIDENCE, Role.INHERITED]))
    tellers = {row.person_id for row in said if row.character_id is None}
    return memory.kind is not MemoryKind.LESSON and tellers == {rights.person}


def roots_of(db: Connection, rights: Rights, item: Message | Memory | Doubt) -> list[ItemId]:
    """What to erase so that an item is forgotten. It is empty if none of it is theirs.

    A fact takes with it the messages that say it, or recall would still find it in the log. Of a fact that
    others told too, only the person's own telling goes. A doubt takes none, since they may not say it.
    """
    if isinstance(item, Message):
        return [item.id] if may_erase(db, rights, item) else []
    if isinstance(item, Doubt):
        theirs = item.speaker == rights.person or rights.runs(get_mind(db, item.mind).circle)
        return [item.id] if theirs else []
    if may_change(db, rights, item):
        return with_tellings(db, item)
    return [row.id for row in _tellings(db, item) if row.person_id == rights.person]


def with_tellings(db: Connection, item: Message | Memory) -> list[ItemId]:
    """What someone who may erase anything erases, so that an item is forgotten."""
    return [item.id, *(row.id for row in (_tellings(db, item) if isinstance(item, Memory) else ()))]


def all_erasable(db: Connection, rights: Rights, *, everyones: bool) -> list[ItemId]:
    """List what forgetting everything erases: all of a DM, or a person's own messages in a group.

    With `everyones`, it is all that an admin runs. That includes what is held from when these places had
    another audience, as an admin can carry it over.
    """
    here = or_(messages.c.circle_id.in_(rights.here), _in_places_here(rights))
    whole = rights.admin and (everyones or rights.place.circle.person)
    return messages_where(db, here if whole else and_(here, messages.c.person_id == rights.person))


def has_held_words(db: Connection, rights: Rights) -> bool:
    """Whether some of what a person said here is out of every search, since the audience was another."""
    theirs = (messages.c.person_id == rights.person, messages.c.text.is_not(None))
    return bool(
        messages_where(db, _in_places_here(rights), messages.c.circle_id.not_in(rights.here), *theirs)
    )


def _in_places_here(rights: Rights) -> ColumnElement[bool]:
    return messages.c.place_id.in_(select(places.c.id).where(places.c.circle_id.in_(rights.here)))


def answered_by(db: Connection, reply: ItemId) -> list[ItemId]:
    return [row.id for row in db.execute(_behind(reply, [Role.ANSWERED]))]


def _tellings(db: Connection, memory: Memory) -> Sequence[AnyRow]:
    """Every line that a memory cites. Words cannot show which only lent a detail, so a person spares it."""
    return db.execute(_behind(memory.id, EVIDENCE)).all() if memory.kind in _SAID_OUTRIGHT else []


def _behind(item: ItemId, roles: Sequence[Role]) -> Select[*tuple[Any, ...]]:
    return (
        select(*messages.c["id", "person_id", "character_id"])
        .join(derivations, derivations.c.source_id == messages.c.id)
        .where(derivations.c.derived_id == item, derivations.c.role.in_(roles))
        .order_by(messages.c.id)
    )


def messages_at(db: Connection, location: Location, names: Sequence[str] | None = None) -> list[ItemId]:
    """List what to erase so that a person's DMs, a group, or one member's part in it is forgotten."""
    return messages_where(db, said_in(db, location), witnessed_by(names))


def messages_by(db: Connection, person: PersonId) -> list[ItemId]:
    return messages_where(db, messages.c.person_id == person)


def messages_of_story(db: Connection, story: StoryId) -> list[ItemId]:
    return messages_where(db, messages.c.story_id == story)
