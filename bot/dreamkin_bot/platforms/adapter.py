"""The small interface between the core and a chat platform. Adapters translate, and decide nothing."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol, get_args

from dreamkin_bot.platforms.events import Gesture, Incoming, Invocation, Origin, Venue
from dreamkin_bot.platforms.outgoing import Outgoing, OutgoingNotice
from dreamkin_bot.platforms.signatures import Response, Signature
from dreamkin_memory import Address, DreamkinError, Room


@dataclass(frozen=True)
class Capabilities:
    """What an adapter can do. The core asks this, and never tests a platform's name."""

    sends: tuple[type[Outgoing], ...] = get_args(Outgoing)
    files: bool = True  # the answer to a command can carry them
    streams: bool = False  # it takes an `OutgoingText` that is `partial`, or that `replaces` another


@dataclass(frozen=True)
class Belonging:
    """Whether an account can read a room now."""

    member: bool
    joined: datetime | None = None


class PlaceholderId(str):
    """The id of a message that was sent for a partial text, but is to get its words once the id is stored."""

    __slots__ = ()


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

    async def hear(self, incoming: Incoming) -> OutgoingNotice | None:
        """Take a message in. When this returns, it may be acknowledged. A notice says why it was refused."""

    async def run_command(self, invocation: Invocation) -> Response:
        """Run a command, and return the answer for the person who gave it."""

    async def click_button(self, origin: Origin, token: str, text: str | None = None) -> Response:
        """Run a button's command. `origin` is the place that the first command was given in."""

    async def suggest(self, invocation: Invocation, option: str) -> list[str]:
        """Values that complete what has been typed for an option."""

    @property
    def language(self) -> str | None:
        """The locale that the operator has set for everyone, if any."""

    async def locale(self, origin: Origin) -> str:
        """Say in which locale to tell someone something."""

    async def revise(self, incoming: Incoming) -> None:
        """Take in an edit of a message."""

    async def retract(self, place: Address, outside_ids: Sequence[str]) -> list[str]:
        """Erase messages that were deleted. Return the ids of the replies that went with them."""

    async def place_of_reply(self, within: Address, outside_id: str) -> Address | None:
        """Say in which place or topic of it a message is, if it is a character's reply."""

    async def react(self, origin: Origin, outside_id: str, gesture: Gesture) -> None:
        """Do what a reaction to a reply asks for, if this person may. Nobody is answered."""

    async def survey(self, changed: Mapping[Address, Venue]) -> None:
        """Look again at places whose permissions may have changed."""

    async def withhold(self, place: Address) -> None:
        """Withhold what was said in a channel or thread that was deleted."""

    async def places(self, platform: str) -> list[tuple[Address, Address]]:
        """The known places of a platform's servers, each with its server. The newest are first."""

    async def part(self, account: Address, server: Address) -> None:
        """End an account's membership of a server or group."""

    async def relocate(self, old: Address, new: Address) -> None:
        """Carry a group over to its new id."""

    async def bookmarks(self, platform: str) -> dict[Address, datetime]:
        """The places that are worth catching up on, and from when."""

    async def logged(self, place: Address) -> list[str]:
        """The outside ids of the latest messages that the log holds of a place, replies included."""


class Platform(Protocol):
    """What the core calls."""

    @property
    def name(self) -> str: ...

    @property
    def capabilities(self) -> Capabilities: ...

    async def listen(self) -> None:
        """Pass events to the core until cancelled, or raise `PlatformError`."""

    def split(self, text: str, signed: str | None = None) -> list[str]:
        """Cut a text into messages that the platform accepts. Readers must be able to tell who `signed`."""

    async def send(self, outgoing: Outgoing) -> str | None:
        """Send one thing and return the id of the message that it made, or raise `DeliveryError`."""

    async def withdraw(self, place: Address, outside_ids: Sequence[str]) -> None:
        """Delete messages that the bot has sent, as far as the platform allows. This never fails."""

    def typing(self, place: Address, speaker: str) -> AbstractAsyncContextManager[None]:
        """Show that a reply is on its way. This never fails."""

    async def belonging(self, account: Address, room: Room) -> Belonging | None:
        """Ask whether an account can read a room. None if the platform cannot say just now."""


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
