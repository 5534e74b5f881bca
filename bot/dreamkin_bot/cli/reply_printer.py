"""Prints characters' lines in the terminal, growing as they are written."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rich.cells import chop_cells
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from dreamkin_bot import console


class ReplyPrinter:
    """Adds to an unfinished line, and rubs it out if it is corrected or taken back."""

    def __init__(self) -> None:
        self._label = self._printed = ""

    def show(self, speaker: str, colour: str, text: str, *, whole: bool = True) -> None:
        text = console.harmless(text)
        if not text.startswith(self._printed):
            self._rub_out()
        if not self._printed and (text or whole):
            self._label = f"{speaker}: "
            console.out.print(Text.assemble((f"{speaker}:", f"bold {colour}"), " "), end="")
        console.out.file.write(text.removeprefix(self._printed) + ("\n" if whole else ""))
        console.out.file.flush()
        self._printed = "" if whole else text

    @contextmanager
    def making_way_for_logs(self) -> Iterator[None]:
        """Rub out an unfinished line before a warning is printed. It comes back with its next words."""

        def make_way(_: logging.LogRecord) -> bool:
            if self._printed:
                self._rub_out()
            return True

        handlers = list(logging.getLogger().handlers)
        for handler in handlers:
            handler.addFilter(make_way)
        try:
            yield
        finally:
            for handler in handlers:
                handler.removeFilter(make_way)

    def _rub_out(self) -> None:
        """Rows that have scrolled off the screen stay, as do all where the cursor cannot be moved."""
        out, lines = console.out, (self._label + self._printed).expandtabs().split("\n")
        rows = sum(max(len(chop_cells(line, out.width)), 1) for line in lines)
        erase, up = (ControlType.ERASE_IN_LINE, 2), (ControlType.CURSOR_UP, 1)
        if out.is_dumb_terminal:
            out.print(" [taken back]")
        else:
            out.control(Control(ControlType.CARRIAGE_RETURN, erase, *[up, erase] * (rows - 1)))
        self._printed = ""
