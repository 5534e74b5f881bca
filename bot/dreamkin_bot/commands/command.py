"""The one way to declare a chat command."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Protocol

from dreamkin_bot.chat.greetings import Greeter
from dreamkin_bot.chat.pipeline import Pipeline
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.models import Models
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.platforms.events import Attachment, Origin
from dreamkin_bot.platforms.signatures import Ask, File, Signature
from dreamkin_memory import (
    Address,
    CircleId,
    Clock,
    Connection,
    DreamkinError,
    DreamResult,
    ItemId,
    MemoryService,
    Message,
    Mind,
    Person,
    Place,
    Store,
    await_answer,
)
from dreamkin_personality.character.roster import Roster

NOT_AN_ADMIN = N_("That is for the admins of a server or group, and for the bot's operator.")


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
    public: bool = False  # a group may see it, though other answers of its command are private


class Dreams(Protocol):
    """How a command has a circle dream now."""

    async def dream(self, *, asked: bool, circle: CircleId) -> DreamResult: ...

    async def grow(self, *, asked: bool, circle: CircleId) -> list[str]: ...


@dataclass(frozen=True)
class CommandContext:
    """What every command may use."""

    settings: Settings
    memory: MemoryService
    roster: Roster
    meter: Meter
    models: Models
    pipeline: Pipeline
    dreams: Dreams
    clock: Clock
    default_zone: tzinfo
    platforms: Mapping[str, Platform]

    @property
    def store(self) -> Store:
        return self.memory.store


@dataclass(frozen=True)
class Call(CommandContext):
    """One use of a command. An argument that is not among its options can only have come from a button."""

    person: Person
    place: Place
    cast: list[Mind]
    zone: tzinfo
    arguments: Mapping[str, str]
    origin: Origin
    admin: bool = False  # they run this place: it is their DM, they are its admin, or they are the operator
    operator: bool = False
    replied_to: Message | None = None
    files: Sequence[Attachment] = ()
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)  # this server's, by character

    @property
    def greeter(self) -> Greeter:
        return Greeter(self.settings, self.roster, self.place, self.person, self.clock(), self.zone)

    def require_server(self) -> Address:
        """The server or group in which the command was given. Anywhere else, it is refused."""
        if self.origin.venue is None:
            raise RefusalError(_("That is set in a server or group."))
        return self.origin.venue.room.server

    def names_here(self) -> list[str]:
        """The operator's characters and this server's own."""
        return list(dict.fromkeys((*self.roster.names, *self.roster.hosted.names_in(self.place.server))))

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
    keeps_words: bool = False  # a character is to remember what was typed, so that is screened for self-harm


def suggest_cast(call: Call, option: str) -> list[str]:
    return [mind.name for mind in call.cast]
