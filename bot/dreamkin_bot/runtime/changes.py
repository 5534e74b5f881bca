"""Notices that files have been edited, by their times and sizes."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path


class FileWatch:
    def __init__(self, files: Callable[[], Iterable[Path]]) -> None:
        self._files = files
        self._seen = self._look()

    def changed(self) -> bool:
        """Whether any has been added, edited or removed since this was last asked."""
        before, self._seen = self._seen, self._look()
        return before != self._seen

    def _look(self) -> dict[Path, tuple[int, int]]:
        found = {}
        for file in self._files():
            with suppress(OSError):
                status = file.stat()
                found[file] = status.st_mtime_ns, status.st_size
        return found
