"""Reads the graph: all about Ana, how Ana and Leeds are connected, and the whole of it for drawing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

from sqlalchemy import ColumnElement, Connection, func, or_, select

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import Gate
from dreamkin_memory.log.people import name_key
from dreamkin_memory.log.records import Memory
from dreamkin_memory.memories.entities import Relation, ThingKind
from dreamkin_memory.memories.storing import ACTIVE, CURRENT
from dreamkin_memory.store.rows import AnyRow, among_ids
from dreamkin_memory.store.tables.knowledge import entities, memories, mentions, relations

_HUB = 25  # an entity in more memories than this links nothing in particular
_LONGEST_PATH = 4

_MENTIONS = select(mentions).join(memories, memories.c.id == mentions.c.memory_id)
_SHARED = select(mentions.c.entity_id).where(among_ids(mentions.c.memory_id, "start")).correlate(None)
_NARROW = (
    select(mentions.c.entity_id)
    .where(mentions.c.entity_id.in_(_SHARED))
    .group_by(mentions.c.entity_id)
    .having(func.count(mentions.c.memory_id.distinct()) <= _HUB)
    .correlate(None)
)
_ONE_HOP = _MENTIONS.add_columns(memories.c.told_by).where(ACTIVE, mentions.c.entity_id.in_(_NARROW))

_NAMED = (
    select(mentions, entities.c.kind)
    .join_from(mentions, memories)
    .join(entities, entities.c.id == mentions.c.entity_id)
    .where(CURRENT)
    .order_by(mentions.c.memory_id, mentions.c.key)
)
_TIES = select(relations).join_from(relations, memories).where(CURRENT).order_by(relations.c.memory_id)


@dataclass(frozen=True)
class EntityProfile:
    names: list[str]  # the most used first
    kind: ThingKind
    relations: list[Relation]
    memories: list[Memory]  # in the order in which they were said, past beliefs included


def neighbours(db: Connection, gate: Gate, start: Collection[ItemId]) -> dict[ItemId, set[ItemId]]:
    """For each of some memories, the active ones that are one hop away.

    No hop goes through someone who tells of themself: all that they say would be next to all else.
    """
    rows = gate.derived(db, _ONE_HOP, memories, start=list(start))
    tellers = {row.entity_id for row in rows if row.name == row.told_by}
    members: dict[int, set[ItemId]] = defaultdict(set)
    for row in rows:
        if row.entity_id not in tellers:
            members[row.entity_id].add(row.memory_id)
    return {each: set().union(*(m for m in members.values() if each in m)) - {each} for each in start}


def entity_profile(db: Connection, gate: Gate, name: str) -> EntityProfile | None:
    ids = _entities_called(db, gate, name)
    rows = _mentions(db, gate, mentions.c.entity_id.in_(ids))
    if not rows:
        return None
    used = [row.name for row in rows]
    held = memories.c.id.in_({row.memory_id for row in rows})
    return EntityProfile(
        names=sorted(dict.fromkeys(used), key=used.count, reverse=True),
        kind=ThingKind(db.execute(select(entities.c.kind).filter_by(id=min(ids))).scalar_one()),
        relations=_relations(db, gate, ids),
        memories=gate.memories(db, held, order=(memories.c.said_at, memories.c.id)),
    )


def find_connection(db: Connection, gate: Gate, one: str, other: str) -> list[Memory]:
    """The shortest chain of current memories that leads from one name to another, or none."""
    rows = gate.derived(
        db, _MENTIONS.where(CURRENT).order_by(memories.c.confidence.desc(), memories.c.id), memories
    )
    same: dict[str, set[int]] = defaultdict(set)  # one name may be an entity in each of several minds
    for row in rows:
        same[row.key].add(row.entity_id)
    within: dict[ItemId, set[int]] = defaultdict(set)
    for row in rows:
        within[row.memory_id] |= same[row.key]
    paths: dict[int, list[ItemId]] = {entity: [] for entity in same[name_key(one)]}
    for _ in range(_LONGEST_PATH):
        reached = dict(paths)
        for memory, named in within.items():
            if near := named & reached.keys():
                way = [*min((reached[entity] for entity in near), key=len), memory]
                if named & same[name_key(other)]:
                    found = {each.id: each for each in gate.memories(db, memories.c.id.in_(way))}
                    return [found[step] for step in way]
                paths = dict.fromkeys(named, way) | paths
    return []


def _entities_called(db: Connection, gate: Gate, name: str) -> set[int]:
    """Find the entities that go by a name, or by another name of the same entity in any mind in reach."""
    direct = {row.entity_id for row in _mentions(db, gate, mentions.c.key == name_key(name))}
    keys = {row.key for row in _mentions(db, gate, mentions.c.entity_id.in_(direct))}
    return {row.entity_id for row in _mentions(db, gate, mentions.c.key.in_(keys))}


def _relations(db: Connection, gate: Gate, ids: Collection[int]) -> list[Relation]:
    touching = or_(relations.c.subject_id.in_(ids), relations.c.object_id.in_(ids))
    ties = db.execute(select(relations).where(touching).order_by(relations.c.memory_id)).all()
    readable = _mentions(db, gate, CURRENT, memories.c.id.in_({tie.memory_id for tie in ties}))
    called = {(row.memory_id, row.entity_id): row.name for row in readable}
    found = [
        Relation(called[tie.memory_id, tie.subject_id], tie.relation, called[tie.memory_id, tie.object_id])
        for tie in ties
        if (tie.memory_id, tie.subject_id) in called
    ]
    return list(dict.fromkeys(found))


def _mentions(db: Connection, gate: Gate, *conditions: ColumnElement[bool]) -> Sequence[AnyRow]:
    in_order = _MENTIONS.where(*conditions).order_by(mentions.c.memory_id, mentions.c.key)
    return gate.derived(db, in_order, memories)


@dataclass(frozen=True)
class GraphNode:
    id: int
    name: str
    kind: ThingKind
    memories: int


@dataclass(frozen=True)
class GraphLink:
    one: GraphNode
    relation: str | None  # none if they are only named together
    other: GraphNode
    memory: ItemId  # the latest that says so


@dataclass(frozen=True)
class Graph:
    nodes: list[GraphNode]  # the most named first
    links: list[GraphLink]


def whole_graph(db: Connection, gate: Gate) -> Graph:
    rows = gate.derived(db, _NAMED, memories)
    names: dict[int, Counter[str]] = defaultdict(Counter)
    within: dict[ItemId, set[int]] = defaultdict(set)
    for row in rows:
        names[row.entity_id][row.name] += 1
        within[row.memory_id].add(row.entity_id)
    times = Counter(entity for named in within.values() for entity in named)
    kinds = {row.entity_id: ThingKind(row.kind) for row in rows}
    nodes = {
        entity: GraphNode(entity, names[entity].most_common(1)[0][0], kinds[entity], number)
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
        GraphLink(nodes[one], relation, nodes[other], memory)
        for (one, relation, other), memory in (*ties.items(), *together.items())
    ]
    return Graph(list(nodes.values()), links)
