"""The author's talk with one character. A reply goes on being written whether or not a page is open."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Annotated

from cachetools import TTLCache
from fastapi import Depends, Request

from dreamkin_bot.chat.streaming import PartialReply
from dreamkin_bot.commands.command import Answer
from dreamkin_bot.llm.meter import PAID_CALLS, PaidCall
from dreamkin_bot.platforms.events import Invocation
from dreamkin_bot.platforms.local import LocalPlatform
from dreamkin_bot.platforms.outgoing import OutgoingNotice
from dreamkin_bot.platforms.signatures import File, Response
from dreamkin_bot.runtime.library.chat import Chat
from dreamkin_bot.runtime.library.chat_parts import ChatParts
from dreamkin_bot.runtime.library.reading import FrontEnd
from dreamkin_bot.runtime.library.results import CommandAnswer
from dreamkin_bot.runtime.library.turns import Turns
from dreamkin_bot.web.studio.character_files import Name, character_called
from dreamkin_bot.web.studio.context import Studio, in_workshop
from dreamkin_memory import (
    LOCAL,
    Address,
    Connection,
    DreamkinError,
    ItemId,
    Mind,
    Place,
    cast_of,
    latest_in_log,
    latest_traces,
    name_key,
    report_failure,
    revisions_behind,
)

PROMPTS_KEPT, PROMPT_HOURS = 50, 12
_NOTICES = 20


@dataclass(frozen=True)
class Notice:
    after: int  # the id of the line that it follows
    text: str


@dataclass(frozen=True)
class Asked:
    """The last command, which is shown until the talk goes on. Neither it nor its answer is logged."""

    typed: str
    answer: CommandAnswer
    number: int  # so that a button of an earlier answer, in another tab, presses nothing
    pressed: int | None = None  # the button that wants a text
    files: Sequence[File] = ()


@dataclass(frozen=True)
class Sent:
    """The calls that made a reply. They quote people, so they are held only in this process."""

    calls: Sequence[PaidCall]
    revisions: dict[ItemId, int]


class _Browser(LocalPlatform):
    """Unlike a terminal, it can be handed a file."""

    capabilities = replace(LocalPlatform.capabilities, files=True)


class Talk(Chat):
    """Holds what a page shows beside the log: the unfinished reply, notices, and a command's answer."""

    def __init__(self, studio: Studio, name: str, place: Address) -> None:
        front_end = FrontEnd(place=place, runs_chores=False, recasts_stories=False)
        router = studio.installation.command_router({LOCAL: _Browser()})
        parts = replace(ChatParts.of(studio.installation), router=router)
        super().__init__(parts, Turns(), front_end, studio.author, (name,))
        self.name, self.unfinished, self.fault = name, "", ""
        self.notices = deque[Notice](maxlen=_NOTICES)
        self.asked: Asked | None = None
        self.version = 0  # rises whenever a page would have to be drawn again
        self.changed = asyncio.Event()
        self._sent: TTLCache[ItemId, Sent] = TTLCache(PROMPTS_KEPT, PROMPT_HOURS * 3600)
        self._writing: asyncio.Task[None] | None = None
        self._owed = False
        self._files: Sequence[File] = ()  # of the answer that is about to be shown

    @property
    def busy(self) -> bool:
        return self._writing is not None

    async def where(self) -> tuple[Place, Mind]:
        """Find the place, and this character's mind there; or, in a story's scene without it, another's."""
        _, place, cast = await self._here.enter()
        return place, next((mind for mind in cast if name_key(mind.name) == name_key(self.name)), cast[0])

    async def send(self, text: str) -> None:
        await self.post(text)
        self.asked = None
        self.begin_answer()

    async def run(self, typed: str) -> str:
        """Run a chat command. Return whom the talk is with afterwards, which /character changes."""
        return await self._show_answer(typed, self.command(typed))

    async def act(self, command: str, arguments: Mapping[str, str], *, quietly: bool) -> None:
        """Run a command for one of the page's buttons: `quietly`, if the page will show what it did."""
        origin, place, _ = await self._here.enter()
        invocation = Invocation(origin, command, arguments)

        async def run() -> Response:
            answer = await self._router.execute(invocation)
            return Response("") if quietly else await self._router.offer(invocation, answer)

        await self._show_answer("", self._respond(place, run))

    async def press(self, number: int, button: int, text: str | None) -> str:
        if self.asked is None or self.asked.number != number:
            raise DreamkinError("That button belongs to an earlier answer. Give the command again.")
        return await self._show_answer(self.asked.typed, self.click(button, text), button)

    def tell(self, text: str) -> None:
        self._redraw()
        self.asked = Asked("", CommandAnswer(text), self.version)

    async def tell_with_buttons(self, command: str, answer: Answer) -> None:
        """Show the outcome of a form as the answer of the command that does the same."""
        origin, _, _ = await self._here.enter()
        self._buttons = (await self._router.offer(Invocation(origin, command), answer)).buttons
        self._redraw()
        self.asked = Asked(
            "", CommandAnswer(answer.text, tuple(each.label for each in self._buttons)), self.version
        )

    def begin_answer(self) -> None:
        self._owed, self.fault = True, ""
        self._writing = self._writing or asyncio.create_task(self._write())
        self._redraw()

    async def answered(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])

    async def stop(self) -> None:
        if self._writing:
            self._writing.cancel()
            await self.answered()
            self._writing = None  # a task that had not begun cannot say so itself

    def drop_quotes(self) -> None:
        self.asked = None
        self._sent.clear()

    def calls_for(self, db: Connection, reply: ItemId) -> Sequence[PaidCall]:
        """Give the calls that made a reply, unless anything that they quote has since changed."""
        sent = self._sent.get(reply)
        return sent.calls if sent and sent.revisions == revisions_behind(db, reply) else ()

    async def _show_answer(
        self, typed: str, asking: Awaitable[CommandAnswer], pressed: int | None = None
    ) -> str:
        answer = await asking
        self._redraw()
        files, self._files = self._files, ()
        self.asked = Asked(typed, answer, self.version, pressed if answer.draft is not None else None, files)
        await self._store.read(self._drop_changed_prompts)
        if answer.reply_owed or not answer.text:
            self.asked = None
        if answer.reply_owed:
            self.begin_answer()
        place, mind = await self.where()
        if place.story or name_key(mind.name) == name_key(self.name):
            return self.name
        self._here.origin = self.asked = None  # so that this place stays its own character's
        return mind.name

    async def _respond(self, place: Place, run: Callable[[], Awaitable[Response]]) -> CommandAnswer:
        async def keeping_files() -> Response:
            response = await run()
            self._files = response.files
            return response

        return await super()._respond(place, keeping_files)

    def _drop_changed_prompts(self, db: Connection) -> None:
        for reply in [reply for reply in list(self._sent) if not self.calls_for(db, reply)]:
            self._sent.pop(reply, None)

    async def _write(self) -> None:
        try:
            while self._owed:
                self._owed = False
                await self._write_once()
        except DreamkinError as error:
            self.fault = str(error)
        except Exception as error:  # noqa: BLE001 (nobody waits on this task, so the page must be told)
            report_failure("reply", "A reply in the studio failed.", error)
            self.fault = "There was a fault on this side. The program's log has the cause."
        finally:
            self._writing, self.unfinished = None, ""
            self._redraw()

    async def _write_once(self) -> None:
        place, _ = await self.where()
        calls: list[PaidCall] = []
        PAID_CALLS.set(calls)
        async with aclosing(self._watch(live=True, rewrites=True)) as showing:
            async for shown in showing:
                if isinstance(shown, PartialReply):
                    self.unfinished = shown.text
                    self._wake()
                    continue
                if isinstance(shown, OutgoingNotice):
                    self.notices.append(
                        Notice(await self._store.read(latest_in_log, place.id) or 0, shown.text)
                    )
                else:
                    self.unfinished, made = "", calls.copy()
                    calls.clear()
                    if made:
                        self._sent.update(await self._store.read(_sent_for, place, shown.speaker, made))
                self._redraw()

    def _redraw(self) -> None:
        self.version += 1
        self._wake()

    def _wake(self) -> None:
        woken, self.changed = self.changed, asyncio.Event()
        woken.set()


