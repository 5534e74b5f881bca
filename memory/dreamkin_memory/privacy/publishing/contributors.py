"""Works out whose words a memory or a line holds, from what it was made of."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from dreamkin_memory.base.types import CircleId, ItemId, PersonId
from dreamkin_memory.language.words import distinctive_words
from dreamkin_memory.log.circles import get_circle
from dreamkin_memory.log.derivation import ItemKind, Role
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.memories.beliefs import EVIDENCE
from dreamkin_memory.store.tables.conversations import derivations, items, messages, summaries
from dreamkin_memory.store.tables.knowledge import memories

_BASIS = (*EVIDENCE, Role.INHERITED, Role.ANSWERED, Role.CONTEXT)
_ECHOES = 2  # how often in a row a word is followed from a reply into its prompt


@dataclass(frozen=True)
class Contributor:
    person: PersonId | None  # none for a bot, or for a name in imported history: nobody can agree for them
    circle: CircleId


def contributors_to(db: Connection, item: Message | Memory, circle: CircleId) -> set[Contributor]:
    """Find whose words an item holds.

    A memory holds the words of all that it rests on. A reply holds those that it answers or repeats.

    Whatever is in a DM is its person's, since a character there may put their news in any words.
    """
    owner = get_circle(db, circle).person
    found = {Contributor(owner, circle)} if owner else set()
    if isinstance(item, Message) and item.speaker.character is None:
        return found | {Contributor(item.speaker.person, item.circle)}
    frontier: list[tuple[ItemId, frozenset[str], int]] = [(item.id, distinctive_words(item.text), _ECHOES)]
    seen = set(frontier)
    while frontier:
        derived, words, echoes = frontier.pop()
        for source in db.execute(_SOURCES.where(derivations.c.derived_id == derived)).all():
            text = source.said or source.remembered or source.summed_up
            shared = words & distinctive_words(text) if text else words
            rests_on = source.role in _BASIS and source.through != ItemKind.SUMMARY
            if not (rests_on or (shared and echoes and source.kind != ItemKind.TRAIT)):
                continue
            step = (source.id, shared, echoes - (not rests_on))
            if source.kind == ItemKind.MESSAGE and source.character_id is None:
                found.add(Contributor(source.person_id, source.circle_id))
            elif step not in seen:
                seen.add(step)
                frontier.append(step)
    return found


_DERIVED = items.alias()
_SOURCES = (
    select(
        *items.c["id", "kind"],
        derivations.c.role,
        _DERIVED.c.kind.label("through"),
        *messages.c["person_id", "character_id", "circle_id"],
        messages.c.text.label("said"),
        memories.c.text.label("remembered"),
        summaries.c.text.label("summed_up"),
    )
    .join_from(derivations, items, items.c.id == derivations.c.source_id)
    .join(_DERIVED, _DERIVED.c.id == derivations.c.derived_id)
    .outerjoin(messages, messages.c.id == items.c.id)
    .outerjoin(memories, memories.c.id == items.c.id)
    .outerjoin(summaries, summaries.c.id == items.c.id)
)
