"""Embeds in the background what would keep a search waiting, such as a history after a change of embedder."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from datetime import timedelta

from dreamkin_memory.base.failures import Backoff, report_failure
from dreamkin_memory.base.types import MindId

_BACKOFF = Backoff(timedelta(seconds=5), timedelta(minutes=5))
_STOP_SECONDS = 2

logger = logging.getLogger(__name__)


class Backfill:
    """A queue of minds, worked through one batch at a time by a thread that lives while there is work."""

    def __init__(self, embed_some: Callable[[MindId], int]) -> None:
        """`embed_some` embeds one batch, and returns how many of the mind's items it dealt with."""
        self._embed_some = embed_some
        self._minds: OrderedDict[MindId, None] = OrderedDict()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def add(self, minds: Iterable[MindId], *, first: bool = False) -> None:
        with self._lock:
            for mind in minds:
                self._minds[mind] = None
                if first:
                    self._minds.move_to_end(mind, last=False)
            if self._minds and not self._thread:
                self._thread = threading.Thread(target=self._run, name="backfill", daemon=True)
                self._thread.start()

    def wait(self, seconds: float) -> None:
        if thread := self._thread:
            thread.join(seconds)

    def close(self) -> None:
        self._stopped.set()
        self.wait(_STOP_SECONDS)

    def _run(self) -> None:
        failures = 0
        while (mind := self._next()) is not None:
            try:
                done, failures = not self._embed_some(mind), 0
            except Exception as error:  # noqa: BLE001 (whatever went wrong, the other minds must have their turn)
                if self._stopped.is_set():
                    return
                report_failure("embedder", "Embedding earlier talk failed, and will be tried again.", error)
                failures += 1
                self._stopped.wait(_BACKOFF.wait(failures).total_seconds())
                with self._lock:
                    self._minds.move_to_end(mind)
            else:
                if done:
                    with self._lock:
                        del self._minds[mind]
                        if not self._minds:
                            logger.info("All earlier talk has been embedded.")

    def _next(self) -> MindId | None:
        with self._lock:
            if self._minds and not self._stopped.is_set():
                return next(iter(self._minds))
            self._thread = None
            return None
