"""Runs chat commands. Rights are checked here on every use: typed, pressed or being completed."""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from dreamkin_bot.chat.edits import find_message
from dreamkin_bot.chat.groups import confirm_memberships
from dreamkin_bot.chat.intake import resolve_origin
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.registry import COMMANDS, SIGNATURES
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.platforms.events import Invocation, Origin
from dreamkin_bot.platforms.signatures import STANDING, Ask, Response, Scope, ShownButton
from dreamkin_bot.platforms.typed_commands import read_command, usage
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.access import Access, access_of, turned_away
from dreamkin_memory.gate import open_gate
from dreamkin_memory.log.people import find_person, zone_of
from dreamkin_memory.log.places import find_place
from dreamkin_memory.privacy.linking import link_code_holder
from dreamkin_memory.store.tables.conversations import messages

EXPIRED = "That button has expired, or is someone else's. Give the command again."
NOT_AN_ADMIN = "That is for the admins of a server or group, and for the bot's operator."
_SUGGESTIONS = 25

_LIFE = timedelta(minutes=15)
_MOST = 50_000


class CommandRouter:
    """Neither a command nor its answer is logged."""

    def __init__(self, installation: Installation, platforms: Mapping[str, Platform]) -> None:
        self._installation = installation
        self._platforms = platforms
        self._buttons = ButtonRegistry()

    async def run_command(self, invocation: Invocation) -> Response:
        command = COMMANDS.get(invocation.command)
        if command is None:
            family = [usage(each) for each in SIGNATURES if each.name.startswith(f"{invocation.command} ")]
            unknown = f"There is no /{invocation.command} command. /help lists the ones there are."
            return Response("\n".join(family) or unknown, public=True)
        try:
            outcome = await asyncio.to_thread(command.run, await self._receive(command, invocation))
            outcome = await outcome if isinstance(outcome, Awaitable) else outcome
        except RefusalError as refusal:
            return Response(
                str(refusal), public=isinstance(refusal, _PublicRefusalError) or command.signature.public
            )
        answer = outcome if isinstance(outcome, Answer) else Answer(outcome)
        now = self._installation.clock()
        keys = tuple(self._buttons.issue(button, invocation, now) for button in answer.buttons)
        return Response(answer.text, keys, command.signature.public, files=tuple(answer.files))

    async def click_button(self, origin: Origin, token: str, text: str | None = None) -> Response:
        if token.startswith(STANDING):
            typed = read_command(origin, f"/{token.removeprefix(STANDING)}", SIGNATURES)
            return await self.run_command(typed) if typed else Response(EXPIRED)
        issued = self._buttons.find(token, origin, self._installation.clock())
        if issued is None:
            return Response(EXPIRED)
        button = issued.button
        arguments = dict(button.arguments)
        if button.ask and not text:
            return await self._ask(Invocation(origin, button.command, arguments), button.ask)
        if button.ask and text:
            arguments[button.ask.option] = text
        return await self.run_command(
            Invocation(origin, button.command, arguments, issued.answered.replied_to)
        )

    async def suggest(self, invocation: Invocation, option: str) -> list[str]:
        command = COMMANDS.get(invocation.command)
        if command is None or command.suggest is None:
            return []
        try:
            values = await asyncio.to_thread(
                command.suggest, await self._receive(command, invocation), option
            )
            values = await values if isinstance(values, Awaitable) else values
        except RefusalError:
            return []
        typed = invocation.arguments.get(option, "").casefold()
        return [value for value in dict.fromkeys(values) if typed in value.casefold()][:_SUGGESTIONS]

    async def _ask(self, invocation: Invocation, ask: Ask) -> Response:
        """A draft may quote a memory, so it takes the same rights as the command."""
        try:
            await self._installation.store.write(self._admit, COMMANDS[invocation.command], invocation)
        except RefusalError as refusal:
            return Response(str(refusal))
        return Response(ask.label, ask=ask)

    async def _receive(self, command: Command, invocation: Invocation) -> Call:
        call = await self._installation.store.write(self._admit, command, invocation)
        if call.place.circle.person:
            await confirm_memberships(self._installation.store, self._platforms, call.person.id)
        return call

    def _admit(self, db: Connection, command: Command, invocation: Invocation) -> Call:
        installation, origin, scope = self._installation, invocation.origin, command.signature.scope
        access = access_of(db, installation.settings.access, origin)
        if not (access.welcome or self._is_let_in_for(db, command, invocation, access)):
            raise _PublicRefusalError(turned_away(origin, access))
        if scope is Scope.ADMIN and not access.admin:
            raise _PublicRefusalError(NOT_AN_ADMIN)
        person, place, cast = resolve_origin(db, installation, origin, installation.clock())
        in_a_dm = place.circle.person is not None
        if scope is (Scope.GROUP if in_a_dm else Scope.DM):
            raise _PublicRefusalError(
                f"/{invocation.command} works only in {'a group' if in_a_dm else 'a DM'}."
            )
        quoted = find_message(db, place, invocation.replied_to)
        seen = [
            line
            for mind in cast
            if quoted
            for line in open_gate(db, mind).messages(db, messages.c.id == quoted)
        ]
        return Call(
            installation,
            person,
            place,
            cast,
            zone_of(db, place.circle.id, installation.zone),
            invocation.arguments,
            origin,
            admin=access.admin or in_a_dm,
            operator=access.operator,
            replied_to=seen[0] if seen else None,
            platforms=self._platforms,
        )

    def _is_let_in_for(
        self, db: Connection, command: Command, invocation: Invocation, access: Access
    ) -> bool:
        """Admins may set up a place that is switched off, and a link code vouches for a new account."""
        origin = invocation.origin
        if command.inalienable and find_person(db, origin.account) and find_place(db, origin.place):
            return True
        if access.admin:
            return command.signature.scope is Scope.ADMIN or invocation.command == "help"
        code = invocation.arguments.get("code", "") if invocation.command == "link" else ""
        return bool(code and not access.blocked and link_code_holder(db, code, self._installation.clock()))


class _PublicRefusalError(RefusalError):
    """A refusal that tells nothing of anyone, and so may be given in front of a group."""


@dataclass(frozen=True)
class IssuedButton:
    button: Button
    answered: Invocation
    expires_at: datetime


class ButtonRegistry:
    """In memory alone, since a button's arguments may quote what is later erased."""

    def __init__(self) -> None:
        self._issued: OrderedDict[str, IssuedButton] = OrderedDict()

    def issue(self, button: Button, answered: Invocation, now: datetime) -> ShownButton:
        issued = self._issued
        while issued and (len(issued) >= _MOST or next(iter(issued.values())).expires_at <= now):
            issued.popitem(last=False)
        token = secrets.token_urlsafe(12)
        issued[token] = IssuedButton(button, answered, now + _LIFE)
        return ShownButton(button.label, token, asks=button.ask is not None)

    def find(self, token: str, origin: Origin, now: datetime) -> IssuedButton | None:
        """A token is good only for the account and the place that it was issued for."""
        issued = self._issued.get(token)
        if issued is None or issued.expires_at <= now:
            return None
        holder = issued.answered.origin
        return issued if (holder.account, holder.place) == (origin.account, origin.place) else None
