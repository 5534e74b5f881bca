"""The adapter for front ends inside this process: the library, the terminal and the studio."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

from dreamkin_bot.platforms.adapter import Belonging, Capabilities, DeliveryError
from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.platforms.outgoing import Outgoing, OutgoingNotice, OutgoingText
from dreamkin_memory import LOCAL, Address, Location, Room


class LocalPlatform:
    """Hands what is sent to a listener. Whoever uses it holds this machine, and so is the operator."""

    name = LOCAL
    capabilities = Capabilities(sends=(OutgoingText, OutgoingNotice), files=False)

    def __init__(
        self,
        listener: Callable[[OutgoingText | OutgoingNotice], None] = lambda _: None,
        on_typing: Callable[[str], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """Connect a front end.

        `on_typing` is given a character's name, and is held for as long as that character writes.
        """
        self._listener, self._on_typing = listener, on_typing

    @staticmethod
    def origin(location: Location, place: Address, cast: Sequence[str]) -> Origin:
        """Say who is typing, and where."""
        assert location.person is not None
        assert location.account is not None
        return Origin(location.account, location.person.name, place, tuple(cast), local=True)

    async def listen(self) -> None:
        """Return at once: the front end itself brings each message."""

    def split(self, text: str, signed: str | None = None) -> list[str]:
        return [text]

    async def send(self, outgoing: Outgoing) -> None:
        if not isinstance(outgoing, OutgoingText | OutgoingNotice):
            raise DeliveryError("only text can be shown here", final=True)
        self._listener(outgoing)

    async def withdraw(self, place: Address, outside_ids: Sequence[str]) -> None:
        """Do nothing: what has been handed over stays."""

    @asynccontextmanager
    async def typing(self, place: Address, speaker: str) -> AsyncIterator[None]:
        with self._on_typing(speaker):
            yield

    async def belonging(self, account: Address, room: Room) -> Belonging | None:
        return None  # its groups are not rooms: whoever has spoken in one belongs to it
