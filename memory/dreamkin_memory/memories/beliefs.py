"""How beliefs are revised: repeated, superseded, contested and settled."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, or_, select, update

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import WANTED_MEMORIES, Gate
from dreamkin_memory.log.derivation import Role, Source, derive
from dreamkin_memory.log.minds import get_mind
from dreamkin_memory.log.records import Correction, Memory, Message, Provenance
from dreamkin_memory.memories.entities import things_in
from dreamkin_memory.memories.storing import CURRENT, NewMemory, remember, update_memory
from dreamkin_memory.store.rows import among_ids
from dreamkin_memory.store.tables.conversations import derivations, messages
from dreamkin_memory.store.tables.knowledge import conflicts, memories
from dreamkin_memory.store.transactions import recheck_before_commit

EVIDENCE = (Role.CITED, Role.REPEATED)
_DOUBT_LEFT = 0.7  # each time that a person says it again


@dataclass(frozen=True)
class BeliefHistory:
    """Why a memory is believed, and how it stands to others."""

    memory: Memory
    sources: list[Message]
    premises: list[Memory]  # the memories that it was drawn from
    earlier: list[Memory]  # what was believed before it, latest first
    mistakes: list[Memory]  # what it corrected, which was never true
    later: list[Memory]  # what has replaced it, in order
    rivals: list[Memory]  # those that it is in open conflict with


_REPLACED_BY = memories.c.superseded_by.in_(bindparam("beliefs"))  # with `among_ids`, SQLite misses its index
_ONCE_TRUE = memories.c.corrected.is_distinct_from(Correction.WRONG)
_ANSWERS = select(derivations).where(
    among_ids(derivations.c.derived_id, "lines"), derivations.c.role == Role.ANSWERED
)
_MISLED = (
    select(*derivations.c["derived_id", "source_id"])
    .join(memories, memories.c.id == derivations.c.derived_id)
    .where(among_ids(derivations.c.source_id, "lines"), derivations.c.role.in_(EVIDENCE), ~_ONCE_TRUE)
)
_CONFLICTS = (
    select(conflicts)
    .join(memories, memories.c.id == conflicts.c.later_id)
    .where(CURRENT, memories.c.mind_id == bindparam("mind"))
    .order_by(conflicts.c.later_id.desc())
)


def repeat(db: Connection, memory: ItemId, line: Message) -> bool:
    """Add a message that says the same again. Return whether it was new."""
    evidence = (derivations.c.derived_id == memory) & derivations.c.role.in_(EVIDENCE)
    known = set(db.scalars(select(derivations.c.source_id).where(evidence)))
    if line.id in known:
        return False
    db.execute(delete(derivations).filter_by(derived_id=memory, source_id=line.id))
    derive(db, memory, [Source(line, Role.REPEATED)])
    if len(known) == 1:  # from now on, either of the two bears it out alone
        db.execute(update(derivations).where(evidence).values(role=Role.REPEATED))
    recount(db, memory)
    update_memory(db, memory, archived=False)
    return True


def recount(db: Connection, memory: ItemId) -> None:
    """Bring a memory's dates and confidence into line with the messages that now say it."""
    said = db.execute(
        select(*messages.c["said_at", "character_id", "speaker"], derivations.c.role)
        .join(derivations, derivations.c.source_id == messages.c.id)
        .where(derivations.c.derived_id == memory, derivations.c.role.in_(EVIDENCE))
    ).all()
    before = db.execute(select(*memories.c["times", "confidence", "told_by"]).filter_by(id=memory)).one()
    if said:
        told = [line.role for line in said if line.character_id is None]  # a character's echo adds nothing
        times = max(told.count(Role.REPEATED) + (Role.CITED in told), 1)  # cited lines tell it together
        doubt = (1 - before.confidence) * _DOUBT_LEFT ** (times - before.times)
        dates = [line.said_at for line in said]
        confidence = min(max(1 - doubt, 0.3), 1.0)
        update_memory(
            db, memory, times=times, confidence=confidence, said_at=max(dates), first_said_at=min(dates)
        )
        if before.told_by not in (None, *(line.speaker for line in said)):
            update_memory(db, memory, told_by=said[0].speaker)


def supersede(db: Connection, old: ItemId, new: ItemId) -> None:
    """Replace one belief with another.

    The old belief keeps its words, dates and sources, and is from now on recalled only as past.
    """
    since = db.scalar(select(memories.c.said_at).filter_by(id=new))
    update_memory(db, old, superseded_by=new, superseded_at=since)
    recheck_before_commit(db)


def overrule(db: Connection, old: ItemId, new: ItemId, how: Correction) -> None:
    """Replace a belief because a person says so. One that was never true is no part of the past."""
    supersede(db, old, new)
    update_memory(db, old, corrected=how)
    if how is Correction.WRONG:
        close_gap(db, old)


def contest(db: Connection, one: ItemId, other: ItemId) -> None:
    """Note a conflict. It stays open for as long as neither side is superseded."""
    pair = {"earlier_id": min(one, other), "later_id": max(one, other)}
    db.execute(delete(conflicts).filter_by(**pair))
    db.execute(insert(conflicts).values(**pair))


