"""One conversation, as a program, the terminal or the studio has it."""

import asyncio
import os
import threading
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import AbstractContextManager, aclosing, contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from dreamkin_bot.chat.origins import first_greeting, resolve_origin
from dreamkin_bot.chat.streaming import Reader
from dreamkin_bot.commands.listing import describe_erasure, show_item
from dreamkin_bot.commands.memory.erasure_preview import Fate, entries_of
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.config.cli_choices import DateOrder
from dreamkin_bot.platforms.events import Incoming, Invocation, Origin
from dreamkin_bot.platforms.local import LocalPlatform
from dreamkin_bot.platforms.outgoing import OutgoingNotice, OutgoingText
from dreamkin_bot.platforms.signatures import Response, ShownButton
from dreamkin_bot.platforms.typed_commands import read_command
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.reading import InOrder, Pieces, Shown
from dreamkin_bot.runtime.library.results import (
    Affected,
    CommandAnswer,
    Erased,
    Line,
    Message,
    Recalled,
    Reply,
)
from dreamkin_bot.transfer.entries import Options
from dreamkin_bot.transfer.exporting import build_export
from dreamkin_bot.transfer.import_file import FileImport, Imported, Tracker
from dreamkin_memory import (
    LOCAL,
    Address,
    Connection,
    Correction,
    DreamkinError,
    Erasure,
    ItemId,
    ItemKind,
    Memory,
    Message as LoggedMessage,
    Mind,
    PersonId,
    Place,
    Progress,
    QueryContext,
    Where,
    batches,
    cast_of,
    erase,
    find_person,
    gate_in,
    get_person,
    local_place,
    locate,
    login_name,
    messages_at,
    minds_here,
    next_pending,
    open_gate,
    preview_erasure,
    read_log,
    rights_of,
    roots_of,
    tidy_name,
)

T = TypeVar("T")


def untracked(task: str) -> AbstractContextManager[Progress]:
    return nullcontext(lambda done, total: None)


