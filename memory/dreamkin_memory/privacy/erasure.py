"""The one way to erase: remove some items and what rests on them, and blank their words elsewhere.

A message takes its reply, its shared copies, and the memories and traits that rest on it, but no other
message. A memory that other messages bear out in full stays; otherwise what is left of its scenes is dreamt
again. If a memory is erased and its sources are not, no later dream uses them. Erasing a belief revives the
one that it replaced.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, select, union_all, update

from dreamkin_memory.base.types import CharacterId, ItemId, MindId, StoryId
from dreamkin_memory.language.rarity import Language, Vocabulary, only_in, split
from dreamkin_memory.log.appending import require_fit
from dreamkin_memory.log.derivation import ItemKind, Role
from dreamkin_memory.log.minds import note_changes
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.scenes import revise_scenes
from dreamkin_memory.log.stories import end_emptied_stories
from dreamkin_memory.memories.beliefs import EVIDENCE, close_gap, recount
from dreamkin_memory.memories.dream_calls import recheck_what_saw
from dreamkin_memory.memories.lessons import Retelling, reinstated_lessons, relearn, retellings
from dreamkin_memory.memories.lookups import drop_lookups
from dreamkin_memory.memories.storing import bar_sources, update_memory
from dreamkin_memory.privacy.erasure_reach import Echoes, kinds_of, lines_behind, resting_on
from dreamkin_memory.privacy.mending import Mend, apply_mend, plan_mends
from dreamkin_memory.privacy.rewriting import rewrite_details, set_text
from dreamkin_memory.store.columns import belongings
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import derivations, items, messages, traces, witnesses
from dreamkin_memory.store.tables.knowledge import bars, memories
from dreamkin_memory.store.tables.operations import deliveries
from dreamkin_memory.store.transactions import batches, reindex_after_commit, scrub_after_commit
from dreamkin_memory.work.reminders import clear_borrowed_words


@dataclass(frozen=True)
class Erasure:
    """All that goes or changes when some items are erased."""

    kinds: Mapping[ItemId, ItemKind]  # all that goes
    blanked: Mapping[ItemId, str] = field(default_factory=dict)  # what only loses words, with its new text
    remade: Set[ItemId] = frozenset()  # of what goes, that which the next dream makes again
    mended: Mapping[ItemId, Mend] = field(default_factory=dict)  # and that which is replaced at once
    pinned: Set[ItemId] = frozenset()  # and the memories that a person had pinned
    revived: Set[ItemId] = frozenset()  # past beliefs that are believed again
    details: Mapping[ItemId, Set[str]] = field(default_factory=dict)  # dropped from beside memories that stay
    retold: Mapping[ItemId, Retelling] = field(default_factory=dict)  # lessons kept in other words

    def count(self, kind: ItemKind) -> int:
        return sum(each is kind and item not in self.mended for item, each in self.kinds.items())


def messages_where(db: Connection, *conditions: ColumnElement[bool]) -> list[ItemId]:
    """The messages, expired ones included, that are still to be erased."""
    return list(db.scalars(select(messages.c.id).join(items).where(items.c.erased_at.is_(None), *conditions)))


def preview_erasure(
    db: Connection, roots: Iterable[ItemId], *, spared: Collection[ItemId] = (), secret: bool = True
) -> Erasure:
    """Work out what `erase` would do, and change nothing."""
    chosen = set(roots).difference(spared)
    gone = resting_on(db, chosen, spared, answers=True)
    return _plan(
        db, gone, Echoes(db, dict.fromkeys(chosen & gone.keys()), gone, spared), chosen, secret=secret
    )


def erase(
    db: Connection,
    roots: Iterable[ItemId],
    now: datetime,
    *,
    spared: Collection[ItemId] = (),
    secret: bool = True,
) -> Erasure:
    """Erase some items, their direct replies and all that rests on them, but for what is `spared`.

    If their words are `secret`, and not merely unwanted, they are blanked in the later replies that repeat
    them. The index and the diary follow by themselves.

    A message leaves a tombstone, with its id and time but no text or name, so it cannot be added again. A
    memory that is erased without its sources bars them, so that no later dream makes it again.
    """
    chosen = set(roots).difference(spared)
    erasure = preview_erasure(db, chosen, spared=spared, secret=secret)
    doomed = erasure.kinds
    lost = [item for item, kind in doomed.items() if kind is ItemKind.MEMORY]
    for memory in chosen.intersection(lost):
        _bar_sources(db, memory, doomed)
    with _keeping_sources_of(db, spared, doomed):
        _carry_out(db, erasure, now)
    return erasure


def erase_for_redreaming(db: Connection, unsound: Iterable[ItemId], now: datetime) -> None:
    """Erase some memories, change no message, and leave their sources free to be dreamt again."""
    _carry_out(db, preview_erasure(db, unsound, secret=False), now)


def revise_message(
    db: Connection, message: ItemId, text: str, now: datetime, *, redated: bool = False, secret: bool = True
) -> Erasure:
    """Give a message new words, and erase what was made from the old. Its scene is then dreamt again.

    No reply goes. Words that the edit took out are blanked in those that repeat them, if they are `secret`.
    A message that is `redated` loses what was made from it even though its words are the same.
    """
    require_fit(text)
    before = db.execute(select(*messages.c["text", "scene_id"]).filter_by(id=message)).one()
    if before.text is None or (before.text == text and not redated):
        return Erasure({})
    gone = resting_on(db, [message], (), answers=False)
    del gone[message]
    removed = only_in(before.text, text)
    echoes = Echoes(db, {message: removed}, gone, (), standing={message: text})
    erasure = _plan(db, gone, echoes, (), secret=secret and bool(removed))
    drop_lookups(db, [message])
    clear_borrowed_words(db, {message: text})
    _carry_out(db, erasure, now)
    _drop_evidence(db, [message], erasure.kinds)
    recheck_what_saw(db, [message])
    set_text(db, message, text, published=False)
    revise_scenes(db, [before.scene_id])
    return erasure


def _plan(
    db: Connection,
    gone: Mapping[ItemId, ItemKind],
    echoes: Echoes,
    chosen: Collection[ItemId],
    *,
    secret: bool,
) -> Erasure:
    if secret and echoes.erased:
        echoes.find()
    going = {**gone, **echoes.remade}
    mended = plan_mends(db, going, echoes.blanked, chosen)
    lost = {
        row.id: row
        for batch in batches(item for item, kind in going.items() if kind is ItemKind.MEMORY)
        for row in db.execute(
            select(*memories.c["id", "pinned", "superseded_by"]).where(memories.c.id.in_(batch))
        )
    }
    unsaid = {*going, *echoes.erased}
    retold = retellings(db, [item for item in lost if item not in chosen], unsaid)
    ends = [item for item, row in lost.items() if not (row.superseded_by or item in mended or item in retold)]
    return Erasure(
        going,
        blanked=echoes.blanked,
        remade=echoes.remade.keys() - mended.keys() - retold.keys(),
        mended=mended,
        pinned={item for item in ends if lost[item].pinned},
        revived=_revived(db, ends, going) | reinstated_lessons(db, unsaid),
        details=echoes.details,
        retold=retold,
    )


def _revived(db: Connection, beliefs: Collection[ItemId], going: Collection[ItemId]) -> set[ItemId]:
    """Find the past beliefs that would be believed again, were these that replaced them erased."""
    found: set[ItemId] = set()
    while beliefs:
        replaced = {
            old
            for batch in batches(beliefs)
            for old in db.scalars(select(memories.c.id).where(memories.c.superseded_by.in_(batch)))
        }
        beliefs = [old for old in replaced if old in going]
        found |= replaced.difference(beliefs)
    return found


def _carry_out(db: Connection, erasure: Erasure, now: datetime) -> None:
    drop_lookups(db, [*erasure.kinds, *erasure.blanked, *erasure.mended, *erasure.details, *erasure.retold])
    clear_borrowed_words(db, {**erasure.blanked, **dict.fromkeys(erasure.kinds, "")})
    for item, text in erasure.blanked.items():
        _blank(db, item, text)
    for item, details in erasure.details.items():
        _drop_details(db, item, details)
    for lesson, retelling in erasure.retold.items():
        relearn(db, lesson, retelling)
    recheck_what_saw(db, [*erasure.blanked, *erasure.mended])
    for item, mend in erasure.mended.items():
        apply_mend(db, item, mend)
    _remove(db, erasure.kinds, now)
    for belief in erasure.revived:
        update_memory(db, belief, superseded_by=None, superseded_at=None, corrected=None)


def _blank(db: Connection, item: ItemId, text: str) -> None:
    revise_scenes(db, db.scalars(select(messages.c.scene_id).filter_by(id=item)).all())
    if before := db.scalar(select(memories.c.text).filter_by(id=item)):
        taken = Vocabulary((word.key for word in split(only_in(before, text))), Language.of([before]))
        rewrite_details(
            db,
            item,
            lambda detail: None if any(taken.forms_of(word.key) for word in split(detail)) else detail,
        )
    set_text(db, item, text)


def _drop_details(db: Connection, memory: ItemId, details: Collection[str]) -> None:
    rewrite_details(db, memory, lambda detail: None if detail in details else detail)
    set_text(db, memory, db.execute(select(memories.c.text).filter_by(id=memory)).scalar_one())  # to reindex


@contextmanager
def _keeping_sources_of(
    db: Connection, spared: Collection[ItemId], doomed: Mapping[ItemId, ItemKind]
) -> Iterator[None]:
    """Leave the erased messages that spared items rest on as if they had expired: with no text, but in place.

    So the gate still knows who may hear those items, and erasing all that a person said still reaches them.
    """
    links = [link for item in kinds_of(db, spared) for link in lines_behind(db, item, doomed)]
    anchors = {link["source_id"] for link in links}
    heard = [
        row._asdict() for each in anchors for row in db.execute(select(witnesses).filter_by(message_id=each))
    ]
    speakers = {each: db.scalar(select(messages.c.speaker).filter_by(id=each)) for each in anchors}
    yield
    add_rows(db, derivations, *links)
    add_rows(db, witnesses, *heard)
    for each, speaker in speakers.items():
        db.execute(update(messages).filter_by(id=each).values(speaker=speaker))
        db.execute(update(items).filter_by(id=each).values(erased_at=None))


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
    recheck_what_saw(db, doomed)
    stories: set[StoryId] = set()
    _hand_back(db, [item for item, kind in doomed.items() if kind is ItemKind.MEMORY])
    for batch in batches(doomed):
        holders = union_all(
            select(witnesses.c.mind_id, witnesses.c.message_id).where(witnesses.c.message_id.in_(batch)),
            select(memories.c.mind_id, memories.c.id).where(memories.c.id.in_(batch)),
        )
        for mind, item in db.execute(holders):
            held[mind].append(item)
        _note_gaps_in_traces(db, batch, doomed)
        _drop_evidence(db, batch, doomed)
        revise_scenes(db, set(db.scalars(select(messages.c.scene_id).where(messages.c.id.in_(batch)))))
        stories.update(db.scalars(select(messages.c.story_id).where(messages.c.id.in_(batch)).distinct()))
        for column in belongings():
            db.execute(delete(column.table).where(column.in_(batch)))
        db.execute(update(messages).where(messages.c.id.in_(batch)).values(text=None, speaker=""))
        db.execute(
            update(items).where(items.c.id.in_(batch)).values(erased_at=now, revision=items.c.revision + 1)
        )
    end_emptied_stories(db, stories)
    for mind, its_items in held.items():
        note_changes(db, mind, its_items)
    scrub_after_commit(db)
    reindex_after_commit(db, held)


def _hand_back(db: Connection, going: list[ItemId]) -> None:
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


def _drop_evidence(db: Connection, lines: list[ItemId], doomed: Collection[ItemId]) -> None:
    """Take messages out of the evidence for the memories that outlive them."""
    repeats = (derivations.c.role == Role.REPEATED) & derivations.c.source_id.in_(lines)
    survivors = {
        each for each in db.scalars(select(derivations.c.derived_id).where(repeats)) if each not in doomed
    }
    db.execute(delete(derivations).where(repeats))
    for memory in survivors:
        recount(db, memory)


def _note_gaps_in_traces(db: Connection, batch: list[ItemId], doomed: Collection[ItemId]) -> None:
    holders = db.scalars(select(derivations.c.derived_id).where(derivations.c.source_id.in_(batch)))
    by_gaps: dict[int, list[ItemId]] = defaultdict(list)
    for reply, gaps in Counter(reply for reply in holders if reply not in doomed).items():
        by_gaps[gaps].append(reply)
    for gaps, replies in by_gaps.items():
        for some in batches(replies):
            db.execute(
                update(traces).where(traces.c.id.in_(some)).values(forgotten=traces.c.forgotten + gaps)
            )


def discard_reply(db: Connection, reply: ItemId, now: datetime) -> Erasure:
    """Erase an unwanted reply and what was made from it. No other message goes or changes."""
    answers = db.scalars(select(derivations.c.derived_id).filter_by(source_id=reply, role=Role.ANSWERED))
    return erase(db, [reply], now, spared=set(answers), secret=False)


def keep_only_witnesses(db: Connection, message: ItemId, characters: Collection[CharacterId]) -> None:
    """Take a message from every witness but these characters."""
    staying = select(minds.c.id).where(minds.c.character_id.in_(characters))
    db.execute(delete(witnesses).filter_by(message_id=message).where(witnesses.c.mind_id.not_in(staying)))


def take_back(
    db: Connection, place: Place, message: ItemId, now: datetime, *, secret: bool = True
) -> tuple[Erasure, list[str]]:
    """Erase a message. Return what went, and the outside ids of those replies that the chat still shows."""
    sent = db.execute(
        select(deliveries).filter_by(place_id=place.id).where(deliveries.c.message_id >= message)
    ).all()
    erased = erase(db, [message], now, secret=secret)
    return erased, [row.outside_id for row in sent if row.message_id in erased.kinds]
