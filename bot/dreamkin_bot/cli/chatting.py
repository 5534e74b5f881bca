"""`dreamkin chat`: one conversation in the terminal."""

import sys
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace

import typer
from sqlalchemy import Connection

from dreamkin_bot import console
from dreamkin_bot.arrival import arrive, first_greeting
from dreamkin_bot.cli.opening import run_opened
from dreamkin_bot.commands import SIGNATURES
from dreamkin_bot.commands.desk import Desk
from dreamkin_bot.companion import Companion
from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Incoming, Invocation, Origin, Outgoing, Platform, Response
from dreamkin_bot.platforms.terminal import Terminal
from dreamkin_bot.where import Where, locate, login_name, terminal_place
from dreamkin_bot.work.backlog import Floor, next_to_speak
from dreamkin_bot.work.caring import catch_up
from dreamkin_bot.work.dreaming import dreaming
from dreamkin_bot.work.schedule import ticking
from dreamkin_memory.access import inner_gate
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.places import Place, cast_of, get_place
from dreamkin_memory.store.tables.log import messages

_HISTORY = 200


@dataclass
class _Conversation:
    """The core as the terminal sees it. Whoever types is the operator, so they are told why things fail."""

    companion: Companion
    desk: Desk
    place: Place
    cast: tuple[str, ...]  # as this terminal last left it, whatever another does in the same place
    terminal: Platform | None = None
    unanswered: bool = False
    refused: bool = False
    owed: Floor | None = None  # before the last command
    commands = SIGNATURES

    async def hear(self, incoming: Incoming) -> None:
        try:
            await catch_up(self.companion.installation)
            await self.companion.hear(replace(incoming, origin=replace(incoming.origin, cast=self.cast)))
        except DreamkinError as error:
            self.refused = True
            console.complain(error)
        else:
            await self._attend()

    async def obey(self, invocation: Invocation) -> Response:
        return await self._respond(
            self.desk.obey(replace(invocation, origin=replace(invocation.origin, cast=self.cast)))
        )

    async def press(self, origin: Origin, token: str, text: str | None = None) -> Response:
        return await self._respond(self.desk.press(replace(origin, cast=self.cast), token, text))

    async def after_command(self) -> None:
        """A command may have changed the cast, or asked for a reply."""
        store = self.companion.installation.store
        self.place = await store.read(get_place, self.place.id)
        self.cast = tuple(mind.name for mind in await store.read(cast_of, self.place))
        if await store.read(next_to_speak, self.place.id) not in (None, self.owed):
            await self._attend()

    async def _respond(self, command: Awaitable[Response]) -> Response:
        self.owed = await self.companion.installation.store.read(next_to_speak, self.place.id)
        try:
            return await command
        except DreamkinError as error:
            self.refused = True
            return Response(str(error))

    async def _attend(self) -> None:
        assert self.terminal is not None
        try:
            await self.companion.attend(self.place, self.terminal)
            self.unanswered = False
        except DreamkinError as error:
            if not self.unanswered:
                console.complain(f"{error} Your message is kept, and will be answered with your next one.")
            self.unanswered = True


def chat(user: str | None, group: str | None, characters: Sequence[str]) -> None:
    where = Where(login_name() if user is None else user, group)

    async def talk(installation: Installation) -> bool:
        origin, place, history = await installation.store.write(_enter, installation, where, characters)
        conversation = _Conversation(Companion(installation), Desk(installation, {}), place, origin.cast)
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
        with ticking(dreaming(installation, at_once=False)):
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
    spot = locate(db, where, create=True)
    assert spot.person is not None
    assert spot.account is not None
    origin = Origin(
        spot.account, spot.person.name, terminal_place(db, spot).address, tuple(dict.fromkeys(names))
    )
    person, place, cast = arrive(db, installation, origin, installation.clock())
    theirs = (messages.c.place_id == place.id, messages.c.person_id == person.id)
    typed = inner_gate(cast[0]).messages(db, *theirs, order=[messages.c.id.desc()], limit=_HISTORY)
    return origin, place, [message.text for message in reversed(typed)]


def _greetings(db: Connection, installation: Installation, origin: Origin) -> list[tuple[str, str]]:
    person, place, cast = arrive(db, installation, origin, installation.clock())
    hellos = [(mind.name, first_greeting(db, installation, mind, person)) for mind in cast]
    return [(name, hello) for name, hello in hellos if hello and place.circle.person]