class Chat:
    """A person's DMs or a group, with the characters who are present. Get one from `App.chat`.

    Whoever holds it has the operator's rights. Failures are raised as `DreamkinError`.
    """

    def __init__(
        self,
        installation: Installation,
        where: Where,
        characters: Sequence[str],
        *,
        place: Address | None = None,
        listener: Callable[[Shown], None] | None = None,
        on_typing: Callable[[str], AbstractContextManager[object]] = nullcontext,
        live: bool = False,  # the listener takes unfinished replies too, and can change what it has shown
    ) -> None:
        if not all(map(tidy_name, characters)):
            raise DreamkinError("A name cannot be empty. Give one after --character.")
        self._installation, self._store, self._where, self._address = (
            installation,
            installation.store,
            where,
            place,
        )
        self._characters = tuple(characters) or (installation.settings.character,)
        self._listener, self._on_typing, self._live = listener, on_typing, live
        self._router = installation.command_router({LOCAL: LocalPlatform()})
        self._origin: Origin | None = None
        self._buttons: Sequence[ShownButton] = ()
        self._answering = asyncio.Lock()

    async def say(self, text: str) -> Reply:
        """Send a message, and wait for all that answers it. If the model fails, the message is kept."""
        await self.post(text)
        return await self.answer()

    async def stream(self, text: str) -> AsyncIterator[str]:
        """Send a message, and yield the answer in pieces as they come, with any notices in their turn.

        If a reply is stopped midway, as by an erasure, the next piece is a `TakenBack`.
        """
        await self.post(text)
        pieces = Pieces()
        async with aclosing(self._watch(live=True, rewrites=False)) as shown:
            async for each in shown:
                for piece in pieces.of(each):
                    yield piece

    async def post(self, text: str) -> None:
        """Log a message without waiting for its answer, so that one reply can answer several."""
        if not text.strip():
            raise DreamkinError("A message cannot be empty. Write something.")
        origin, _, _ = await self._enter()
        await self._installation.scheduler.catch_up()
        await self._installation.pipeline.hear(Incoming(origin, text, self._installation.now()))

    async def answer(self) -> Reply:
        """Get the answer to whatever is still waiting for one, as after `post` or a failure."""
        shown: list[Shown] = []
        await self._finish(shown.append, live=self._live, rewrites=True)
        lines = tuple(Line(each.speaker, each.text) for each in shown if isinstance(each, OutgoingText))
        return Reply(lines, tuple(each.text for each in shown if isinstance(each, OutgoingNotice)))

    async def greetings(self) -> list[Line]:
        """Get the opening line of each character who has not talked with this person yet. None is logged."""
        _, place, cast = await self._enter()

        def read(db: Connection, person: PersonId) -> list[Line]:
            hellos = {
                mind.name: first_greeting(db, self._installation.roster, mind, get_person(db, person))
                for mind in cast
            }
            return [Line(name, hello) for name, hello in hellos.items() if hello]

        return await self._store.read(read, place.circle.person) if place.circle.person else []

    async def characters(self) -> list[str]:
        """List who is present, each with their name as it is properly spelt."""
        return [mind.name for mind in (await self._enter())[2]]

    async def command(self, line: str) -> CommandAnswer:
        """Run a chat command as it is typed, such as "/memory dog"."""
        origin, place, _ = await self._enter()
        invocation = read_command(origin, line, SIGNATURES)
        if invocation is None:
            raise DreamkinError("A command starts with a slash, as /help does.")
        return await self._respond(place, lambda: self._router.run_command(invocation))

    async def click(self, button: int, text: str | None = None) -> CommandAnswer:
        """Press a button of the last command's answer. They are counted from 0."""
        if not 0 <= button < len(self._buttons):
            raise DreamkinError("The last answer has no such button.")
        origin, place, _ = await self._enter()
        token = self._buttons[button].token
        return await self._respond(place, lambda: self._router.click_button(origin, token, text))

    async def remember(self, text: str) -> None:
        """Have the characters keep something word for word, at once and for good."""
        origin, _, _ = await self._enter()
        await self._router.execute(Invocation(origin, "remember", {"text": require_text(text, MEMORY_LIMIT)}))

    async def recall(self, query: str, *, limit: int = 10, track: Tracker = untracked) -> list[Recalled]:
        """Search what the first character may know here, best first. It makes no model call."""
        return await _in_thread(partial(self._recall, query, limit), track)

    async def correct(self, memory: Recalled, text: str, how: str) -> None:
        """Correct a memory that `recall` found. `how` is "reworded", "wrong" (never true) or "changed"."""
        if how not in list(Correction) or memory.kind == "message":
            raise DreamkinError(f"Give a memory, not a message, and one of {', '.join(Correction)}.")
        origin, _, _ = await self._enter()
        await self._router.execute(
            Invocation(origin, "memory", {"memory": str(memory.id), "action": how, "text": text})
        )

    async def forget(
        self, topic: str | Erased, *, preview: bool = False, spare: Iterable[Affected] = ()
    ) -> Erased:
        """Erase all that is about a topic, as `/forget` does. With `preview`, only list what would go.

        Given a preview in place of a topic, erase what that listed, but for the items to `spare`.
        """
        origin, place, _ = await self._enter()
        person = await self._store.read(find_person, origin.account)
        assert person is not None
        rights = await self._store.read(rights_of, person.id, place, admin=True)
        if isinstance(topic, Erased):
            roots = [ItemId(each.id) for each in topic.items if each.fate == Fate.CHOSEN]
        else:
            model = self._installation.models.review
            found = await self._installation.memory.find_topic(
                model, rights, require_text(topic, MEMORY_LIMIT)
            )
            roots = await self._store.read(
                lambda db: [root for item in found.chosen for root in roots_of(db, rights, item)]
            )
        spared = {ItemId(each.id) for each in spare}
        if not preview:
            return _erased(await self._store.write(erase, roots, self._installation.now(), spared=spared))

        def read(db: Connection) -> Erased:
            erasure = preview_erasure(db, roots, spared=spared)
            entries = entries_of(
                db, [open_gate(db, mind) for mind in minds_here(db, rights)], set(roots), erasure
            )
            return replace(
                _erased(erasure),
                items=tuple(Affected(each.id, each.fate.value, each.text) for each in entries),
            )

        return await self._store.read(read)

    async def forget_everything(self, *, preview: bool = False) -> Erased:
        """Erase the DMs or the group; or, given both a user and a group, that person's own lines in it."""
        return await self._erase(lambda db: messages_at(db, locate(db, self._where)), preview=preview)

    async def history(self) -> AsyncGenerator[Message, None]:
        """Yield the log in order of time. A group's is the same whoever speaks there."""
        with self._store.reading() as db:
            pages = batches(read_log(db, await asyncio.to_thread(locate, db, self._whole)))
            while page := await asyncio.to_thread(next, pages, None):
                for message, present in page:
                    yield _message(message, present)

    async def import_history(
        self,
        file: str | os.PathLike[str],
        *,
        speakers: Mapping[str, str] | None = None,
        dates: str | None = None,
        chat: str | None = None,
        track: Tracker = untracked,
    ) -> Imported:
        """Add history from any file that `dreamkin import` reads. Importing twice adds nothing.

        `speakers` maps names in the file to ours. `dates` is "day-first", "month-first" or "year-first".
        `chat` chooses one conversation of a whole account's export.
        """
        if dates is not None and dates not in list(DateOrder):
            raise DreamkinError(f"dates can be {', '.join(DateOrder)}. Choose one.")
        installation = self._installation
        options = Options(installation.zone, DateOrder(dates) if dates else None, chat)

        def run(track: Tracker) -> Imported:
            importing = FileImport(installation.memory, installation.roster, installation.now, options, track)
            return importing.run(Path(file), self._where, self._characters, speakers or {})

        imported = await _in_thread(run, track)
        if days := installation.settings.privacy.keep_days:
            imported.notes.append(
                f"Messages over {days} days old will soon lose their text. Run dreamkin dream first."
            )
        return imported

    async def export(self) -> dict[str, Any]:
        """Gather messages, memories, lessons and growth. Saved as JSON, it is a file that can be imported."""
        installation = self._installation

        def read(db: Connection) -> dict[str, Any]:
            export = build_export(
                db, locate(db, self._where), installation.now(), installation.zone, installation.roster
            )
            return export.model_dump(mode="json")

        return await self._store.read(read)

    @property
    def _whole(self) -> Where:
        return Where(group=self._where.group) if self._where.group else self._where

    async def _enter(self) -> tuple[Origin, Place, list[Mind]]:
        """Find or make the person and the place, with the cast as this object last left it."""
        installation = self._installation

        def enter(db: Connection) -> tuple[Origin, Place, list[Mind]]:
            origin = self._origin
            if origin is None:
                cast = list(dict.fromkeys(installation.roster.require(db, name) for name in self._characters))
                location = locate(db, Where(self._where.user or login_name(), self._where.group), create=True)
                origin = LocalPlatform.origin(
                    location, self._address or local_place(db, location).address, cast
                )
            _, place, minds = resolve_origin(
                db, installation.roster, installation.settings.character, origin, installation.now()
            )
            return origin, place, minds

        self._origin, place, minds = await self._store.write(enter)
        return self._origin, place, minds

    async def _watch(self, *, live: bool, rewrites: bool) -> AsyncGenerator[Shown, None]:
        """Answer what is owed, and yield all that is shown as it comes. Closing this stops the answer."""
        shown = asyncio.Queue[Shown | None]()
        answering = asyncio.create_task(self._finish(shown.put_nowait, live=live, rewrites=rewrites))
        answering.add_done_callback(lambda _: shown.put_nowait(None))
        try:
            while each := await shown.get():
                yield each
            answering.result()
        finally:
            answering.cancel()
            await asyncio.wait([answering])

    async def _finish(self, keep: Callable[[Shown], None], *, live: bool, rewrites: bool) -> None:
        def show(shown: Shown) -> None:
            keep(shown)
            if self._listener:
                self._listener(shown)

        in_order = InOrder(show)
        platform = LocalPlatform(in_order.take, self._on_typing)
        async with self._answering:
            _, place, _ = await self._enter()
            try:
                reader = Reader(in_order.take, rewrites) if live else None
                await self._installation.pipeline.finish(place, platform, reader)
            finally:
                in_order.flush()

    async def _respond(self, place: Place, run: Callable[[], Awaitable[Response]]) -> CommandAnswer:
        """Run a command, which may change the cast or ask for a reply."""
        owed = await self._store.read(next_pending, place.id)
        response = await run()
        if response.ask:
            return CommandAnswer(response.ask.label, draft=response.ask.draft)
        assert self._origin is not None
        self._buttons = response.buttons
        self._characters = tuple(mind.name for mind in await self._store.read(cast_of, place))
        self._origin = replace(self._origin, cast=self._characters)
        reply_owed = await self._store.read(next_pending, place.id) not in (None, owed)
        return CommandAnswer(
            response.text, tuple(each.label for each in response.buttons), reply_owed=reply_owed
        )

    def _recall(self, query: str, limit: int, track: Tracker) -> list[Recalled]:
        installation, name = self._installation, self._characters[0]
        with self._store.reading() as db:
            circle = locate(db, self._whole).circle
            gate = gate_in(db, installation.roster.require(db, name), circle.id)
        for reach in gate.reach:
            with track("Indexing") as progress:
                installation.memory.load(reach.mind, progress)
        context = QueryContext(installation.now().astimezone(installation.zone), circle.person)
        return [
            Recalled(
                each.item.text,
                each.item.kind.value if isinstance(each.item, Memory) else "message",
                each.item.said_at,
                tuple(map(_message, each.sources)),
                show_item(each.item, installation.zone, each.sources),
                each.item.id,
            )
            for each in installation.memory.recall(gate, query, limit=limit, context=context)
        ]

    async def _erase(self, find: Callable[[Connection], list[ItemId]], *, preview: bool) -> Erased:
        if preview:
            erasure = await self._store.read(lambda db: preview_erasure(db, find(db)))
        else:
            erasure = await self._store.write(lambda db: erase(db, find(db), self._installation.now()))
        return _erased(erasure)


def _erased(erasure: Erasure) -> Erased:
    messages, memories = erasure.count(ItemKind.MESSAGE), erasure.count(ItemKind.MEMORY)
    return Erased(messages, memories, describe_erasure(erasure), len(erasure.blanked), len(erasure.pinned))


def _message(logged: LoggedMessage, present: Sequence[str] = ()) -> Message:
    return Message(logged.label, logged.local_time(UTC), logged.speaker.name, logged.text, tuple(present))


async def _in_thread(work: Callable[[Tracker], T], track: Tracker) -> T:
    """Run long work off the event loop.

    If the caller is cancelled, it stops when it next reports progress.
    """
    cancelled = threading.Event()

    @contextmanager
    def stoppable(task: str) -> Iterator[Progress]:
        with track(task) as progress:

            def report(done: int, total: int) -> None:
                if cancelled.is_set():
                    raise asyncio.CancelledError
                progress(done, total)

            yield report

    try:
        return await asyncio.to_thread(work, stoppable)
    finally:
        cancelled.set()
