"""The one way to declare a chat command."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from sqlalchemy import Connection

from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.platforms.signatures import Ask, File, Signature
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import Person
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Message
from dreamkin_memory.work.backlog import await_answer


class RefusalError(DreamkinError):
    """A command will not be carried out. Unlike other errors, its text is shown to whoever asked."""


@dataclass(frozen=True)
class Button:
    """Runs a command afresh, with every check, for the person to whom it was shown."""

    label: str
    command: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    ask: Ask | None = None


@dataclass(frozen=True)
class Answer:
    text: str
    buttons: Sequence[Button] = ()  # 25 at most
    files: Sequence[File] = ()  # the terminal shows none


@dataclass(frozen=True)
class Call:
    """One use of a command. An argument that is not among its options can only have come from a button."""

    installation: Installation
    person: Person
    place: Place
    cast: list[Mind]
    zone: tzinfo
    arguments: Mapping[str, str]
    origin: Origin
    admin: bool = False  # they run this place: it is their DM, they are its admin, or they are the operator
    operator: bool = False
    replied_to: Message | None = None
    platforms: Mapping[str, Platform] = field(default_factory=dict)

    def ask_again(self, db: Connection, mind: Mind, lines: Sequence[ItemId]) -> None:
        """Have a character answer these messages afresh, once the command has returned."""
        for line in lines:
            await_answer(db, self.place.id, line, [mind])


@dataclass(frozen=True)
class Command:
    signature: Signature
    run: Callable[[Call], str | Answer | Awaitable[str | Answer]]  # if not async, it is called off the loop
    # Every value that the named option may take. The core keeps those that match what has been typed.
    suggest: Callable[[Call, str], Sequence[str] | Awaitable[Sequence[str]]] | None = None
    inalienable: bool = False  # it is open even to the blocked, and where the bot has been switched off
