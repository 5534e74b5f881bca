"""Lets a remedy name a flag on the command line, and an argument in the library."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line = ContextVar("on_command_line", default=False)
_labels = ContextVar[Mapping[str, str] | None]("labels", default=None)


@contextmanager
def on_command_line() -> Iterator[None]:
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


@contextmanager
def in_a_form(labels: Mapping[str, str]) -> Iterator[None]:
    """Have remedies name a form's fields. `labels` gives each by what the library calls it."""
    token = _labels.set(labels)
    try:
        yield
    finally:
        _labels.reset(token)


def for_caller(command_line: str, library: str) -> str:
    """Choose between two names for one thing, such as `--dates` and `dates=`."""
    if label := (_labels.get() or {}).get(library):
        return label
    return command_line if _on_command_line.get() else library
