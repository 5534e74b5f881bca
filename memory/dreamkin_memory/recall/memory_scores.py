"""Reads ranked ids through the gate, and gives memories their due among the messages."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from heapq import nlargest

from sqlalchemy import Connection, select

from dreamkin_memory.base.text import tokens
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import WANTED_MEMORIES, Gate
from dreamkin_memory.log.records import Memory, MemoryKind, Message
from dreamkin_memory.memories.beliefs import EVIDENCE
from dreamkin_memory.memories.graph import neighbours
from dreamkin_memory.memories.strength import strength
from dreamkin_memory.recall.ranking import Match
from dreamkin_memory.store.rows import among_ids
from dreamkin_memory.store.tables.conversations import derivations

Wanted = Callable[[Message | Memory], bool]

# In points of score, and set by judgement. Two points is a clear lead.
_SIGNIFICANCE = 2.0
_FADING = 1.5
_DOUBT = 1.0
_HOP = 2.0
_NEXT_NEIGHBOUR = 1.0
_MOST_NEIGHBOURS = 8  # from one memory
_HOP_RELEVANCE = 0.7
_HOPS_FROM = 3  # memories
_STANDS_IN = 0.75  # the share of a line's relevance that a memory needs to take its place
_OUTDATES = 0.3  # the same for a superseded one, whose line would mislead
_SAYS_MORE = 12  # tokens, about a sentence
_LINE_BEHIND_MEMORY = 1.0  # points of score
_MADE_OF = select(*derivations.c["source_id", "derived_id"]).where(
    among_ids(derivations.c.source_id, "lines"), derivations.c.role.in_(EVIDENCE)
)


@dataclass(frozen=True)
class Found:
    item: Message | Memory
    match: Match


@dataclass(frozen=True)
class MemoryScorer:
    """One search's reading of its matches."""

    db: Connection
    gate: Gate
    now: datetime
    memory_relevance: Mapping[ItemId, float]  # of every memory among the candidates, over the floor or not
    wanted: Wanted

    def read(self, matches: Sequence[Match]) -> list[Found]:
        """Read some matches through the gate, in no order, and perhaps with an item twice."""
        readable = self.gate.lasting(self.db, [match.id for match in matches])
        found = [Found(readable[match.id], match) for match in matches if match.id in readable]
        if self.memory_relevance:
            found = self._stand_in(found)
            found = [self._weigh(each) for each in self._as_believed_now([*found, *self._hop(found)])]
        return [each for each in found if self.wanted(each.item)]

    def _stand_in(self, found: Sequence[Found]) -> list[Found]:
        """Put memories in place of the lines that they were made from.

        A line stays if it has more to do with the query than anything that was made of it, and follows
        behind if it says much more. An episode takes no line's place: it cites its whole scene, and has left
        most of that out.
        """
        lines = [each.item.id for each in found if isinstance(each.item, Message)]
        links = self.db.execute(_MADE_OF, {"lines": lines}).all()
        made = self._memories([link.derived_id for link in links])
        made_of: dict[ItemId, list[Memory]] = defaultdict(list)
        for link in links:
            memory = made.get(link.derived_id)
            if (
                memory
                and memory.kind is not MemoryKind.EPISODE
                and (memory.superseded_by or self.wanted(memory))
            ):
                made_of[link.source_id].append(memory)
        return [kept for each in found for kept in self._or_memory(each, made_of[each.item.id])]

    def _or_memory(self, line: Found, made: Sequence[Memory]) -> list[Found]:
        best = max(made, key=lambda memory: self._relevance(memory.id), default=None)
        needed = _OUTDATES if best and best.superseded_by else _STANDS_IN
        if best is None or self._relevance(best.id) < needed * line.match.relevance:
            return [line]
        memory = Found(best, replace(line.match, id=best.id, answered=None))
        outdated = any(each.superseded_by for each in made)
        if outdated or tokens(line.item.text) - tokens(best.text) < _SAYS_MORE:
            return [memory]
        return [
            memory,
            replace(line, match=replace(line.match, score=line.match.score - _LINE_BEHIND_MEMORY)),
        ]

    def _hop(self, found: Sequence[Found]) -> list[Found]:
        """What the best memories share a person, place or thing with.

        An episode may have dozens of neighbours, so each falls further behind, the least relevant last.
        """
        starts = [each.match for each in found if isinstance(each.item, Memory)][:_HOPS_FROM]
        linked = neighbours(self.db, self.gate, [start.id for start in starts]) if starts else {}
        hops = [
            Match(item, start.score - _HOP - _NEXT_NEIGHBOUR * at, start.relevance * _HOP_RELEVANCE)
            for start in starts
            for at, item in enumerate(
                nlargest(_MOST_NEIGHBOURS, linked[start.id], lambda it: (self._relevance(it), it))
            )
        ]
        reached = self._memories([hop.id for hop in hops])
        return [Found(reached[hop.id], hop) for hop in hops if hop.id in reached]

    def _relevance(self, memory: ItemId) -> float:
        return self.memory_relevance.get(memory, 0.0)

    def _as_believed_now(self, found: Sequence[Found]) -> list[Found]:
        """Follow a memory to what is believed now.

        A superseded belief leads to its replacement. If that is out of reach, neither is recalled.
        """
        current: list[Found] = []
        while found:
            heirs = [each.item.superseded_by if isinstance(each.item, Memory) else None for each in found]
            current += [each for each, heir in zip(found, heirs, strict=True) if heir is None]
            read = self._memories([heir for heir in heirs if heir])
            found = [
                Found(read[heir], replace(each.match, id=heir))
                for each, heir in zip(found, heirs, strict=True)
                if heir and heir in read
            ]
        return current

    def _weigh(self, found: Found) -> Found:
        memory = found.item
        if isinstance(memory, Message):
            return found
        worth = (
            _SIGNIFICANCE * memory.significance
            - _FADING * (1 - strength(memory, self.now))
            - _DOUBT * (1 - memory.confidence)
        )
        return Found(memory, replace(found.match, score=found.match.score + worth))

    def _memories(self, ids: Sequence[ItemId]) -> dict[ItemId, Memory]:
        found = self.gate.memories(self.db, WANTED_MEMORIES, wanted=ids) if ids else []
        return {each.id: each for each in found}
