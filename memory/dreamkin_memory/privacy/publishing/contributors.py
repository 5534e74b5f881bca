"""Works out whose consent a memory or a line needs: whose words it holds, and whom it names.

A memory holds the words of everyone whose messages it rests on. A character's line holds those of whom it
answered, and of anyone in its prompt whose distinctive words it repeats, directly or through one earlier
reply, memory or summary. All that is in a DM is its person's, even once shared. A bot, or a bare name in
imported history, cannot consent.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection, func, select, union

from dreamkin_memory.base.types import CircleId, ItemId, PersonId
from dreamkin_memory.language.words import distinctive_words, words
from dreamkin_memory.log.circles import Circle, get_circle
from dreamkin_memory.log.derivation import ItemKind, Role
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.memories.beliefs import EVIDENCE
from dreamkin_memory.store.tables.audience import circles, memberships, minds, people
from dreamkin_memory.store.tables.conversations import derivations, items, messages, shares, summaries
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import diary_consents

_BASIS = (*EVIDENCE, Role.INHERITED, Role.ANSWERED, Role.CONTEXT)
_ECHOES = 2  # how often in a row a word is followed from a reply into its prompt
_LETTERS = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Contributor:
    person: PersonId | None  # none for a bot, or for a name in imported history: nobody can agree for them
    circle: CircleId


class Contributors:
    """Finds the contributors to the items of one circle, within one transaction."""

    def __init__(self, db: Connection, circle: CircleId) -> None:
        self._db, self._circle = db, get_circle(db, circle)
        self._names = _names_around(db, self._circle)

    def to(self, item: Message | Memory) -> set[Contributor]:
        """Find whose consent an item needs.

        Whatever is in a DM is its person's, since a character there may put their news in any words. Only the
        character's lines there can name someone it met elsewhere; the rest is the person's own account.
        """
        owner, found = self._circle.person, _words_behind(self._db, item)
        by_character = isinstance(item, Message) and item.speaker.character is not None
        if owner:
            found.add(Contributor(owner, self._circle.id))
        if isinstance(item, Message) and not by_character:
            found.add(Contributor(item.speaker.person, item.circle))
        if by_character or not owner:
            found.update(who for name, who in self._names if is_named(name, item.text))
        return found


def contributors_to(db: Connection, item: Message | Memory, circle: CircleId) -> set[Contributor]:
    return Contributors(db, circle).to(item)


def is_named(name: str, text: str) -> bool:
    """Whether a text has a whole name, or one part of it with a capital.

    A name that is also an everyday word, such as Will, always needs its capital.
    """
    parts = {word for word in words(name) if not word.isdecimal()}
    present = parts.intersection(words(text))
    if not present:
        return False
    if present == parts and distinctive_words(name):
        return True
    capitalised = " ".join(word for word in _LETTERS.findall(text) if not word[0].islower())
    telling = (parts & distinctive_words(name)) or {part for part in parts if len(part) > 1}
    return not telling.isdisjoint(words(capitalised))


def _names_around(db: Connection, circle: Circle) -> list[tuple[str, Contributor]]:
    """List the names known in a circle, its server's open channels and, for a DM, its person's groups.

    Each is to consent here if they have been here, and otherwise in any one of those places.
    """
    around = {circle.id, circle.server}
    if circle.person:
        around.update(db.scalars(select(memberships.c.circle_id).filter_by(person_id=circle.person)))
    speakers = select(*messages.c["speaker", "person_id", "circle_id"]).where(
        messages.c.circle_id.in_(around), messages.c.character_id.is_(None)
    )
    members = select(people.c.name, people.c.id, memberships.c.circle_id).join(memberships)
    known = db.execute(union(speakers, members.where(memberships.c.circle_id.in_(around)))).all()
    agreed = set(db.execute(select(*diary_consents.c["person_id", "circle_id"])))
    places: dict[PersonId, set[CircleId]] = defaultdict(set)
    for _, person, there in known:
        places[person].add(there)

    def asked_in(person: PersonId) -> CircleId:
        return min(places[person], key=lambda c: (c != circle.id, (person, c) not in agreed, c))

    return [
        (name, Contributor(person, asked_in(person) if person else there))
        for name, person, there in known
        if name
    ]


def _words_behind(db: Connection, item: Message | Memory) -> set[Contributor]:
    """Find whose words an item was made from, and where they first said them.

    A memory holds the words of all that it rests on, a reply those that it answers or repeats, and a shared
    line those of its original.
    """
    found: set[Contributor] = set()
    frontier: list[tuple[ItemId, frozenset[str], int]] = [(item.id, distinctive_words(item.text), _ECHOES)]
    seen = set(frontier)
    while frontier:
        derived, its_words, echoes = frontier.pop()
        for source in db.execute(_SOURCES.where(derivations.c.derived_id == derived)).all():
            text = source.said or source.remembered or source.summed_up
            shared = its_words & distinctive_words(text) if text else its_words
            rests_on = source.role in _BASIS and source.through != ItemKind.SUMMARY
            if not (rests_on or (shared and echoes and source.kind != ItemKind.TRAIT)):
                continue
            if source.owner:
                found.add(Contributor(source.owner, source.circle))
            by_person = source.kind == ItemKind.MESSAGE and source.character_id is None
            if by_person:
                found.add(Contributor(source.person_id, source.circle))
            step = (source.id, shared, echoes - (not rests_on))
            if step not in seen and (source.share or not by_person):
                seen.add(step)
                frontier.append(step)
    return found


_DERIVED = items.alias()
_SOURCES = (
    select(
        *items.c["id", "kind"],
        derivations.c.role,
        _DERIVED.c.kind.label("through"),
        *messages.c["person_id", "character_id"],
        circles.c.id.label("circle"),
        circles.c.person_id.label("owner"),
        shares.c.message_id.label("share"),
        messages.c.text.label("said"),
        memories.c.text.label("remembered"),
        summaries.c.text.label("summed_up"),
    )
    .join_from(derivations, items, items.c.id == derivations.c.source_id)
    .join(_DERIVED, _DERIVED.c.id == derivations.c.derived_id)
    .outerjoin(messages, messages.c.id == items.c.id)
    .outerjoin(shares, shares.c.message_id == items.c.id)
    .outerjoin(memories, memories.c.id == items.c.id)
    .outerjoin(minds, minds.c.id == memories.c.mind_id)
    .outerjoin(circles, circles.c.id == func.coalesce(messages.c.circle_id, minds.c.circle_id))
    .outerjoin(summaries, summaries.c.id == items.c.id)
)
