"""The terminal: a prompt with history on a keyboard, or one message a line from a pipe."""

import asyncio
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress

from rich.status import Status
from rich.text import Text

from dreamkin_bot import console
from dreamkin_bot.platforms.adapter import Belonging, Core, Outgoing
from dreamkin_bot.platforms.events import Incoming, Origin
from dreamkin_bot.platforms.signatures import Response, ShownButton
from dreamkin_bot.platforms.typed_commands import read_command
from dreamkin_memory.base.types import Clock
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.places import LOCAL
from dreamkin_memory.log.rooms import Room

_PRESS = re.compile(r"/([0-9]{1,2})(?:\s+(.*))?", re.DOTALL)
_FAREWELLS = ("/quit", "/exit")


class Terminal:
    name = LOCAL

    def __init__(
        self,
        core: Core,
        origin: Origin,
        clock: Clock,
        colour_of: Callable[[str], str],
        history: Sequence[str],
        after_command: Callable[[], Awaitable[None]],
    ) -> None:
        """`history` comes from the log, since a history file would keep what was typed unencrypted."""
        self._core = core
        self._origin = origin
        self._clock = clock
        self._colour_of = colour_of
        self._history = history
        self._spinner: Status | None = None
        self._after_command = after_command
        self._keys: Sequence[ShownButton] = ()  # of the last answer; /1 presses the first

    async def listen(self) -> None:
        """Return at the end of input."""
        async for line in self._typed_lines() if sys.stdin.isatty() else self._piped_lines():
            text = line.strip()
            if text.lower() in _FAREWELLS:
                return
            if invocation := read_command(self._origin, text, self._core.commands):
                await self._show(await self._core.run_command(invocation))
            elif pressed := _PRESS.fullmatch(text):
                await self._click(int(pressed[1]), pressed[2])
            elif text:
                await self._core.hear(Incoming(self._origin, text, self._clock()))

    async def _click(self, number: int, text: str | None) -> None:
        if not 1 <= number <= len(self._keys):
            console.show(f"The last answer offered no /{number}.")
            return
        response = await self._core.click_button(self._origin, self._keys[number - 1].token, text)
        if response.ask:
            console.show(
                f"{response.ask.label}. Type it after the number: /{number} {response.ask.draft or '…'}"
            )
        else:
            await self._show(response)

    async def _show(self, response: Response) -> None:
        self._keys = response.keys
        offers = [f"/{number} {key.label}" for number, key in enumerate(response.keys, start=1)]
        console.show("\n".join([response.text, *offers]))
        await self._after_command()

    def split(self, text: str, signed: str | None = None) -> list[str]:
        return [text]

    async def belonging(self, account: Address, room: Room) -> Belonging | None:
        return None  # its groups are not rooms: whoever has spoken in one belongs to it

    async def withdraw(self, place: Address, outside_ids: Sequence[str]) -> None:
        """What has been printed stays."""

    async def send(self, outgoing: Outgoing) -> None:
        if self._spinner:  # or its last frame would stay in front of the reply
            self._spinner.stop()
        text = console.harmless(outgoing.text)
        if outgoing.speaker is None:
            console.tell(text)
        else:
            style = f"bold {self._colour_of(outgoing.speaker)}"
            console.out.print(Text.assemble((f"{outgoing.speaker}:", style), " ", text))

    @asynccontextmanager
    async def typing(self, place: Address, speaker: str) -> AsyncIterator[None]:
        if not (console.err.is_terminal and console.out.is_terminal):
            yield
            return
        with console.err.status(Text(f"{speaker} is thinking", style="dim")) as self._spinner:
            yield

    async def _typed_lines(self) -> AsyncIterator[str]:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter
        from prompt_toolkit.history import InMemoryHistory

        commands = [f"/{command.name}" for command in self._core.commands]
        session: PromptSession[str] = PromptSession(
            [("bold", f"{self._origin.name}: ")],
            history=InMemoryHistory(self._history),
            completer=WordCompleter([*commands, _FAREWELLS[0]], sentence=True),
            complete_while_typing=False,
        )
        with suppress(EOFError, KeyboardInterrupt):
            while True:
                yield await session.prompt_async()

    async def _piped_lines(self) -> AsyncIterator[str]:
        # Nothing else has work to do while a pipe is read, and a thread blocked on it would outlive Ctrl-C.
        for line in sys.stdin:
            yield line
            await asyncio.sleep(0)
