"""Chooses what a dream is shown beside its scenes, so that it can understand "I GOT IT"."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from sqlalchemy import Connection, or_

from dreamkin_memory.base.text import tokens
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.dreams.batching import SceneBatch
from dreamkin_memory.gate import LAST_SAID_FIRST, LASTING, inner_gate
from dreamkin_memory.index.vectors import load_vectors
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Message, Outcome
from dreamkin_memory.log.refused import NOT_REFUSED
from dreamkin_memory.memories.storing import barred_to
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.transactions import Store

if TYPE_CHECKING:
    from dreamkin_memory.index.search_index import Index

T = TypeVar("T", Message, Memory)

_LINES_BEFORE = 6
_PER_ITEM = 14  # tokens, for its number and its date
_CORE_LEAD = 0.2  # added to a cosine: a home or a job may end in words that are nothing like it


def background(
    store: Store, index: Callable[[], "Index"], mind: Mind, batch: SceneBatch, budget: int
) -> tuple[Message | Memory, ...]:
    """Find the mind's open goals and related beliefs, and the lines before the batch. This blocks."""
    with store.reading() as db:
        barred = barred_to(db, mind.id)
        before = [line for line in _lines_before(db, mind, batch) if line.id not in barred]
        beliefs = [each for each in _held_then(db, mind, batch) if each.id not in barred]
    before = _within(before, budget // 4)
    budget -= sum(map(_size, before))
    if sum(map(_size, beliefs)) > budget:
        near = _nearness(store, index(), mind, batch, beliefs)
        beliefs.sort(key=lambda each: (each.outcome is Outcome.OPEN, near[each.id]), reverse=True)
    return *sorted(_within(beliefs, budget), key=lambda each: each.id), *reversed(before)


def _lines_before(db: Connection, mind: Mind, batch: SceneBatch) -> list[Message]:
    first = batch.lines[0]
    earlier = or_(
        messages.c.said_at < first.said_at, (messages.c.said_at == first.said_at) & (messages.c.id < first.id)
    )
    here = messages.c.place_id == first.place
    return inner_gate(mind).messages(
        db, here, earlier, LASTING, NOT_REFUSED, order=LAST_SAID_FIRST, limit=_LINES_BEFORE
    )


def _held_then(db: Connection, mind: Mind, batch: SceneBatch) -> list[Memory]:
    """Read the beliefs of the batch's own time, which for old history are not today's."""
    began = batch.lines[0].said_at
    return inner_gate(mind).memories(
        db,
        memories.c.kind.in_((MemoryKind.FACT, MemoryKind.GOAL)),
        ~memories.c.archived,
        memories.c.first_said_at < began,
        or_(memories.c.superseded_at.is_(None), memories.c.superseded_at >= began),
    )


def _nearness(
    store: Store, index: "Index", mind: Mind, batch: SceneBatch, beliefs: Sequence[Memory]
) -> dict[ItemId, float]:
    """Score each belief by the line that is nearest to it."""
    index.load(mind.id)
    items = [line.id for line in batch.lines] + [each.id for each in beliefs]
    with store.reading() as db:
        vectors = load_vectors(db, index.embedder.name, items)
    lines = np.array([vectors[line.id] for line in batch.lines if line.id in vectors])
    return {
        each.id: _CORE_LEAD * (each.form is not Form.PLAIN)
        + (float((lines @ vectors[each.id]).max()) if len(lines) and each.id in vectors else 0)
        for each in beliefs
    }


def _within(items: Sequence[T], budget: int) -> list[T]:
    kept = []
    for item in items:
        if _size(item) <= budget:
            kept.append(item)
            budget -= _size(item)
    return kept


def _size(item: Message | Memory) -> int:
    return tokens(item.text) + _PER_ITEM
