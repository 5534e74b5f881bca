"""Lets a remedy name a flag on the command line, and an argument in the library."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line = ContextVar("on_command_line", default=False)


@contextmanager
def on_command_line() -> Iterator[None]:
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def for_caller(command_line: str, library: str) -> str:
    """Choose between two names for one thing, such as `--dates` and `dates=`."""
    return command_line if _on_command_line.get() else library
