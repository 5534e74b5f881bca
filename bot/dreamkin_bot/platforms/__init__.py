"""The small interface between the core and a chat platform. Adapters translate, and decide nothing."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol

from dreamkin_bot.platforms.signatures import Ask as Ask
from dreamkin_bot.platforms.signatures import Option as Option
from dreamkin_bot.platforms.signatures import Scope as Scope
from dreamkin_bot.platforms.signatures import Signature as Signature
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.people import Address


@dataclass(frozen=True)
class Origin:
    """Who did something, and where. A place that the core has not seen before is that person's DM."""

    account: Address
    name: str
    place: Address
    cast: tuple[str, ...] = ()  # the characters present, where the platform knows; otherwise the place's own


@dataclass(frozen=True)
class Incoming:
    origin: Origin
    text: str
    said_at: datetime
    outside_id: str | None = None


@dataclass(frozen=True)
class Invocation:
    origin: Origin
    command: str
    arguments: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outgoing:
    """One message that fits the platform."""

    place: Address
    speaker: str | None  # a character's name, or none for the program's own notices
    text: str
    nonce: str  # the same on every attempt to send it


class PlatformError(DreamkinError):
    """A platform cannot go on until the operator does something."""


class DeliveryError(Exception):
    def __init__(self, cause: str, *, final: bool = False, retry_after: timedelta | None = None) -> None:
        super().__init__(cause)
        self.final = final
        self.retry_after = retry_after


class Core(Protocol):
    """What an adapter calls."""

    @property
    def commands(self) -> Sequence[Signature]: ...

    async def hear(self, incoming: Incoming) -> None:
        """When this returns, the message is committed and may be acknowledged."""

    async def obey(self, invocation: Invocation) -> str:
        """Run a command, and return the answer for the person who gave it."""


class Platform(Protocol):
    """What the core calls."""

    @property
    def name(self) -> str: ...

    async def listen(self) -> None:
        """Pass events to the core until cancelled, or raise `PlatformError`."""

    def split(self, text: str) -> list[str]:
        """Cut a text into messages that the platform accepts."""

    async def send(self, outgoing: Outgoing) -> None:
        """Send one message, or raise `DeliveryError`."""

    def typing(self, place: Address, speaker: str) -> AbstractAsyncContextManager[None]:
        """Show that a reply is on its way. This never fails."""
