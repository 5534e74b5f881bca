"""Follows the derivations from some items to all that could give their words away."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, select

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.language.words import distinctive_words
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.memories.beliefs import EVIDENCE
from dreamkin_memory.store.tables.conversations import derivations, messages
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.transactions import batches

Words = frozenset[str]
_LEFT_OF_EXPIRED = (
    select(messages.c.id, memories.c.text)
    .join_from(messages, derivations, derivations.c.source_id == messages.c.id)
    .join(memories, memories.c.id == derivations.c.derived_id)
    .where(
        messages.c.id.in_(bindparam("wanted")), messages.c.text.is_(None), derivations.c.role.in_(EVIDENCE)
    )
)


def reach(db: Connection, chosen: Mapping[ItemId, Words], *, edited: bool = False) -> set[ItemId]:
    """Find all that goes with some items.

    `chosen` gives each item's telltale words. If they are only `edited` out, answers may stay.
    """
    telltale = dict(chosen)  # for each doomed item, the words of the chosen ones that it may carry
    frontier = set(chosen)
    while frontier:
        reached = set()
        for derived, words in _tainted(db, frontier, set(chosen), telltale, edited=edited).items():
            if derived not in telltale or not words <= telltale[derived]:
                telltale[derived] = telltale.get(derived, frozenset()) | words
                reached.add(derived)
        frontier = reached
    return set(telltale)


def _tainted(
    db: Connection,
    frontier: Collection[ItemId],
    chosen: set[ItemId],
    telltale: Mapping[ItemId, Words],
    *,
    edited: bool,
) -> dict[ItemId, Words]:
    """The items one step on from the frontier that must go too."""
    carried: dict[ItemId, Words] = defaultdict(frozenset)
    certain = set()
    for batch in batches(frontier):
        for link in db.execute(select(derivations).where(derivations.c.source_id.in_(batch))).all():
            if link.derived_id not in chosen:
                carried[link.derived_id] |= telltale[link.source_id]
                role = Role(link.role)
                needed = role.essential and not (edited and role is Role.ANSWERED)
                if needed or (role is Role.REPEATED and _unsupported(db, link.derived_id, telltale)):
                    certain.add(link.derived_id)
    said = words_of(db, carried.keys() - certain)
    return {
        derived: words
        for derived, words in carried.items()
        if derived in certain or _echoes(db, derived, words & said[derived], telltale)
    }


def _unsupported(db: Connection, memory: ItemId, doomed: Collection[ItemId]) -> bool:
    evidence = (
        select(derivations.c.source_id).filter_by(derived_id=memory).where(derivations.c.role.in_(EVIDENCE))
    )
    return all(source in doomed for source in db.scalars(evidence).all())


def _echoes(db: Connection, item: ItemId, repeated: Words, doomed: Collection[ItemId]) -> bool:
    """Whether an item repeats a word that it cannot have had from what people said and are not erasing."""
    if not repeated:
        return False
    prompt = (
        select(*messages.c["id", "speaker", "text", "character_id"])
        .join(derivations, derivations.c.source_id == messages.c.id)
        .where(derivations.c.derived_id == item)
    )
    for line in db.execute(prompt):
        repeated -= distinctive_words(line.speaker)
        if line.id not in doomed and line.character_id is None:
            repeated -= distinctive_words(line.text or "")
    return bool(repeated)


def words_of(db: Connection, wanted: Collection[ItemId]) -> dict[ItemId, Words]:
    """Find the words by which each item could be given away.

    What is left of an expired message is the words of the memories that it bears out.
    """
    found: dict[ItemId, Words] = dict.fromkeys(wanted, frozenset())
    for batch in batches(wanted):
        for table in (messages, memories):
            for row in db.execute(select(*table.c["id", "text"]).where(table.c.id.in_(batch))):
                found[row.id] = distinctive_words(row.text or "")
        for row in db.execute(_LEFT_OF_EXPIRED, {"wanted": batch}):
            found[row.id] |= distinctive_words(row.text)
    return found
