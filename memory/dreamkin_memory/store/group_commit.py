"""Commits together the writes that are waiting, since a commit costs more than most of them do."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

T = TypeVar("T")
Work = Callable[[Connection], Callable[[], T]]  # what it returns is called after the commit, for its result

_LONGEST_SECONDS = 0.02  # after which a commit takes on no further write
_MOST = 16  # writes, all of whose callers then wake at once


class _Write(NamedTuple):
    work: Work[Any]
    outcome: Future[Any]


class Commits:
    """Queues writes, and commits several at once.

    Each is kept or undone as a whole, whatever the others do, and none is told that it is kept early.
    """

    def __init__(
        self,
        thread: Executor,
        writing: Callable[[], AbstractContextManager[Connection]],
        spoils_all: Callable[[Exception], bool],
    ) -> None:
        self._thread, self._writing, self._spoils_all = thread, writing, spoils_all
        self._first: deque[_Write] = deque()
        self._rest: deque[_Write] = deque()

    def submit(self, work: Work[T], *, first: bool = False) -> Future[T]:
        write = _Write(work, Future())
        (self._first if first else self._rest).append(write)
        self._thread.submit(self._see_through, write)
        return write.outcome

    def _see_through(self, write: _Write) -> None:
        """Commit until a write is done. An earlier commit has often taken it on already."""
        while not write.outcome.done():
            self._commit()

    def _commit(self) -> None:
        if (write := self._next()) is None:
            return
        taken, endings = [write], []
        try:
            with self._writing() as db:
                until = time.monotonic() + _LONGEST_SECONDS
                endings.append(write.work(db))
                while len(taken) < _MOST and time.monotonic() < until and (write := self._next()):
                    taken.append(write)
                    db.exec_driver_sql("SAVEPOINT before_write")
                    try:
                        endings.append(write.work(db))
                    except Exception as error:
                        if self._spoils_all(error):
                            raise
                        db.exec_driver_sql("ROLLBACK TO before_write")
                        taken.pop().outcome.set_exception(error)
        except BaseException as error:  # noqa: BLE001 (it is raised where each write is awaited)
            for write in taken:
                write.outcome.set_exception(error)
        else:
            for write, ending in zip(taken, endings, strict=True):
                try:
                    write.outcome.set_result(ending())
                except Exception as error:  # noqa: BLE001 (likewise)
                    write.outcome.set_exception(error)

    def _next(self) -> _Write | None:
        while waiting := self._first or self._rest:
            if (write := waiting.popleft()).outcome.set_running_or_notify_cancel():
                return write
        return None
