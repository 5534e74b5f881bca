"""`dreamkin chat`: one conversation in the terminal."""

import sys
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace

import typer
from sqlalchemy import Connection

from dreamkin_bot import console
from dreamkin_bot.chat.intake import first_greeting, resolve_origin
from dreamkin_bot.chat.pipeline import Pipeline
from dreamkin_bot.cli.session import run_opened
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.commands.router import CommandRouter
from dreamkin_bot.platforms.adapter import Outgoing, Platform
from dreamkin_bot.platforms.events import Incoming, Invocation, Origin
from dreamkin_bot.platforms.signatures import Response
from dreamkin_bot.platforms.terminal import Terminal
from dreamkin_bot.runtime.dream_runner import dreaming
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.scheduler import catch_up, scheduling
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.locations import Where, local_place, locate, login_name
from dreamkin_memory.log.places import Place, cast_of, get_place
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.work.backlog import PendingReply, next_pending

_HISTORY = 200


@dataclass
class _Conversation:
    """The core as the terminal sees it. Whoever types is the operator, so they are told why things fail."""

    pipeline: Pipeline
    router: CommandRouter
    place: Place
    cast: tuple[str, ...]  # as this terminal last left it, whatever another does in the same place
    terminal: Platform | None = None
    unanswered: bool = False
    refused: bool = False
    owed: PendingReply | None = None  # before the last command
    commands = SIGNATURES

    async def hear(self, incoming: Incoming) -> None:
        try:
            await catch_up(self.pipeline.installation)
            await self.pipeline.hear(replace(incoming, origin=replace(incoming.origin, cast=self.cast)))
        except DreamkinError as error:
            self.refused = True
            console.complain(error)
        else:
            await self._attend()

    async def run_command(self, invocation: Invocation) -> Response:
        return await self._respond(
            self.router.run_command(replace(invocation, origin=replace(invocation.origin, cast=self.cast)))
        )

    async def click_button(self, origin: Origin, token: str, text: str | None = None) -> Response:
        return await self._respond(self.router.click_button(replace(origin, cast=self.cast), token, text))

    async def after_command(self) -> None:
        """A command may have changed the cast, or asked for a reply."""
        store = self.pipeline.installation.store
        self.place = await store.read(get_place, self.place.id)
        self.cast = tuple(mind.name for mind in await store.read(cast_of, self.place))
        if await store.read(next_pending, self.place.id) not in (None, self.owed):
            await self._attend()

    async def _respond(self, command: Awaitable[Response]) -> Response:
        self.owed = await self.pipeline.installation.store.read(next_pending, self.place.id)
        try:
            return await command
        except DreamkinError as error:
            self.refused = True
            return Response(str(error))

    async def _attend(self) -> None:
        assert self.terminal is not None
        try:
            await self.pipeline.attend(self.place, self.terminal)
            self.unanswered = False
        except DreamkinError as error:
            if not self.unanswered:
                console.complain(f"{error} Your message is kept, and will be answered with your next one.")
            self.unanswered = True


def chat(user: str | None, group: str | None, characters: Sequence[str]) -> None:
    where = Where(login_name() if user is None else user, group)

    async def talk(installation: Installation) -> bool:
        origin, place, history = await installation.store.write(_enter, installation, where, characters)
        conversation = _Conversation(
            Pipeline(installation), CommandRouter(installation, {}), place, origin.cast
        )
        roster = installation.roster
        terminal = Terminal(
            conversation,
            origin,
            installation.clock,
            lambda n: roster.get(n).colour,
            history,
            conversation.after_command,
        )
        conversation.terminal = terminal
        if not sys.stdin.isatty():
            await terminal.listen()
            return not (conversation.unanswered or conversation.refused)
        await installation.warm_up()
        console.tell(
            f"You are talking with {' and '.join(origin.cast)}. /help lists commands; Ctrl-D leaves."
        )
        for name, hello in await installation.store.write(_greetings, installation, origin):
            await terminal.send(Outgoing(origin.place, name, hello, ""))
        with scheduling(dreaming(installation, at_once=False)):
            await terminal.listen()
        return True

    if not run_opened(talk):
        raise typer.Exit(1)


def _enter(
    db: Connection, installation: Installation, where: Where, characters: Sequence[str]
) -> tuple[Origin, Place, list[str]]:
    """Who is typing and where, and what they typed there before."""
    names = [
        installation.require_character(db, name) for name in characters or [installation.settings.character]
    ]
    location = locate(db, where, create=True)
    assert location.person is not None
    assert location.account is not None
    origin = Origin(
        location.account, location.person.name, local_place(db, location).address, tuple(dict.fromkeys(names))
    )
    person, place, cast = resolve_origin(db, installation, origin, installation.clock())
    theirs = (messages.c.place_id == place.id, messages.c.person_id == person.id)
    typed = inner_gate(cast[0]).messages(db, *theirs, order=[messages.c.id.desc()], limit=_HISTORY)
    return origin, place, [message.text for message in reversed(typed)]


def _greetings(db: Connection, installation: Installation, origin: Origin) -> list[tuple[str, str]]:
    person, place, cast = resolve_origin(db, installation, origin, installation.clock())
    hellos = [(mind.name, first_greeting(db, installation, mind, person)) for mind in cast]
    return [(name, hello) for name, hello in hellos if hello and place.circle.person]
