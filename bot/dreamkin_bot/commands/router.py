"""Runs chat commands. Rights are checked here on every use: typed, pressed or being completed."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace

from dreamkin_bot.chat.groups import confirm_memberships
from dreamkin_bot.chat.origins import locale_at, resolve_origin
from dreamkin_bot.commands.buttons import find_issued, issue_buttons
from dreamkin_bot.commands.command import NOT_AN_ADMIN, Answer, Call, Command, CommandContext, RefusalError
from dreamkin_bot.commands.registry import COMMANDS, SIGNATURES
from dreamkin_bot.locales.catalogue import N_, _, using_locale
from dreamkin_bot.locales.option_words import read_word
from dreamkin_bot.platforms.events import Invocation, Origin
from dreamkin_bot.platforms.signatures import FOR_ANYONE, Ask, Response, Scope
from dreamkin_bot.platforms.typed_commands import read_command, usage
from dreamkin_bot.safety.access import Access, access_of, turned_away
from dreamkin_bot.safety.crisis import refer
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import (
    Connection,
    find_message,
    find_person,
    find_place,
    link_code_holder,
    open_gate,
    server_settings,
    zone_of,
)

EXPIRED = N_("That button has expired, or is someone else's. Give the command again.")
_SUGGESTIONS = 25


class CommandRouter:
    """Runs commands and their buttons. Neither a command nor its answer is logged."""

    def __init__(self, context: CommandContext) -> None:
        self._context = context

    async def run_command(self, invocation: Invocation) -> Response:
        with using_locale(await self._locale(invocation.origin, invocation.command)):
            return await self._respond(invocation)

    async def _locale(self, origin: Origin, name: str = "") -> str:
        public = name in COMMANDS and COMMANDS[name].signature.public
        configured = self._context.settings.language
        return await self._context.store.read_briefly(
            lambda db: locale_at(db, configured, origin, public=public)
        )

    async def _respond(self, invocation: Invocation) -> Response:
        command = COMMANDS.get(invocation.command)
        if command is None:
            family = [usage(each) for each in SIGNATURES if each.name.startswith(f"{invocation.command} ")]
            unknown = _(
                "There is no /{command} command. /help lists the ones there are.", command=invocation.command
            )
            heading = _("/{command} must be followed by one of these words:", command=invocation.command)
            return Response("\n".join([heading, *family]) if family else unknown, public=True)
        try:
            answer = await self.execute(invocation)

        except RefusalError as refusal:
            return Response(
                str(refusal), public=isinstance(refusal, _PublicRefusalError) or command.signature.public
            )
        return await self.offer(invocation, answer)

    async def offer(self, invocation: Invocation, answer: Answer) -> Response:
        """Make an answer ready to be shown, with buttons that its asker can press."""
        command, store, now = COMMANDS[invocation.command], self._context.store, self._context.clock()
        buttons = await store.write(issue_buttons, answer.buttons, invocation, now) if answer.buttons else ()
        return Response(
            answer.text, buttons, command.signature.public or answer.public, files=tuple(answer.files)
        )

    async def execute(self, invocation: Invocation) -> Answer:
        """Check a known command's rights and carry it out, or raise `RefusalError`."""
        command = COMMANDS[invocation.command]
        invocation = await asyncio.to_thread(_in_english, command, invocation)
        call = await self._receive(command, invocation)
        outcome = await asyncio.to_thread(command.run, call)
        outcome = await outcome if isinstance(outcome, Awaitable) else outcome
        answer = outcome if isinstance(outcome, Answer) else Answer(outcome)
        if command.keeps_words and not call.place.story and screen(" ".join(call.arguments.values())).enough:
            contacts = await call.store.write(refer, call.settings.safety, call.clock())
            return replace(answer, text=f"{answer.text}\n\n{contacts}")
        return answer

    async def click_button(self, origin: Origin, token: str, text: str | None = None) -> Response:
        with using_locale(await self._locale(origin)):
            return await self._click(origin, token, text)

    async def _click(self, origin: Origin, token: str, text: str | None) -> Response:
        if token.startswith(FOR_ANYONE):
            typed = read_command(origin, f"/{token.removeprefix(FOR_ANYONE)}", SIGNATURES)
            return await self.run_command(typed) if typed else Response(_(EXPIRED))
        issued = await self._context.store.read(find_issued, token, origin, self._context.clock())
        if issued is None:
            return Response(_(EXPIRED))
        button = issued.button
        arguments = dict(button.arguments)
        if button.ask and not text:
            return await self._ask(Invocation(origin, button.command, arguments), button.ask)
        if button.ask and text:
            arguments[button.ask.option] = text
        return await self.run_command(Invocation(origin, button.command, arguments, issued.replied_to))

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
        """Ask for the text that a button needs.

        A draft may quote a memory, so it takes the same rights as the command.
        """
        try:
            await self._context.store.write(self._admit, COMMANDS[invocation.command], invocation)
        except RefusalError as refusal:
            return Response(str(refusal))
        return Response(ask.label, ask=ask)

    async def _receive(self, command: Command, invocation: Invocation) -> Call:
        call = await self._context.store.write(self._admit, command, invocation)
        if call.place.circle.person:
            await confirm_memberships(self._context.store, self._context.platforms, call.person.id)
        return call

    def _admit(self, db: Connection, command: Command, invocation: Invocation) -> Call:
        context, origin, scope = self._context, invocation.origin, command.signature.scope
        access = access_of(db, context.settings.access, origin)
        if access.moderator and _is_moderation(invocation):
            access = replace(access, admin=True)
        if origin.venue and origin.venue.hidden and invocation.command != "privacy":
            raise _PublicRefusalError(_("I cannot see this channel. An admin can give me View Channel here."))
        if not (access.welcome or self._is_let_in_for(db, command, invocation, access)):
            raise _PublicRefusalError(turned_away(origin, access))
        if scope is Scope.ADMIN and not (access.admin or (command.inalienable and origin.admin)):
            raise _PublicRefusalError(_(NOT_AN_ADMIN))
        person, place, cast = resolve_origin(
            db, context.roster, context.settings.character, origin, context.clock()
        )
        in_a_dm = place.circle.person is not None
        if scope is (Scope.GROUP if in_a_dm else Scope.DM):
            raise _PublicRefusalError(
                _("/{command} works only in a group.", command=invocation.command)
                if in_a_dm
                else _("/{command} works only in a DM.", command=invocation.command)
            )
        quoted = find_message(db, place, invocation.replied_to)
        seen = (line for mind in cast if quoted and (line := open_gate(db, mind).message(db, quoted)))
        return Call(
            **vars(context),
            person=person,
            place=place,
            cast=cast,
            zone=zone_of(db, place.circle.id, context.default_zone),
            arguments=invocation.arguments,
            origin=origin,
            admin=access.admin or in_a_dm,
            operator=access.operator,
            replied_to=next(seen, None),
            files=invocation.files,
            aliases=server_settings(db, place.server).aliases if place.server else {},
        )

    def _is_let_in_for(
        self, db: Connection, command: Command, invocation: Invocation, access: Access
    ) -> bool:
        """Whether someone who may not talk here may still give this command.

        Admins may set up a place that is switched off, and a link code vouches for a new account.
        """
        origin = invocation.origin
        if command.inalienable and find_person(db, origin.account) and find_place(db, origin.place):
            return True
        if access.admin:
            return command.signature.scope is Scope.ADMIN or invocation.command == "help"
        code = invocation.arguments.get("code", "") if invocation.command == "link" else ""
        return bool(code and not access.blocked and link_code_holder(db, code, self._context.clock()))


def _in_english(command: Command, invocation: Invocation) -> Invocation:
    """Give a command its own words as it knows them. Those that are in English already stay as typed."""
    arguments = dict(invocation.arguments)
    for option in command.signature.options:
        typed, words = arguments.get(option.name, ""), (*option.choices, *option.words)
        if typed.lower() not in words and (word := read_word(typed, words)):
            arguments[option.name] = word
    return replace(invocation, arguments=arguments)


def _is_moderation(invocation: Invocation) -> bool:
    if invocation.command == "admin memory":
        return invocation.arguments.get("action", "search").lower() in ("search", "show", "erase")
    return invocation.command in ("admin quiet", "admin block", "admin allow", "forget", "retry", "remove")


class _PublicRefusalError(RefusalError):
    """A refusal that tells nothing of anyone, and so may be given in front of a group."""
