"""The one way to erase: follow the derivations from some items, and remove all that was built on them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, select, union_all, update

from dreamkin_memory.derivation import ItemKind, Role
from dreamkin_memory.ids import ItemId, MindId
from dreamkin_memory.minds import note_changes
from dreamkin_memory.scenes import revise_scenes
from dreamkin_memory.store import batches, scrub_after_commit
from dreamkin_memory.store.columns import belongings
from dreamkin_memory.store.tables.items import derivations, items
from dreamkin_memory.store.tables.log import messages, traces, witnesses
from dreamkin_memory.store.tables.memories import memories
from dreamkin_memory.words import distinctive_words

Words = frozenset[str]


@dataclass(frozen=True)
class Erasure:
    """All that goes when some items are erased."""

    kinds: Mapping[ItemId, ItemKind]
    minds: frozenset[MindId] = frozenset()  # whose indexes must catch up, once it is done

    def count(self, kind: ItemKind) -> int:
        return sum(each is kind for each in self.kinds.values())


def messages_where(db: Connection, *conditions: ColumnElement[bool]) -> list[ItemId]:
    """The messages, expired ones included, that are still to be erased."""
    return list(db.scalars(select(messages.c.id).join(items).where(items.c.erased_at.is_(None), *conditions)))


def preview(db: Connection, roots: Iterable[ItemId]) -> Erasure:
    """What `erase` would take: all that cites or answers these items, and the later replies that echo them.

    A reply that only paraphrases an item survives.
    """
    chosen = set(roots)
    telltale = _words_of(db, chosen)  # for each doomed item, the words of the chosen ones that it may carry
    frontier = set(chosen)
    while frontier:
        reached = set()
        for derived, words in _tainted(db, frontier, chosen, telltale).items():
            if derived not in telltale or not words <= telltale[derived]:
                telltale[derived] = telltale.get(derived, frozenset()) | words
                reached.add(derived)
        frontier = reached
    living = select(items.c.id, items.c.kind).where(items.c.erased_at.is_(None))
    return Erasure(
        {
            row.id: ItemKind(row.kind)
            for batch in batches(telltale)
            for row in db.execute(living.where(items.c.id.in_(batch)))
        }
    )


def erase(db: Connection, roots: Iterable[ItemId], now: datetime) -> Erasure:
    """A message leaves a tombstone, with its id and time but no text or name, so it cannot be added again."""
    doomed = preview(db, roots).kinds
    held: dict[MindId, list[ItemId]] = defaultdict(list)
    for batch in batches(doomed):
        holders = union_all(
            select(witnesses.c.mind_id, witnesses.c.message_id).where(witnesses.c.message_id.in_(batch)),
            select(memories.c.mind_id, memories.c.id).where(memories.c.id.in_(batch)),
        )
        for mind, item in db.execute(holders):
            held[mind].append(item)
        _note_gaps_in_traces(db, batch, doomed)
        revise_scenes(db, set(db.scalars(select(messages.c.scene_id).where(messages.c.id.in_(batch)))))
        for column in belongings():
            db.execute(delete(column.table).where(column.in_(batch)))
        db.execute(update(messages).where(messages.c.id.in_(batch)).values(text=None, speaker=""))
        db.execute(
            update(items).where(items.c.id.in_(batch)).values(erased_at=now, revision=items.c.revision + 1)
        )
    for mind, its_items in held.items():
        note_changes(db, mind, its_items)
    scrub_after_commit(db)
    return Erasure(doomed, frozenset(held))


def _tainted(
    db: Connection, frontier: Collection[ItemId], chosen: set[ItemId], telltale: Mapping[ItemId, Words]
) -> dict[ItemId, Words]:
    """The items one step on from the frontier that must go too."""
    carried: dict[ItemId, Words] = defaultdict(frozenset)
    certain = set()
    for batch in batches(frontier):
        for link in db.execute(select(derivations).where(derivations.c.source_id.in_(batch))):
            if link.derived_id not in chosen:
                carried[link.derived_id] |= telltale[link.source_id]
                if Role(link.role).essential:
                    certain.add(link.derived_id)
    said = _words_of(db, carried.keys() - certain)
    return {
        derived: words
        for derived, words in carried.items()
        if derived in certain or _echoes(db, derived, words & said[derived], chosen)
    }


def _echoes(db: Connection, reply: ItemId, repeated: Words, chosen: set[ItemId]) -> bool:
    """Whether a reply repeats a word that it cannot have had from what people said and are not erasing."""
    if not repeated:
        return False
    prompt = (
        select(*messages.c["id", "speaker", "text", "character_id"])
        .join(derivations, derivations.c.source_id == messages.c.id)
        .where(derivations.c.derived_id == reply)
    )
    for line in db.execute(prompt):
        repeated -= distinctive_words(line.speaker)
        if line.id not in chosen and line.character_id is None:
            repeated -= distinctive_words(line.text or "")
    return bool(repeated)


def _words_of(db: Connection, wanted: Collection[ItemId]) -> dict[ItemId, Words]:
    found: dict[ItemId, Words] = dict.fromkeys(wanted, frozenset())
    for batch in batches(wanted):
        for table in (messages, memories):
            for row in db.execute(select(*table.c["id", "text"]).where(table.c.id.in_(batch))):
                found[row.id] = distinctive_words(row.text or "")
    return found


def _note_gaps_in_traces(db: Connection, batch: list[ItemId], doomed: Collection[ItemId]) -> None:
    holders = db.scalars(select(derivations.c.derived_id).where(derivations.c.source_id.in_(batch)))
    for reply, gaps in Counter(reply for reply in holders if reply not in doomed).items():
        db.execute(update(traces).filter_by(id=reply).values(forgotten=traces.c.forgotten + gaps))
