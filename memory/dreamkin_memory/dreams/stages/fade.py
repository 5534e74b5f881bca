"""Stage 6. Keeps a mind within its cap by merging or archiving its weakest memories. It needs no model.

Memories that never fade are never archived, so they can take a mind past its cap. An archived memory is left
out of automatic recall, but can still be found by a name.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.language.dates import Span, When
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Provenance
from dreamkin_memory.memories.storing import NewMemory
from dreamkin_memory.memories.strength import strength, unfading

_MERGED_AT_MOST = 6


@dataclass(frozen=True)
class Fading:
    archived: list[Memory]
    merged: list[NewMemory]  # each from some of the archived


def fade(active: Sequence[Memory], cap: int, now: datetime, barred: Collection[ItemId] = ()) -> Fading:
    """Choose the memories to archive or merge.

    What never fades is never archived, even if that leaves a mind above its cap.
    """
    weakest = sorted(
        (each for each in active if not unfading(each)),
        key=lambda each: (strength(each, now) * each.significance, each.id),
    )
    excess = len(active) - cap
    archived: list[Memory] = []
    months: dict[When, list[Memory]] = defaultdict(list)
    for memory in weakest:
        if excess <= 0:
            break
        archived.append(memory)
        excess -= 1
        if memory.kind is MemoryKind.EPISODE and memory.gist and memory.id not in barred:
            month = months[When(memory.said_at.date().replace(day=1), Span.MONTH)]
            month.append(memory)
            excess += len(month) % _MERGED_AT_MOST == 2  # the merged episode takes a place
    runs = [
        (month, faded[start : start + _MERGED_AT_MOST])
        for month, faded in months.items()
        for start in range(0, len(faded), _MERGED_AT_MOST)
    ]
    return Fading(archived, [_merge(month, run) for month, run in runs if len(run) > 1])


def _merge(month: When, faded: Sequence[Memory]) -> NewMemory:
    in_order = sorted(faded, key=lambda each: each.said_at)
    text = "; ".join(dict.fromkeys((each.gist or "").rstrip(".") for each in in_order))
    significance = min(max(each.significance for each in faded) + 0.2, 1)
    return NewMemory(
        MemoryKind.EPISODE,
        text,
        in_order,
        Provenance.WITNESSED,
        0.7,
        significance,
        form=Form.MERGED,
        when=month,
    )
