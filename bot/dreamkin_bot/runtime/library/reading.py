"""Passes on what a conversation shows, unfinished replies included, in an order that reads well."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from dreamkin_bot.chat.streaming import PartialReply
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.platforms.outgoing import OutgoingNotice, OutgoingText
from dreamkin_bot.runtime.library.results import Line, Reply, TakenBack
from dreamkin_memory import Address

Shown = PartialReply | OutgoingText | OutgoingNotice


@dataclass(frozen=True)
class FrontEnd:
    """What the terminal and the studio ask of a conversation, beyond what any program does."""

    listener: Callable[[Shown], None] | None = None
    live: bool = False  # the listener takes unfinished replies too, and can change what it has shown
    on_typing: Callable[[str], AbstractContextManager[object]] = nullcontext
    place: Address | None = None  # where to talk, if not where the terminal does
    runs_chores: bool = True  # each message first sets off any expiry, reminder or backup that is due
    recasts_stories: bool = True  # or else a story that was left open keeps its cast, whoever is named


def reply_of(shown: Sequence[Shown]) -> Reply:
    lines = tuple(Line(each.speaker, each.text) for each in shown if isinstance(each, OutgoingText))
    return Reply(lines, tuple(each.text for each in shown if isinstance(each, OutgoingNotice)))


class InOrder:
    """Keeps a notice from landing in the middle of a reply."""

    def __init__(self, show: Callable[[Shown], None]) -> None:
        self._show = show
        self._in_a_reply = False
        self._notices: list[OutgoingNotice] = []

    def take(self, shown: Shown) -> None:
        if isinstance(shown, OutgoingNotice):
            self._notices.append(shown)
        else:
            self._in_a_reply = isinstance(shown, PartialReply) and bool(shown.text)
            self._show(shown)
        if not self._in_a_reply:
            self.flush()

    def flush(self) -> None:
        while self._notices:
            self._show(self._notices.pop(0))


class Pieces:
    """Turns what is shown into strings that add up to it, with a blank line between messages."""

    def __init__(self) -> None:
        self._gap = ""
        self._given = ""  # of the reply that is being written

    def of(self, shown: Shown) -> Iterator[str]:
        if not shown.text.startswith(self._given):
            self._given = ""
            yield TakenBack(self._gap + _("[That reply was taken back.]"))
        if new := shown.text.removeprefix(self._given):
            yield new if self._given else self._gap + new
            self._gap = "\n\n"
        self._given = shown.text if isinstance(shown, PartialReply) else ""
