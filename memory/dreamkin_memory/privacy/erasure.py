"""The one way to erase: follow the derivations from some items, and remove all that was built on them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, select, union_all, update

from dreamkin_memory.base.types import CharacterId, ItemId, MindId
from dreamkin_memory.gate import Gate
from dreamkin_memory.language.words import distinctive_words
from dreamkin_memory.log.appending import require_fit
from dreamkin_memory.log.derivation import ItemKind, Role
from dreamkin_memory.log.minds import note_changes
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.log.scenes import revise_scenes
from dreamkin_memory.memories.beliefs import EVIDENCE, close_gap, recount
from dreamkin_memory.memories.lessons import relearn, retellings
from dreamkin_memory.memories.storing import bar_sources, update_memory
from dreamkin_memory.privacy.erasure_reach import reach, words_of
from dreamkin_memory.store.columns import belongings
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import derivations, items, messages, traces, witnesses
from dreamkin_memory.store.tables.knowledge import bars, memories, vectors
from dreamkin_memory.store.tables.operations import deliveries
from dreamkin_memory.store.transactions import batches, reindex_after_commit, scrub_after_commit


@dataclass(frozen=True)
class Erasure:
    """All that goes when some items are erased."""

    kinds: Mapping[ItemId, ItemKind]

    def count(self, kind: ItemKind) -> int:
        return sum(each is kind for each in self.kinds.values())


def messages_where(db: Connection, *conditions: ColumnElement[bool]) -> list[ItemId]:
    """The messages, expired ones included, that are still to be erased."""
    return list(db.scalars(select(messages.c.id).join(items).where(items.c.erased_at.is_(None), *conditions)))


def preview_erasure(db: Connection, roots: Iterable[ItemId]) -> Erasure:
    """What `erase` would take: all that cites or answers these items, and the later replies that echo them.

    A reply that only paraphrases an item survives. So does a memory that other messages bear out in full.
    """
    return Erasure(_living(db, reach(db, words_of(db, set(roots)))))


def erase(db: Connection, roots: Iterable[ItemId], now: datetime) -> Erasure:
    """Erase some items and all that was built on them. The index and the diary follow by themselves.

    A message leaves a tombstone, with its id and time but no text or name, so it cannot be added again.

    A memory that is erased without its sources bars them, so that no later dream makes it again.
    """
    chosen = set(roots)
    doomed = preview_erasure(db, chosen).kinds
    lost = [item for item, kind in doomed.items() if kind is ItemKind.MEMORY]
    for memory in chosen.intersection(lost):
        _bar_sources(db, memory, doomed)
    retold = retellings(db, [memory for memory in lost if memory not in chosen], doomed)
    _remove(db, doomed, now)
    for mind, lines in retold:
        relearn(db, mind, lines)
    return Erasure(doomed)


def revise_message(
    db: Connection, message: ItemId, text: str, now: datetime, *, redated: bool = False
) -> Erasure:
    """Give a message new words, and erase what was made from the old. Its scene is then dreamt again.

    A reply goes only if it repeats a word that the edit took out, so mending a typo costs no answer.
    A message that is `redated` loses what was made from it even though its words are the same.
    """
    require_fit(text)
    before = db.execute(select(*messages.c["text", "scene_id"]).filter_by(id=message)).one()
    if before.text is None or (before.text == text and not redated):
        return Erasure({})
    removed = distinctive_words(before.text) - distinctive_words(text)
    doomed = _living(db, reach(db, {message: removed}, edited=True) - {message})
    _remove(db, doomed, now)
    _withdraw(db, [message], doomed)
    db.execute(delete(vectors).filter_by(item_id=message))
    db.execute(update(messages).filter_by(id=message).values(text=text))
    db.execute(update(items).filter_by(id=message).values(revision=items.c.revision + 1))
    revise_scenes(db, [before.scene_id])
    present = db.scalars(select(witnesses.c.mind_id).filter_by(message_id=message)).all()
    for mind in present:
        note_changes(db, mind, [message])
    reindex_after_commit(db, present)
    return Erasure(doomed)


def _bar_sources(db: Connection, memory: ItemId, doomed: Collection[ItemId]) -> None:
    """Keep dreams from making an erased memory again.

    Unless it goes with a source that it needs: then it is to be made again from what is left.
    """
    links = db.execute(select(derivations).filter_by(derived_id=memory)).all()
    if not any(Role(link.role).essential and link.source_id in doomed for link in links):
        mind = db.execute(select(memories.c.mind_id).filter_by(id=memory)).scalar_one()
        bar_sources(db, mind, [link.source_id for link in links if link.role in EVIDENCE])


def _remove(db: Connection, doomed: Mapping[ItemId, ItemKind], now: datetime) -> None:
    held: dict[MindId, list[ItemId]] = defaultdict(list)
    _rebuild(db, [item for item, kind in doomed.items() if kind is ItemKind.MEMORY])
    for batch in batches(doomed):
        holders = union_all(
            select(witnesses.c.mind_id, witnesses.c.message_id).where(witnesses.c.message_id.in_(batch)),
            select(memories.c.mind_id, memories.c.id).where(memories.c.id.in_(batch)),
        )
        for mind, item in db.execute(holders):
            held[mind].append(item)
        _note_gaps_in_traces(db, batch, doomed)
        _withdraw(db, batch, doomed)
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
    reindex_after_commit(db, held)


def _rebuild(db: Connection, going: list[ItemId]) -> None:
    """Hand back what these memories stood in for: past beliefs, merged episodes and scenes to dream."""
    for memory in going:
        close_gap(db, memory)
    for batch in batches(going):
        behind = select(derivations.c.source_id).where(
            derivations.c.derived_id.in_(batch), derivations.c.role.in_(EVIDENCE)
        )
        for part in db.scalars(
            select(memories.c.id).where(memories.c.id.in_(behind), memories.c.archived)
        ).all():
            update_memory(db, part, archived=False)
        unbarred = messages.c.id.not_in(select(bars.c.item_id))
        lines = select(messages.c.scene_id).where(messages.c.id.in_(behind), unbarred)
        revise_scenes(db, set(db.scalars(lines)))


def _withdraw(db: Connection, lines: list[ItemId], doomed: Collection[ItemId]) -> None:
    """Take messages out of the evidence for the memories that outlive them."""
    repeats = (derivations.c.role == Role.REPEATED) & derivations.c.source_id.in_(lines)
    survivors = {
        each for each in db.scalars(select(derivations.c.derived_id).where(repeats)) if each not in doomed
    }
    db.execute(delete(derivations).where(repeats))
    for memory in survivors:
        recount(db, memory)


def _living(db: Connection, reached: Collection[ItemId]) -> dict[ItemId, ItemKind]:
    living = select(items.c.id, items.c.kind).where(items.c.erased_at.is_(None))
    return {
        row.id: ItemKind(row.kind)
        for batch in batches(reached)
        for row in db.execute(living.where(items.c.id.in_(batch)))
    }


def _note_gaps_in_traces(db: Connection, batch: list[ItemId], doomed: Collection[ItemId]) -> None:
    holders = db.scalars(select(derivations.c.derived_id).where(derivations.c.source_id.in_(batch)))
    for reply, gaps in Counter(reply for reply in holders if reply not in doomed).items():
        db.execute(update(traces).filter_by(id=reply).values(forgotten=traces.c.forgotten + gaps))


def revived_by(
    db: Connection, gate: Gate, beliefs: Iterable[Message | Memory], erasure: Erasure
) -> list[Memory]:
    """Find the past beliefs that would be believed again, were these that replaced them erased."""
    current = [each.id for each in beliefs if isinstance(each, Memory) and each.active]
    replaced = gate.memories(db, memories.c.superseded_by.in_(current))
    return [old for old in replaced if old.id not in erasure.kinds and not old.at_hand]


def keep_only_witnesses(db: Connection, message: ItemId, characters: Collection[CharacterId]) -> None:
    """Take a message from every witness but these characters."""
    staying = select(minds.c.id).where(minds.c.character_id.in_(characters))
    db.execute(delete(witnesses).filter_by(message_id=message).where(witnesses.c.mind_id.not_in(staying)))


def take_back(db: Connection, place: Place, message: ItemId, now: datetime) -> tuple[Erasure, list[str]]:
    """Erase a message. With what went, return the outside ids of those replies that the chat still shows."""
    sent = db.execute(
        select(deliveries).filter_by(place_id=place.id).where(deliveries.c.message_id >= message)
    ).all()
    erased = erase(db, [message], now)
    return erased, [row.outside_id for row in sent if row.message_id in erased.kinds]
