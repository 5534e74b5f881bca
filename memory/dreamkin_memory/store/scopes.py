"""Writes that name a circle, and so run beside those of other circles.

A write that names none excludes all others. One that names a circle excludes only those, and the writes of
the same person's DMs or the same server. It may make only the changes listed here. At any other, it is undone
and run again alone. So an erasure, a share, a link or a new kind of write is never run beside anything.
"""

import re
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self, TypeVar

from sqlalchemy import ColumnElement, Integer, Select, Text, bindparam, func, literal_column, select

from dreamkin_memory.base.types import CircleId, MindId, PlaceId
from dreamkin_memory.store.tables.audience import circles, minds, places

T = TypeVar("T")

# A table belongs here if each of its rows is written for one circle only, and if a write for another circle
# that has read the row is still right should it change. A DM's reply relies on the revisions of a group's
# items, and every scope on which circle a place is in: so neither `items` nor `places` may be updated.
_ONLY_ADDED = """attachments call_inputs calls changes consents doubted_memories growth_steps items lookups
mentions messages nicknames relations reminders summaries traces witnesses"""
_NEVER_DELETED = """call_memories disclosures entities grown_scenes growth_states memberships memories minds
outbox scenes"""
_ANY_CHANGE = """age_restricted callbacks conflicts deliveries derivations doubts dreams leases looks
partial_messages raised_goals reflections sheets sleepers unanswered vectors"""
_ALLOWED = {
    "INSERT INTO": {*_ANY_CHANGE.split(), *_NEVER_DELETED.split(), *_ONLY_ADDED.split()},
    "UPDATE": {*_ANY_CHANGE.split(), *_NEVER_DELETED.split()},
    "DELETE FROM": {*_ANY_CHANGE.split()},
}
_WRITE = re.compile(r'\b(INSERT INTO|DELETE FROM|(?<!FOR )(?<!DO )UPDATE) "?(\w+)')
_KNOWN = ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "SAVEPOINT", "RELEASE", "ROLLBACK")


class NeedsSoleTurnError(Exception):
    """A write that named a circle has reached beyond it."""


def _owner_of(circle: ColumnElement[int]) -> Select[int]:
    owner = func.coalesce(-circles.c.person_id, circles.c.parent_id, circles.c.id)
    return select(owner.label("owner")).where(circles.c.id == circle)


_FIRST, _SECOND = bindparam("first", type_=Integer), bindparam("second", type_=Text)
_CIRCLE_OF_PLACE = select(places.c.circle_id)
OWNERS = {  # each finds the number of a scope's lock
    "circle": _owner_of(_FIRST),
    "mind": _owner_of(select(minds.c.circle_id).where(minds.c.id == _FIRST).scalar_subquery()),
    "place": _owner_of(_CIRCLE_OF_PLACE.where(places.c.id == _FIRST).scalar_subquery()),
    "address": _owner_of(
        _CIRCLE_OF_PLACE.filter_by(
            platform=bindparam("first", type_=Text), outside_id=_SECOND
        ).scalar_subquery()
    ),
    "spending": select(literal_column("0", Integer).label("owner")),  # no circle or person has this id
}


@dataclass(frozen=True)
class Scope:
    """A circle, by whatever the writer knows of it. It is looked up once nothing can move it."""

    kind: str
    first: int | str = 0
    second: str | None = None

    @classmethod
    def circle(cls, circle: CircleId) -> Self:
        return cls("circle", circle)

    @classmethod
    def mind(cls, mind: MindId) -> Self:
        return cls("mind", mind)

    @classmethod
    def place(cls, place: PlaceId) -> Self:
        return cls("place", place)

    @classmethod
    def address(cls, platform: str, outside_id: str) -> Self:
        return cls("address", platform, outside_id)

    @classmethod
    def spending(cls) -> Self:
        """The record of model calls, which belongs to no circle. Calls under a cap take turns in it."""
        return cls("spending")


@lru_cache(maxsize=2048)
def overreach(statement: str) -> str | None:
    """Say what a statement does that a write which named a circle may not."""
    if not statement.lstrip("( \n").startswith(_KNOWN):
        return statement[:30]
    writes = _WRITE.findall(statement)
    return next((f"{verb} {table}" for verb, table in writes if table not in _ALLOWED[verb]), None)


class ScopedWrites:
    """Runs the writes of each scope in the order in which they came, and several scopes at once."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, "store-scoped")
        self._lock = threading.Lock()
        self._waiting: dict[Scope, deque[tuple[Callable[[], Any], Future[Any]]]] = {}

    def submit(self, scope: Scope, work: Callable[[], T]) -> Future[T]:
        outcome = Future[T]()
        with self._lock:
            if scope not in self._waiting:
                self._threads.submit(self._drain, scope)
            self._waiting.setdefault(scope, deque()).append((work, outcome))
        return outcome

    def close(self) -> None:
        self._threads.shutdown()

    def _drain(self, scope: Scope) -> None:
        while True:
            with self._lock:
                if not self._waiting[scope]:
                    del self._waiting[scope]
                    return
                work, outcome = self._waiting[scope].popleft()
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(work())
                except BaseException as error:  # noqa: BLE001 (it is raised where the write is awaited)
                    outcome.set_exception(error)
