"""Links everything that is derived to its sources, and refuses to build on a source that has changed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from sqlalchemy import Connection, select

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.store.rows import add_row, add_rows, among_ids, find_rows
from dreamkin_memory.store.tables.conversations import derivations, items
from dreamkin_memory.store.transactions import batches

_REVISIONS = select(items.c.id, items.c.revision).where(among_ids(items.c.id, "read"))


class ItemKind(StrEnum):
    MESSAGE = "message"
    MEMORY = "memory"
    SUMMARY = "summary"
    DOUBT = "doubt"  # what a dream could not verify
    TRAIT = "trait"  # a step in a character's growth


class Role(StrEnum):
    """What a source was to the thing made from it."""

    CITED = "cited"
    INHERITED = "inherited"  # a message behind a cited memory
    ANSWERED = "answered"
    REPEATED = "repeated"  # one of several messages that each say what a memory does
    CONTEXT = "context"  # no evidence for a memory, but it lent it words or was its occasion
    # The rest were only in a reply's prompt, and the reply may owe them nothing.
    RECENT = "recent"
    SUMMARY = "summary"
    RECALLED = "recalled"
    CORE = "core"
    PERSONA = "persona"

    @property
    def essential(self) -> bool:
        return self in (Role.CITED, Role.INHERITED, Role.ANSWERED)


class Item(Protocol):
    """An item as it was when it was read."""

    @property
    def id(self) -> ItemId: ...

    @property
    def revision(self) -> int: ...


@dataclass(frozen=True)
class Source:
    item: Item
    role: Role = Role.CITED


def new_item(db: Connection, kind: ItemKind) -> ItemId:
    return ItemId(add_row(db, items, kind=kind))


def unchanged(db: Connection, read: Iterable[Item]) -> set[ItemId]:
    """Find which items are still as they were read. In a write, they stay so until it commits."""
    same: set[ItemId] = set()
    for batch in batches(read):
        now = dict(db.execute(_REVISIONS, {"read": [item.id for item in batch]}).all())
        same.update(item.id for item in batch if now.get(item.id) == item.revision)
    return same


def require_unchanged(db: Connection, read: Sequence[Item]) -> None:
    if unchanged(db, read) != {item.id for item in read}:
        raise StaleSourceError


def derive(db: Connection, derived: ItemId, sources: Sequence[Source]) -> None:
    """Add sources to an item, or raise `StaleSourceError`. A source given twice keeps its first role."""
    require_unchanged(db, [source.item for source in sources])
    roles: dict[ItemId, Role] = {}
    for source in sources:
        roles.setdefault(source.item.id, source.role)
    for role, behind in ((Role.CITED, Role.INHERITED), (Role.CONTEXT, Role.CONTEXT)):
        for message in _behind_memories(db, [item for item in roles if roles[item] is role]):
            roles.setdefault(message, behind)
    link_sources(db, derived, roles)


def link_sources(db: Connection, derived: ItemId, roles: Mapping[ItemId, Role]) -> None:
    """Add bare links from an item to its sources, which are not checked and bring none of their own."""
    known = {row.source_id: row.position for row in find_rows(db, derivations, derived_id=derived)}
    last = max(known.values(), default=0)
    rows = [
        {"derived_id": derived, "source_id": item, "role": role, "position": position}
        for position, (item, role) in enumerate(roles.items(), start=last + 1)
        if item not in known
    ]
    add_rows(db, derivations, *rows)


def _behind_memories(db: Connection, cited: Sequence[ItemId]) -> list[ItemId]:
    """List the messages behind some memories.

    Every memory links straight to all the messages behind it, so the gate never has to walk a chain.
    """
    if not cited:
        return []
    memory, message = items.alias(), items.alias()
    query = (
        select(derivations.c.source_id)
        .join(memory, memory.c.id == derivations.c.derived_id)
        .join(message, message.c.id == derivations.c.source_id)
        .where(memory.c.kind == ItemKind.MEMORY, message.c.kind == ItemKind.MESSAGE)
    )
    return [item for batch in batches(cited) for item in db.scalars(query.where(memory.c.id.in_(batch)))]