def settle(db: Connection, winner: ItemId, *, of: ItemId) -> None:
    """End the conflicts that the memory `of` is in, in favour of `winner`."""
    for rival in _rivals(db, of):
        if rival != winner:
            supersede(db, rival, winner)


def open_conflicts(db: Connection, gate: Gate) -> list[tuple[Memory, Memory]]:
    """List the pairs of beliefs that contradict each other, newest first."""
    pairs = db.execute(_CONFLICTS, {"mind": gate.mind.id}).all()
    sides = _by_id(db, gate, [side for pair in pairs for side in pair])
    return [(sides[a], sides[b]) for a, b in pairs if a in sides and b in sides and sides[a].active]


def replace_belief(
    db: Connection, memory: Memory, text: str, how: Correction, now: datetime, said: Message | None
) -> ItemId:
    """Put a person's words in place of a belief, and of those that contradicted it."""
    new_memory = NewMemory(
        memory.kind,
        text.strip(),
        [said or memory],
        Provenance.TOLD if said else Provenance.SEEDED,
        confidence=0.95,
        significance=memory.significance,
        form=memory.form,
        about=memory.about if memory.about and memory.about in text else None,
        told_by=said.speaker.name if said else None,
        outcome=memory.outcome,
        exact=memory.exact,
        pinned=memory.pinned,
        things=things_in(db, memory.mind, text),
    )
    corrected = remember(db, get_mind(db, memory.mind), new_memory)
    update_memory(db, corrected, said_at=now, first_said_at=now)
    for rival in _rivals(db, memory.id):
        overrule(db, rival, corrected, Correction.CHANGED)
    overrule(db, memory.id, corrected, how)
    return corrected


def belief_history(db: Connection, gate: Gate, memory: ItemId) -> BeliefHistory | None:
    """Read why a memory is believed. None if the memory is gone or out of reach."""
    found = _by_id(db, gate, [memory]).get(memory)
    if found is None:
        return None
    later, last = [], found
    while last.superseded_by and (step := gate.memories(db, memories.c.id == last.superseded_by)):
        later.append(last := step[0])
    cited = select(derivations.c.source_id).filter_by(derived_id=memory, role=Role.CITED)
    return BeliefHistory(
        memory=found,
        sources=gate.sources(db, [memory])[memory],
        premises=gate.memories(db, memories.c.id.in_(cited)),
        earlier=past_of(db, gate, [memory]),
        mistakes=gate.memories(db, memories.c.superseded_by == memory, ~_ONCE_TRUE),
        later=later,
        rivals=gate.memories(db, memories.c.id.in_(_rivals(db, memory))) if found.active else [],
    )


def past_of(db: Connection, gate: Gate, beliefs: Collection[ItemId]) -> list[Memory]:
    """All that was true before these beliefs and that they have replaced, directly or not, latest first."""
    past: list[Memory] = []
    while step := gate.memories(db, _REPLACED_BY, _ONCE_TRUE, beliefs=list(beliefs)):
        past += step
        beliefs = [each.id for each in step]
    return sorted(past, key=lambda each: each.said_at, reverse=True)


def misleading_among(db: Connection, gate: Gate, lines: Collection[ItemId]) -> set[ItemId]:
    """Find which of some lines told, or answered the telling of, a belief that was never true."""
    telling = [(line, line) for line in lines]
    telling += [(link.derived_id, link.source_id) for link in db.execute(_ANSWERS, {"lines": list(lines)})]
    links = db.execute(_MISLED, {"lines": [told for _, told in telling]}).all()
    mistakes = _by_id(db, gate, [link.derived_id for link in links])
    misled = {link.source_id for link in links if link.derived_id in mistakes}
    return {line for line, told in telling if told in misled}


def close_gap(db: Connection, erased: ItemId) -> None:
    """Pass what a memory replaced to its own replacement or, if it has none, have that believed again."""
    heir = db.execute(select(*memories.c["superseded_by", "superseded_at"]).filter_by(id=erased)).one()
    for old in db.scalars(select(memories.c.id).filter_by(superseded_by=erased)).all():
        update_memory(db, old, superseded_by=heir.superseded_by, superseded_at=heir.superseded_at)
        if heir.superseded_by is None:
            update_memory(db, old, corrected=None)


def _rivals(db: Connection, memory: ItemId) -> list[ItemId]:
    opposed = or_(
        memories.c.id.in_(select(conflicts.c.later_id).filter_by(earlier_id=memory)),
        memories.c.id.in_(select(conflicts.c.earlier_id).filter_by(later_id=memory)),
    )
    return list(db.scalars(select(memories.c.id).where(CURRENT, opposed)))


def _by_id(db: Connection, gate: Gate, wanted: Sequence[ItemId]) -> dict[ItemId, Memory]:
    return {each.id: each for each in gate.memories(db, WANTED_MEMORIES, wanted=wanted)} if wanted else {}
