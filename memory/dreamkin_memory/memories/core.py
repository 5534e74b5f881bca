"""The core memories: what a friend knows without having to search for it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import Connection, or_

from dreamkin_memory.base.text import tokens
from dreamkin_memory.gate import Gate
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Outcome, Provenance
from dreamkin_memory.memories.storing import ACTIVE
from dreamkin_memory.store.tables.knowledge import memories

_WEIGHTY = 0.8  # a fact of this significance is core in a DM, whatever its dream called it
_PLAN_LAPSES = timedelta(days=90)
_PER_ROW = 8  # tokens
_CANDIDATES = or_(
    memories.c.outcome == Outcome.OPEN,
    (memories.c.kind == MemoryKind.FACT)
    & or_(
        memories.c.exact,
        memories.c.pinned,
        memories.c.form.in_((Form.CORE, Form.YEARLY, Form.SHARED)),
        memories.c.significance >= _WEIGHTY,
    ),
)
_LIVED = memories.c.provenance != Provenance.READ


@dataclass(frozen=True)
class CoreMemories:
    """Each list is in the order in which its memories were made, so that a prompt's start stays the same."""

    standing: list[Memory]
    personal: list[Memory]  # in a group: the health and the pinned facts of those who are being answered


def core_memories(
    db: Connection, gate: Gate, person: str | None, answering: Collection[str], today: date, budget: int
) -> CoreMemories:
    """Read the core memories of `person`'s DM or, without one, of a group, which borrows none."""
    held = [
        each
        for each in gate.memories(db, ACTIVE, _CANDIDATES, _LIVED)
        if (each.mind == gate.mind.id or (person and each.about == person)) and not _lapsed(each, today)
    ]
    if person:
        return CoreMemories(_most_needed(held, budget), [])
    private = [each for each in held if each.kind is MemoryKind.FACT and (each.exact or each.pinned)]
    common = [each for each in held if (each.outcome or each.form is not Form.PLAIN) and each not in private]
    theirs = [each for each in private if (each.about or each.told_by) in answering]
    return CoreMemories(_most_needed(common, budget), _most_needed(theirs, budget // 3))


def _lapsed(memory: Memory, today: date) -> bool:
    """Whether a plan is long past without news. A promise stays until it is kept."""
    since = memory.when.day if memory.when else memory.said_at.date()
    return memory.outcome is Outcome.OPEN and not memory.exact and today - since > _PLAN_LAPSES


def _most_needed(held: Sequence[Memory], budget: int) -> list[Memory]:
    """Take health, safety and promises first, then what was pinned, and then the weightiest."""

    def need(memory: Memory) -> tuple[object, ...]:
        marked = memory.form is not Form.PLAIN or memory.outcome is Outcome.OPEN
        return memory.exact, memory.pinned, memory.significance + 0.3 * marked, memory.said_at

    kept = []
    for each in sorted(held, key=need, reverse=True):
        if (size := tokens(each.text) + _PER_ROW) <= budget:
            kept.append(each)
            budget -= size
    return sorted(kept, key=lambda each: each.id)
