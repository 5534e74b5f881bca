"""A view of the store through which nothing is committed unless a check, such as of a lease, passes."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, contextmanager

from sqlalchemy import Connection

from dreamkin_memory.ids import CircleId
from dreamkin_memory.store import Store, T

# Gives the sole right to change a circle's minds, for as long as its store is in use.
Claim = Callable[[CircleId], AbstractAsyncContextManager[Store]]


class Fenced(Store):
    def __init__(self, store: Store, check: Callable[[Connection], None]) -> None:
        vars(self).update(vars(store))
        self._unfenced, self._check = store, check

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._unfenced.writing() as db:
            self._check(db)
            yield db

    def queue(self, work: Callable[[Connection], T], *, first: bool = False) -> Future[T]:
        def checked(db: Connection) -> T:
            self._check(db)
            return work(db)

        return self._unfenced.queue(checked, first=first)
