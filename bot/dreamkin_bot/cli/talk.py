"""`dreamkin chat`: a prompt with history on a keyboard, or one message a line from a pipe."""

import re
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

import typer
from rich.status import Status
from rich.text import Text

from dreamkin_bot import console
from dreamkin_bot.chat.greetings import STORY_OFFER
from dreamkin_bot.cli.reply_printer import ReplyPrinter
from dreamkin_bot.cli.session import lines_of_stdin, run_opened
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.config.where import read_where
from dreamkin_bot.platforms.outgoing import OutgoingNotice, OutgoingText
from dreamkin_bot.platforms.typed_commands import is_command
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.app import App
from dreamkin_bot.runtime.library.reading import FrontEnd, Shown
from dreamkin_bot.runtime.library.results import CommandAnswer
from dreamkin_bot.runtime.scheduler import scheduling
from dreamkin_memory import (
    Connection,
    DreamkinError,
    Where,
    cast_of,
    inner_gate,
    latest_messages,
    local_place,
    locate,
    login_name,
)
from dreamkin_personality.character.portrayal import invites_a_story

_CLICK = re.compile(r"/([0-9]{1,2})(?:\s+(.*))?", re.DOTALL)
_FAREWELLS = ("/quit", "/exit")
_HISTORY = 200


def chat(user: str | None, group: str | None, characters: Sequence[str], story: str | None) -> None:
    user = login_name() if user is None else user
    where = read_where(user, group, story)

    async def talk(installation: Installation) -> bool:
        terminal = _Terminal(installation, user, characters, group, story)
        cast = await terminal.chat.characters()
        if not sys.stdin.isatty():
            await terminal.listen(lines_of_stdin())
            return not (terminal.unanswered or terminal.refused)
        await installation.warm_up()
        console.tell(f"You are talking with {' and '.join(cast)}. /help lists commands; Ctrl-D leaves.")
        if playing := await terminal.chat.story():
            console.tell(f"You are in the story {playing}. /story recap says how things stand.")
        for line in await terminal.chat.greetings():
            terminal.show_line(line.speaker, line.text)
            if not playing and invites_a_story(installation.roster.get(line.speaker)):
                console.tell(STORY_OFFER.format(name=line.speaker))
        with scheduling(installation.scheduler.local_dreaming()):
            await terminal.listen(_typed_lines(*await installation.store.write(_typed_before, where)))
        return True

    if not run_opened(talk):
        raise typer.Exit(1)


class _Terminal:
    """Passes lines to a `Chat`, and prints what comes back. Whoever types is told why things fail."""

    def __init__(
        self,
        installation: Installation,
        user: str,
        characters: Sequence[str],
        group: str | None,
        story: str | None,
    ) -> None:
        live = console.out.is_terminal  # half a reply could not be taken back from a pipe or a file
        self.chat = App(installation, FrontEnd(self._show, live, self._thinking)).chat(
            user, characters, group, story
        )
        self._printer = ReplyPrinter()
        self.unanswered = self.refused = False
        self._roster = installation.roster
        self._spinner: Status | None = None
        self._buttons = 0  # of the last answer; /1 presses the first
        self._asking: int | None = None  # the button whose question the next line answers

    async def listen(self, lines: AsyncIterator[str]) -> None:
        async for line in lines:
            if line.strip().lower() in _FAREWELLS:
                return
            try:
                reply_owed = await self._take(line.strip())
            except DreamkinError as error:
                self.refused = True
                console.complain(error)
            else:
                if reply_owed:
                    await self._answer()

    def show_line(self, speaker: str, text: str, *, whole: bool = True) -> None:
        self._printer.show(speaker, self._roster.get(speaker).colour, text, whole=whole)

    async def _take(self, text: str) -> bool:
        """Pass on a command, a click or a message, and return whether a reply is owed."""
        asking, self._asking = self._asking, None
        if is_command(text):
            self._buttons = 0
            return self._show_answer(await self.chat.command(text))
        if clicked := _CLICK.fullmatch(text):
            return await self._click(int(clicked[1]), clicked[2])
        if text and asking:
            return await self._click(asking, text)
        if text:
            await self.chat.post(text)
        return bool(text)

    async def _click(self, number: int, text: str | None) -> bool:
        if not 1 <= number <= self._buttons:
            console.show(f"The last answer offered no /{number}.")
            return False
        answer = await self.chat.click(number - 1, text)
        if answer.draft is None:
            return self._show_answer(answer)
        self._asking = number
        now = [f"It now reads: {answer.draft}"] if answer.draft else []
        console.show("\n".join([answer.text, *now, "Type your answer, or an empty line to leave it."]))
        return False

    def _show_answer(self, answer: CommandAnswer) -> bool:
        self._buttons = len(answer.buttons)
        console.show(
            "\n".join([answer.text, *(f"/{n} {label}" for n, label in enumerate(answer.buttons, 1))])
        )
        return answer.reply_owed

    async def _answer(self) -> None:
        try:
            with self._printer.making_way_for_logs():
                await self.chat.answer()
            self.unanswered = False
        except DreamkinError as error:
            if not self.unanswered:
                console.complain(f"{error} Your message is kept, and will be answered with your next one.")
            self.unanswered = True

    def _show(self, shown: Shown) -> None:
        if self._spinner:  # or its last frame would stay in front of the reply
            self._spinner.stop()
        if isinstance(shown, OutgoingNotice):
            console.tell(shown.text)
        else:
            self.show_line(shown.speaker, shown.text, whole=isinstance(shown, OutgoingText))

    def _thinking(self, speaker: str) -> AbstractContextManager[object]:
        if not (console.err.is_terminal and console.out.is_terminal):
            return nullcontext()
        self._spinner = console.err.status(Text(f"{speaker} is thinking", style="dim"))
        return self._spinner


def _typed_before(db: Connection, where: Where) -> tuple[str, list[str]]:
    """Read a person's name and their last lines here. A history file would keep them unencrypted."""
    location = locate(db, where)
    assert location.person is not None
    place = local_place(db, location)
    typed = latest_messages(
        db, inner_gate(cast_of(db, place)[0]), _HISTORY, place=place.id, person=location.person.id
    )
    return location.person.name, [message.text for message in reversed(typed)]


async def _typed_lines(name: str, history: Sequence[str]) -> AsyncIterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import WordCompleter
    from prompt_toolkit.history import InMemoryHistory

    commands = [f"/{command.name}" for command in SIGNATURES]
    session: PromptSession[str] = PromptSession(
        [("bold", f"{name}: ")],
        history=InMemoryHistory(history),
        completer=WordCompleter([*commands, _FAREWELLS[0]], sentence=True),
        complete_while_typing=False,
    )
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield await session.prompt_async()
