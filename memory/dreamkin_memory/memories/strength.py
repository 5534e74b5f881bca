"""How strong a memory is, and how clearly it comes back. Both follow from its record and the date."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from dreamkin_memory.log.records import Form, Memory, MemoryKind, Outcome, Provenance

TELLER_FADES = 0.65
DETAIL_FADES = 0.5


@dataclass(frozen=True)
class Recollected:
    """A memory in the words in which it comes back."""

    text: str
    told_by: str | None
    vague: bool  # only the gist is left: it is on the tip of the tongue


def unfading(memory: Memory) -> bool:
    """Whether a memory never fades. A promise is exact only for as long as it is open."""
    settled = memory.outcome not in (None, Outcome.OPEN)
    given = memory.provenance in (Provenance.SEEDED, Provenance.READ) and memory.dreamt_at is None
    core = memory.form in (Form.CORE, Form.YEARLY, Form.SHARED)
    return memory.pinned or given or core or memory.at_hand or (memory.exact and not settled)


def strength(memory: Memory, now: datetime) -> float:
    """Work out how strong a memory is now, from 1 towards 0.

    It fades by a power law. Unused, a trifle halves in a month, and great news in two years.
    """
    if unfading(memory):
        return 1.0
    idle = max((now - max(memory.said_at, memory.recalled_at or memory.said_at)) / timedelta(days=1), 0)
    patience = 5 * math.exp(4 * memory.significance) * math.sqrt(memory.times + memory.recalls)
    return 1 / math.sqrt(1 + idle / patience)


def as_recalled(memory: Memory, now: datetime, *, blur: bool = True) -> Recollected:
    """Word a memory as clearly as it comes back now. Who said it fades before what was said."""
    left = strength(memory, now) if blur else 1.0
    told_by = memory.told_by if left >= TELLER_FADES else None
    if left < DETAIL_FADES and memory.kind is MemoryKind.EPISODE and memory.gist:
        return Recollected(memory.gist, told_by, vague=True)
    return Recollected(memory.text, told_by, vague=False)
