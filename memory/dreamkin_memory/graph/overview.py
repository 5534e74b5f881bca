"""A mind's graph as a whole: what its current memories name, and which of those they name together."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from sqlalchemy import Connection, select

from dreamkin_memory.access import Gate
from dreamkin_memory.graph.writing import ThingKind
from dreamkin_memory.ids import ItemId
from dreamkin_memory.memories import CURRENT
from dreamkin_memory.store.tables.memories import entities, memories, mentions, relations

_NAMED = (
    select(mentions, entities.c.kind)
    .join_from(mentions, memories)
    .join(entities, entities.c.id == mentions.c.entity_id)
    .where(CURRENT)
    .order_by(mentions.c.memory_id, mentions.c.key)
)
_TIES = select(relations).join_from(relations, memories).where(CURRENT).order_by(relations.c.memory_id)


@dataclass(frozen=True)
class Node:
    id: int
    name: str
    kind: ThingKind
    memories: int


@dataclass(frozen=True)
class Link:
    one: Node
    relation: str | None  # none if they are only named together
    other: Node
    memory: ItemId  # the latest that says so


@dataclass(frozen=True)
class Web:
    nodes: list[Node]  # the most named first
    links: list[Link]


def whole_web(db: Connection, gate: Gate) -> Web:
    rows = gate.derived(db, _NAMED, memories)
    names: dict[int, Counter[str]] = defaultdict(Counter)
    within: dict[ItemId, set[int]] = defaultdict(set)
    for row in rows:
        names[row.entity_id][row.name] += 1
        within[row.memory_id].add(row.entity_id)
    times = Counter(entity for named in within.values() for entity in named)
    kinds = {row.entity_id: ThingKind(row.kind) for row in rows}
    nodes = {
        entity: Node(entity, names[entity].most_common(1)[0][0], kinds[entity], number)
        for entity, number in times.most_common()
    }
    ties = {(t.subject_id, t.relation, t.object_id): t.memory_id for t in gate.derived(db, _TIES, memories)}
    tied = {frozenset((one, other)) for one, _, other in ties}
    together = {
        (one, None, other): memory
        for memory, named in within.items()
        for one, other in combinations(sorted(named), 2)
        if frozenset((one, other)) not in tied
    }
    links = [
        Link(nodes[one], relation, nodes[other], memory)
        for (one, relation, other), memory in (*ties.items(), *together.items())
    ]
    return Web(list(nodes.values()), links)
