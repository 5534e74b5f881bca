"""What the library returns."""

from dataclasses import dataclass, field
from datetime import datetime

from dreamkin_memory import DreamkinError, Estimate


@dataclass(frozen=True)
class Line:
    """One thing that a character said."""

    speaker: str
    text: str


@dataclass(frozen=True)
class Reply:
    """All that came in answer to a message. With several characters present, more than one may speak."""

    lines: tuple[Line, ...]
    notices: tuple[str, ...]  # the program's own words, such as crisis contacts: always show them

    @property
    def text(self) -> str:
        """What the characters said, with a blank line between each and the next."""
        return "\n\n".join(line.text for line in self.lines)


class UnansweredError(DreamkinError):
    """A message was kept, but its answer failed. The text ends with any notices, such as crisis contacts."""

    def __init__(self, cause: str, reply: Reply) -> None:
        super().__init__("\n\n".join([cause, *reply.notices]))
        self.cause = cause
        self.reply = reply  # what had come before the failure


class TakenBack(str):
    """A notice from `Chat.stream` that the reply so far is void, and should no longer be shown."""

    __slots__ = ()


@dataclass(frozen=True)
class Message:
    """One line of the log."""

    id: str
    time: datetime
    speaker: str
    text: str
    present: tuple[str, ...] = ()  # the characters who witnessed it; given only by `Chat.history`


@dataclass(frozen=True)
class Recalled:
    """A memory or an old message that a search found."""

    text: str
    kind: str  # "message", or a kind of memory, such as "fact"
    time: datetime
    sources: tuple[Message, ...]  # a message is its own source
    description: str  # all of the above, as `/memory` shows it
    id: int = field(default=0, compare=False)  # for `Chat.correct`


@dataclass(frozen=True)
class Affected:
    """One thing that an erasure takes or changes."""

    id: int
    fate: str  # "chosen", "erased" with it, "blanked", "mended", "remade" by a dream, or "revived"
    text: str  # as it will read, if it stays


@dataclass(frozen=True)
class Erased:
    """How much was erased, or in a preview would be."""

    messages: int
    memories: int
    description: str  # such as "2 messages and 1 memory"
    blanked: int = 0  # replies and memories that stay, without the words that they repeated
    pinned: int = 0  # of the memories
    items: tuple[Affected, ...] = field(default=(), compare=False)  # only in the preview of a topic


@dataclass(frozen=True)
class CommandAnswer:
    """The answer to a chat command, or to one of its buttons."""

    text: str
    buttons: tuple[str, ...] = ()  # their labels, for `Chat.click`
    draft: str | None = None  # if the button wants a text, what to start from: click it again with the text
    reply_owed: bool = False  # the command asked for a reply, which `Chat.answer` gets


@dataclass(frozen=True)
class Dreamt:
    """What a round of dreams did."""

    scenes: int
    kept: int
    dropped: int
    failures: tuple[str, ...]  # one for each scene that will be tried again
    notes: tuple[str, ...]  # on growth, and on reflections that were put off
    held_back: Estimate | None  # what a long import would cost, if it was not dreamt
    doubted: int = 0  # held back until someone keeps them, with `/dreams`
