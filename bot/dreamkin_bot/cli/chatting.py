"""`dreamkin chat`: one conversation in the terminal."""

import getpass
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import typer
from sqlalchemy import Connection

from dreamkin_bot import console
from dreamkin_bot.arrival import arrive
from dreamkin_bot.cli.opening import run_opened
from dreamkin_bot.commands import SIGNATURES
from dreamkin_bot.companion import Companion
from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Incoming, Invocation, Origin, Platform
from dreamkin_bot.platforms.terminal import Terminal
from dreamkin_bot.where import Where, locate, terminal_place
from dreamkin_bot.work.dreaming import dreaming
from dreamkin_bot.work.schedule import ticking
from dreamkin_memory.access import inner_gate
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.store.tables.log import messages

_HISTORY = 200


@dataclass
class _Conversation:
    """The core as the terminal sees it. Whoever types is the operator, so they are told why things fail."""

    companion: Companion
    terminal: Platform | None = None
    unanswered: bool = False
    refused: bool = False
    commands = SIGNATURES

    async def hear(self, incoming: Incoming) -> None:
        assert self.terminal is not None
        try:
            place = await self.companion.hear(incoming)
        except DreamkinError as error:
            self.refused = True
            console.complain(error)
            return
        try:
            await self.companion.attend(place, self.terminal)
            self.unanswered = False
        except DreamkinError as error:
            if not self.unanswered:
                console.complain(f"{error} Your message is kept, and will be answered with your next one.")
            self.unanswered = True

    async def obey(self, invocation: Invocation) -> str:
        try:
            return await self.companion.obey(invocation)
        except DreamkinError as error:
            self.refused = True
            return str(error)


def chat(user: str | None, group: str | None, characters: Sequence[str]) -> None:
    where = Where(getpass.getuser().capitalize() if user is None else user, group)

    async def talk(installation: Installation) -> bool:
        origin, history = await installation.store.write(_enter, installation, where, characters)
        conversation = _Conversation(Companion(installation))
        roster = installation.roster
        terminal = Terminal(conversation, origin, installation.clock, lambda n: roster.get(n).colour, history)
        conversation.terminal = terminal
        if not sys.stdin.isatty():
            await terminal.listen()
            return not (conversation.unanswered or conversation.refused)
        await installation.warm_up()
        console.tell(
            f"You are talking with {' and '.join(origin.cast)}. /help lists commands; Ctrl-D leaves."
        )
        with ticking(dreaming(installation, at_once=False)):
            await terminal.listen()
        return True

    if not run_opened(talk):
        raise typer.Exit(1)


def _enter(
    db: Connection, installation: Installation, where: Where, characters: Sequence[str]
) -> tuple[Origin, list[str]]:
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
    return origin, [message.text for message in reversed(typed)]
