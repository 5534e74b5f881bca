"""Lets the studio know whether the diary is being served, and where, though another process serves it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from dreamkin_bot.config.home import Home

_NOTE = "diary-address"  # in the data folder
_LOCK = f"{_NOTE}.lock"  # held while the note is true


@contextmanager
def announcing(home: Home, address: str) -> Iterator[None]:
    """A diary that cannot write there, or that is not the first, is served all the same."""
    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(FileLock(home.data / _LOCK, timeout=0.2))
            (home.data / _NOTE).write_text(address, encoding="utf-8")
        yield


def served_at(home: Home) -> str | None:
    with suppress(OSError):
        try:
            with FileLock(home.data / _LOCK, timeout=0):
                return None
        except Timeout:
            return (home.data / _NOTE).read_text(encoding="utf-8")
    return None
