"""The small interface between the core and a chat platform. Adapters translate, and decide nothing."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from dreamkin_bot.platforms.events import Incoming as Incoming
from dreamkin_bot.platforms.events import Invocation as Invocation
from dreamkin_bot.platforms.events import Origin as Origin
from dreamkin_bot.platforms.events import Venue as Venue
from dreamkin_bot.platforms.events import private_address as private_address
from dreamkin_bot.platforms.signatures import Ask as Ask
from dreamkin_bot.platforms.signatures import File as File
from dreamkin_bot.platforms.signatures import Option as Option
from dreamkin_bot.platforms.signatures import Response as Response
from dreamkin_bot.platforms.signatures import Scope as Scope
from dreamkin_bot.platforms.signatures import ShownButton
from dreamkin_bot.platforms.signatures import Signature as Signature
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.rooms import Room


@dataclass(frozen=True)
class Outgoing:
    """One message that fits the platform."""

    place: Address
    speaker: str | None  # a character's name, or none for the program's own notices
    text: str
    nonce: str  # the same on every attempt to send it
    avatar: str | bytes | None = None  # the address of a picture, or a PNG
    keys: tuple[ShownButton, ...] = ()


@dataclass(frozen=True)
class Belonging:
    """Whether an account can read a room now."""

    member: bool
    joined: datetime | None = None


class PlatformError(DreamkinError):
    """A platform cannot go on until the operator does something."""


class DeliveryError(Exception):
    def __init__(self, cause: str, *, final: bool = False, retry_after: timedelta | None = None) -> None:
        super().__init__(cause)
        self.final = final
        self.retry_after = retry_after


class Core(Protocol):
    """What every adapter calls."""

    @property
    def commands(self) -> Sequence[Signature]: ...

    async def hear(self, incoming: Incoming) -> str | None:
        """When this returns, the message may be acknowledged. If it was turned away, this may say why."""

    async def run_command(self, invocation: Invocation) -> Response:
        """Run a command, and return the answer for the person who gave it."""

    async def click_button(self, origin: Origin, token: str, text: str | None = None) -> Response:
        """Run a button's command. `origin` is the place that the first command was given in."""


class Service(Core, Protocol):
    """What Discord and Telegram call besides."""

    async def suggest(self, invocation: Invocation, option: str) -> list[str]:
        """Values that complete what has been typed for an option."""

    async def revise(self, incoming: Incoming) -> None:
        """A message was edited."""

    async def retract(self, place: Address, outside_ids: Sequence[str]) -> None:
        """Messages were deleted."""

    async def survey(self, changed: Mapping[Address, Venue]) -> None:
        """The permissions of these places may have changed."""

    async def part(self, account: Address, server: Address) -> None:
        """An account's membership of a server or group has ended."""

    async def relocate(self, old: Address, new: Address) -> None:
        """A group goes on under a new id."""

    async def bookmarks(self, platform: str) -> dict[Address, datetime]:
        """The places that are worth catching up on, and from when."""

    async def logged(self, place: Address) -> list[str]:
        """The outside ids of the latest messages that the log holds of a place, replies included."""


class Platform(Protocol):
    """What the core calls."""

    @property
    def name(self) -> str: ...

    async def listen(self) -> None:
        """Pass events to the core until cancelled, or raise `PlatformError`."""

    def split(self, text: str, signed: str | None = None) -> list[str]:
        """Cut a text into messages that the platform accepts. Readers must be able to tell who `signed`."""

    async def send(self, outgoing: Outgoing) -> str | None:
        """Send one message and return its id, or raise `DeliveryError`."""

    async def withdraw(self, place: Address, outside_ids: Sequence[str]) -> None:
        """Delete messages that the bot has sent, as far as the platform allows. This never fails."""

    def typing(self, place: Address, speaker: str) -> AbstractAsyncContextManager[None]:
        """Show that a reply is on its way. This never fails."""

    async def belonging(self, account: Address, room: Room) -> Belonging | None:
        """None if the platform cannot say just now."""


@asynccontextmanager
async def pulse(sign: Callable[[], Awaitable[None]], every_seconds: float) -> AsyncIterator[None]:
    async def repeat() -> None:
        while True:
            await sign()
            await asyncio.sleep(every_seconds)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
