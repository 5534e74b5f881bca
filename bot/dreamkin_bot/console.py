"""What the program itself writes to the terminal: results to stdout, and everything else to stderr."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from dreamkin_memory import Progress as Report

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

# Markup is off because people's and models' text passes through these.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def harmless(text: str) -> str:
    """Text without the control characters by which it could command a terminal."""
    return _CONTROL.sub("", text)


def show(result: str) -> None:
    sys.stdout.write(harmless(result) + "\n")
    sys.stdout.flush()


def tell(remark: str) -> None:
    err.print(harmless(remark), style="dim")


def complain(error: object) -> None:
    err.print(" ".join(harmless(str(error)).split()), style="red")


def count(number: int, thing: str, things: str = "") -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


@contextmanager
def progress(task: str) -> Iterator[Report]:
    """Show a task's progress.

    A bar on a terminal. In a pipe or a log, a line for each tenth of a long task.
    """
    columns = (TextColumn(task), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        row = bar.add_task(task, visible=False)
        tenths = 0

        def report(done: int, total: int) -> None:
            nonlocal tenths
            bar.update(row, completed=done, total=total, visible=True)
            if not err.is_terminal and total >= 10 and done * 10 // total > tenths:
                tenths = done * 10 // total
                tell(f"{task}: {done:,} of {total:,}")

        yield report