def _sent_for(db: Connection, place: Place, speaker: str, calls: Sequence[PaidCall]) -> dict[ItemId, Sent]:
    """Tie calls to the reply that a character has just made."""
    return {
        reply: Sent(calls, revisions_behind(db, reply))
        for mind in cast_of(db, place)
        if mind.name == speaker
        for reply, _trace in latest_traces(db, mind, 1)
    }


class Talks:
    """One for each character that the author has opened."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._open: dict[tuple[str, Address], Talk] = {}

    async def with_character(self, name: str) -> Talk:
        studio = self._studio
        character = await asyncio.to_thread(character_called, studio, name)
        origin = await studio.installation.store.write(in_workshop, studio.author, character.name)
        if (key := (character.name, origin.place)) not in self._open:
            self._open[key] = Talk(studio, *key)
        return self._open[key]

    def drop_quotes(self) -> None:
        """Drop what is held for the chat pages alone, which may quote something that was just erased."""
        for talk in list(self._open.values()):
            talk.drop_quotes()

    async def close(self) -> None:
        talks, self._open = self._open, {}
        for talk in talks.values():
            await talk.stop()


async def _talk(request: Request, name: Name) -> Talk:
    talks: Talks = request.app.state.talks
    return await talks.with_character(name)


Talking = Annotated[Talk, Depends(_talk)]
