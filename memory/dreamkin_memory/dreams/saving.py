"""The store's side of reconciling: finds what each claim may bear on, and commits what was decided."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Select, select

from dreamkin_memory.base.types import ItemId, SceneId
from dreamkin_memory.dreams.stages.reconcile import Belief, Case, Decision, Move, RelatedBelief
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.derivation import Role, Source, derive, require_unchanged
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Message, Outcome
from dreamkin_memory.memories.beliefs import EVIDENCE, contest, repeat, settle, supersede
from dreamkin_memory.memories.entities import things_in
from dreamkin_memory.memories.storing import NewMemory, remember, update_memory
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.tables.knowledge import memories

if TYPE_CHECKING:
    from dreamkin_memory.index.search_index import Index

_BELIEFS = (MemoryKind.FACT, MemoryKind.GOAL)
_NEAREST = 5  # for each claim
_RELATED = 0.25  # the cosine below which two sentences have nothing to do with each other


def open_cases(
    index: "Index", mind: Mind, claims: Sequence[NewMemory], known: Sequence[Message | Memory]
) -> list[Case]:
    """Find the beliefs that each claim may bear on: those like it, and those that its dream was shown.

    A new job ends the old one, though their words may have nothing in common. This blocks.
    """
    from dreamkin_memory.recall.search import similar_memories  # it brings in Qdrant, which is slow to load

    gate, cases = inner_gate(mind), list[Case]()
    claims = list({(claim.sources[0].id, claim.text): claim for claim in claims}.values())
    vectors = index.embedder.embed([claim.text for claim in claims])
    shown = [each for each in known if isinstance(each, Memory) and _may_change(each, claims)]
    for position, claim in enumerate(claims):
        line = _line_of(claim)
        near = [
            (memory, cosine)
            for memory, cosine in similar_memories(index, gate, claim.text, limit=6 * _NEAREST)
            if memory.kind in _BELIEFS and cosine >= _RELATED and _held_at(memory, line.said_at)
        ][:_NEAREST]
        with index.store.reading() as db:
            same_line = gate.memories(
                db, memories.c.id.in_(_resting_on([line])), memories.c.kind.in_(_BELIEFS)
            )
            cosines = dict.fromkeys([*shown, *same_line], 0.0) | dict(near)
            said = gate.sources(db, [memory.id for memory in cosines], context=True)
        fresh = [
            RelatedBelief(earlier.claim, cosine, [earlier.line])
            for earlier, vector in zip(cases, vectors, strict=False)
            if (cosine := float(vector @ vectors[position])) >= _RELATED and earlier.line != line
        ]
        held = [RelatedBelief(memory, cosine, said[memory.id]) for memory, cosine in cosines.items()]
        cases.append(Case(claim, line, [*held, *sorted(fresh, key=lambda each: -each.cosine)[:_NEAREST]]))
    return cases


def _may_change(belief: Memory, claims: Sequence[NewMemory]) -> bool:
    cited = any(belief in claim.sources for claim in claims)
    return cited or belief.outcome is Outcome.OPEN or belief.form in (Form.CORE, Form.YEARLY)


def keep(
    db: Connection, mind: Mind, episodes: Sequence[NewMemory], decisions: Sequence[Decision], now: datetime
) -> dict[ItemId, SceneId]:
    """Store a dream's episodes and claims, and return each new memory with the scene that gave it.

    Raise `StaleSourceError` if anything that they rest on has changed.
    """
    kept = {
        _store(db, mind, episode, now): _line_of(episode).scene
        for episode in episodes
        if not _told(db, mind, episode)
    }
    stored: dict[int, ItemId] = {}  # by the identity of each claim
    ended: set[ItemId] = set()

    def find(belief: Belief) -> ItemId:
        if isinstance(belief, NewMemory):
            return stored[id(belief)]
        require_unchanged(db, [belief])
        return belief.id

    for decision in decisions:
        claim, line = decision.case.claim, decision.case.line
        moves = [(move, find(belief)) for move, belief in decision.moves]
        same = next((old for move, old in moves if move is Move.REPEATS), None)
        new = stored[id(claim)] = same or _store(db, mind, claim, now)
        if same is None:
            kept[new] = line.scene
        else:
            _restate(db, same, claim)
        for move, old in moves:
            if move is Move.CONFLICTS and old != new:
                contest(db, old, new)
            elif move is Move.REPLACES and old not in ended:  # a job and a notice can both end one belief
                _replace(db, old, new, line)
                ended.add(old)
    return kept


def _store(db: Connection, mind: Mind, memory: NewMemory, now: datetime) -> ItemId:
    """Store a memory, tied also to the known things that it names, which a model may not list again.

    Their spelling must be exact, or Will would be in every plan.
    """
    known = [thing for thing in things_in(db, mind.id, memory.text) if thing.name in memory.text]
    return remember(db, mind, replace(memory, dreamt_at=now, things=[*memory.things, *known]))


def _restate(db: Connection, memory: ItemId, claim: NewMemory) -> None:
    """Count a claim as a further telling of a memory, which may show that it matters more than it seemed."""
    line = _line_of(claim)
    if repeat(db, memory, line) and claim.about == line.speaker.name and _latest(db, memory) == memory:
        settle(db, memory, of=memory)
    derive(db, memory, [Source(each, Role.CONTEXT) for each in claim.sources if isinstance(each, Message)])
    if (
        claim.form is not Form.PLAIN
        and db.scalar(select(memories.c.form).filter_by(id=memory)) != Form.YEARLY
    ):
        update_memory(db, memory, form=claim.form)
    if claim.exact:
        update_memory(db, memory, exact=True)


def _told(db: Connection, mind: Mind, episode: NewMemory) -> bool:
    """Whether an episode is held already. A scene that is dreamt again may still have its episode."""
    same_lines = memories.c.id.in_(_resting_on(episode.sources))
    dreamt = (memories.c.kind == MemoryKind.EPISODE) & memories.c.dreamt_at.is_not(None)
    return bool(inner_gate(mind).memories(db, same_lines, dreamt, limit=1))


def _replace(db: Connection, old: ItemId, new: ItemId, line: Message) -> None:
    """Supersede one of two beliefs. The one said later wins, whatever order they were dreamt in."""
    old, new = _latest(db, old), _latest(db, new)
    if old == new or db.scalar(_resting_on([line]).filter_by(derived_id=old)):
        return
    loser, winner = db.scalars(
        select(memories.c.id).where(memories.c.id.in_([old, new])).order_by(memories.c.said_at, memories.c.id)
    )
    supersede(db, loser, winner)


def _latest(db: Connection, memory: ItemId) -> ItemId:
    while heir := db.scalar(select(memories.c.superseded_by).filter_by(id=memory)):
        memory = heir
    return memory


def _held_at(memory: Memory, moment: datetime) -> bool:
    """Whether a belief was held at a moment.

    A past belief can be repeated only by words from its own time. Later, they are news again.
    """
    return memory.superseded_at is None or moment <= memory.superseded_at


def _resting_on(lines: Sequence[Message | Memory]) -> Select[ItemId]:
    cited = derivations.c.source_id.in_([line.id for line in lines])
    return select(derivations.c.derived_id).where(cited, derivations.c.role.in_(EVIDENCE))


def _line_of(new_memory: NewMemory) -> Message:
    line = new_memory.sources[0]
    assert isinstance(line, Message)  # the line that tells it comes first
    return line
