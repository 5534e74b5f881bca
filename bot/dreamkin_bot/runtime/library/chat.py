"""One conversation, as a program, the terminal or the studio has it."""

import asyncio
import os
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
from contextlib import (
    aclosing,
    asynccontextmanager,
    suppress,
)
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import Any

from dreamkin_bot.chat.greetings import Greeter
from dreamkin_bot.commands.listing import describe_erasure, show_item
from dreamkin_bot.commands.memory.erasure_preview import Fate, entries_of
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.config.caller import for_caller
from dreamkin_bot.config.cli_choices import DateOrder
from dreamkin_bot.locales.catalogue import using_locale
from dreamkin_bot.locales.readers import locale_in
from dreamkin_bot.platforms.events import Incoming, Invocation, Origin
from dreamkin_bot.platforms.signatures import Response, ShownButton
from dreamkin_bot.platforms.typed_commands import read_command
from dreamkin_bot.runtime.library.answers import Answers
from dreamkin_bot.runtime.library.chat_parts import ChatParts
from dreamkin_bot.runtime.library.reading import FrontEnd, Pieces, Shown
from dreamkin_bot.runtime.library.results import (
    Affected,
    CommandAnswer,
    Erased,
    Line,
    Message,
    Recalled,
    Reply,
)
from dreamkin_bot.runtime.library.tracking import in_thread, untracked
from dreamkin_bot.runtime.library.turns import Turns
from dreamkin_bot.runtime.library.validation import read_path, require_type
from dreamkin_bot.runtime.library.whereabouts import Whereabouts
from dreamkin_bot.transfer.entries import Options
from dreamkin_bot.transfer.exporting import build_export
from dreamkin_bot.transfer.import_file import FileImport, Imported, Tracker
from dreamkin_memory import (
    Connection,
    Correction,
    DreamkinError,
    Erasure,
    ItemId,
    ItemKind,
    Memory,
    Message as LoggedMessage,
    ModelError,
    Place,
    QueryContext,
    Store,
    Where,
    batches,
    cast_at,
    erase,
    find_person,
    gate_in,
    has_witnessed,
    locate,
    messages_at,
    minds_here,
    next_pending,
    next_to_send,
    open_gate,
    preview_erasure,
    read_log,
    rights_of,
    roots_of,
)


class Chat:
    """A person's DMs or a group, with the characters who are present. Get one from `App.chat`.

    Whoever holds it has the operator's rights. Failures are raised as `DreamkinError`.
    """

    def __init__(
        self,
        parts: ChatParts,
        turns: Turns,
        front_end: FrontEnd,
        where: Where,
        characters: tuple[str, ...],
    ) -> None:
        self._parts, self._turns, self._front_end = parts, turns, front_end
        self._here = Whereabouts(parts, turns, front_end, where, characters)
        self._router = parts.router
        self._buttons: Sequence[ShownButton] = ()
        self._answers = Answers(parts, turns, front_end)

    async def say(self, text: str) -> Reply:
        """Send a message, and wait for all that answers it.

        If the model fails, the message is kept, and this raises `UnansweredError`.
        """
        _require_message(text)
        async with self._here.hold(alone=True) as (origin, place, _):
            await self._hear(origin, text)
            return await self._answers.whole(place)

    async def stream(self, text: str) -> AsyncIterator[str]:
        """Send a message, and yield the answer in pieces as they come, with any notices in their turn.

        If a reply is stopped midway, as by an erasure, the next piece is a `TakenBack`. Leaving early stops
        the reply for good.
        """
        _require_message(text)
        pieces = Pieces()
        async with aclosing(self._watch(text, live=True, rewrites=False)) as shown:
            async for each in shown:
                for piece in pieces.of(each):
                    yield piece

    async def post(self, text: str) -> None:
        """Log a message without waiting for its answer, so that one reply can answer several."""
        _require_message(text)
        async with self._here.hold() as (origin, _, _):
            await self._hear(origin, text)

    async def answer(self) -> Reply:
        """Get the answer to whatever is still waiting for one, as after `post` or a failure."""
        async with self._here.hold(alone=True) as (_, place, _):
            return await self._answers.whole(place)

    async def greetings(self) -> list[Line]:
        """Get the opening line of each character who has not talked with this person yet. It is logged."""
        origin, place, cast = await self._here.enter()
        parts = self._parts

        def greet(db: Connection) -> list[Line]:
            person = find_person(db, origin.account)
            assert person is not None
            greeter = Greeter(parts.settings, parts.roster, place, person, parts.now(), parts.zone)
            unmet = [
                mind for mind in cast if (place.circle.person or place.story) and not has_witnessed(db, mind)
            ]
            with using_locale(locale_in(db, parts.settings.language, place)):
                hellos = {mind.name: greeter.greet(db, mind) for mind in unmet}
            return [Line(name, hello.text) for name, hello in hellos.items() if hello]

        return await self._store.write(greet)

    async def characters(self) -> list[str]:
        """List who is present, each with their name as it is properly spelt."""
        return [mind.name for mind in (await self._here.enter())[2]]

    async def command(self, line: str) -> CommandAnswer:
        """Run a chat command as it is typed, such as "/memory dog"."""
        self._buttons = ()
        require_type(str, line=line)
        async with self._here.hold() as (origin, place, _):
            invocation = read_command(origin, line, SIGNATURES)
            if invocation is None:
                raise DreamkinError("A command starts with a slash, as /help does.")
            return await self._respond(place, lambda: self._router.run_command(invocation))

    async def click(self, button: int, text: str | None = None) -> CommandAnswer:
        """Press a button of the last command's answer. They are counted from 0."""
        require_type(int, button=button)
        require_type(str, text=text or "")
        if not 0 <= button < len(self._buttons):
            raise DreamkinError("The last answer has no such button.")
        token = self._buttons[button].token
        async with self._here.hold() as (origin, place, _):
            return await self._respond(place, lambda: self._router.click_button(origin, token, text))

    async def remember(self, text: str) -> None:
        """Have the characters keep something word for word, at once and for good."""
        require_type(str, text=text)
        arguments = {"text": require_text(text, MEMORY_LIMIT)}
        async with self._here.hold() as (origin, _, _):
            await self._router.execute(Invocation(origin, "remember", arguments))

    async def recall(self, query: str, *, limit: int = 10, track: Tracker = untracked) -> list[Recalled]:
        """Search what the first character may know here, best first. It makes no model call."""
        require_type(str, query=query)
        require_type(int, limit=limit)
        if limit < 1:
            raise DreamkinError("limit must be 1 or more.")
        return await in_thread(partial(self._recall, query, limit), track)

    async def correct(self, memory: Recalled, text: str, how: str) -> None:
        """Correct a memory that `recall` found. `how` is "reworded", "wrong" (never true) or "changed"."""
        require_type(Recalled, memory=memory)
        if how not in list(Correction) or memory.kind == "message":
            raise DreamkinError(f"Give a memory, not a message, and one of {', '.join(Correction)}.")
        require_type(str, text=text)
        arguments = {"memory": str(memory.id), "action": how, "text": text}
        async with self._here.hold() as (origin, _, _):
            await self._router.execute(Invocation(origin, "memory", arguments))

    async def forget(
        self, topic: str | Erased, *, preview: bool = False, spare: Iterable[Affected] = ()
    ) -> Erased:
        """Erase all that is about a topic, as `/forget` does. With `preview`, only list what would go.

        Given a preview in place of a topic, erase what that listed, but for the items to `spare`.
        """
        origin, place, _ = await self._here.enter()
        person = await self._store.read(find_person, origin.account)
        assert person is not None
        rights = await self._store.read(rights_of, person.id, place, admin=True)
        if isinstance(topic, Erased):
            roots = [ItemId(each.id) for each in topic.items if each.fate == Fate.CHOSEN]
        else:
            require_type(str, topic=topic)
            model = self._parts.models.review
            found = await self._parts.memory.find_topic(
                model, rights, require_text(topic, MEMORY_LIMIT), self._parts.zone
            )
            roots = await self._store.read(
                lambda db: [root for item in found.chosen for root in roots_of(db, rights, item)]
            )
        spared = {ItemId(each.id) for each in spare}
        if not preview:
            return _erased(await self._store.write(erase, roots, self._parts.now(), spared=spared))

        def read(db: Connection) -> Erased:
            erasure = preview_erasure(db, roots, spared=spared)
            entries = entries_of(
                db, [open_gate(db, mind) for mind in minds_here(db, rights)], set(roots), erasure, place
            )
            return replace(
                _erased(erasure),
                items=tuple(Affected(each.id, each.fate.value, each.text) for each in entries),
            )

        return await self._store.read(read)

    async def forget_everything(self, *, preview: bool = False) -> Erased:
        """Erase the DMs or the group; or, given both a user and a group, that person's own lines in it.

        If characters were named, only what one of them witnessed goes.
        """

        def find(db: Connection) -> list[ItemId]:
            location = self._here.own_part(db)
            return messages_at(db, location, self._here.witnesses(db)) if location else []

        if preview:
            return _erased(await self._store.read(lambda db: preview_erasure(db, find(db))))
        return _erased(await self._store.write(lambda db: erase(db, find(db), self._parts.now())))

    async def history(self) -> AsyncGenerator[Message, None]:
        """Yield the log in order of time. A group's is the same whoever speaks there.

        If characters were named, it holds only what one of them witnessed.
        """

        def read(db: Connection) -> Iterator[tuple[LoggedMessage, list[str]]]:
            if location := self._here.whole(db):
                yield from read_log(db, location, self._here.witnesses(db))

        with self._store.reading() as db:
            pages = batches(read(db))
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
        self._turns.require_open()
        path = read_path("file", file)
        require_type(Mapping, speakers=speakers or {})
        require_type(str, chat=chat or "")
        if dates is not None and dates not in list(DateOrder):
            raise DreamkinError(f"dates can be {', '.join(DateOrder)}. Choose one.")
        parts = self._parts
        options = Options(parts.zone, DateOrder(dates) if dates else None, chat)

        def run(track: Tracker) -> Imported:
            importing = FileImport(parts.memory, parts.roster, parts.now, options, track)
            return importing.run(path, self._here.where, self._here.characters, speakers or {})

        imported = await in_thread(run, track)
        if days := parts.settings.privacy.keep_days:
            dream = for_caller("Run dreamkin dream", "Call app.dream()")
            imported.notes.append(f"Messages over {days} days old will soon lose their text. {dream} first.")
        return imported

    async def export(self) -> dict[str, Any]:
        """Gather messages, memories, lessons and growth. Saved as JSON, it is a file that can be imported."""
        parts = self._parts

        def read(db: Connection) -> dict[str, Any]:
            export = build_export(db, locate(db, self._here.where), parts.now(), parts.zone, parts.roster)
            return export.model_dump(mode="json")

        return await self._store.read(read)

    async def story(self) -> str | None:
        """Name the story that is open, or none in real life."""
        await self._here.enter()
        return self._here.story.name if self._here.story else None

    @property
    def _store(self) -> Store:
        self._turns.require_open()
        return self._parts.memory.store

    async def _hear(self, origin: Origin, text: str) -> None:
        await self._parts.follow_changes()
        if self._front_end.runs_chores:
            await self._parts.run_chores()
        await self._parts.pipeline.hear(Incoming(origin, text, self._parts.now()))

    def _watch(self, text: str = "", *, live: bool, rewrites: bool) -> AsyncGenerator[Shown, None]:
        """Log any text, answer what is owed, and yield all that is shown as it comes."""

        @asynccontextmanager
        async def turn() -> AsyncIterator[Place]:
            async with self._here.hold(alone=True) as (origin, place, _):
                if text:
                    await self._hear(origin, text)
                yield place

        return self._answers.watch(turn(), live=live, rewrites=rewrites, disposable=bool(text))

    async def _respond(self, place: Place, run: Callable[[], Awaitable[Response]]) -> CommandAnswer:
        """Run a command, which may change the cast or ask for a reply."""
        owed = await self._store.read(next_pending, place.id)
        response = await run()
        if response.ask:
            return CommandAnswer(response.ask.label, draft=response.ask.draft)
        self._buttons = response.buttons
        await self._store.write(self._here.follow_command, place)
        reply_owed = await self._store.read(next_pending, place.id) not in (None, owed)
        unsent = await self._store.read(next_to_send, place.id, self._parts.now(), {})
        reply_owed = reply_owed or bool(unsent and unsent.reply)  # such as an earlier take
        return CommandAnswer(
            response.text, tuple(each.label for each in response.buttons), reply_owed=reply_owed
        )

    def _recall(self, query: str, limit: int, track: Tracker) -> list[Recalled]:
        parts = self._parts
        with self._store.reading() as db:
            name = parts.roster.require(db, self._here.characters[0])
            if (location := self._here.whole(db)) is None:
                return []
            if (location.group or location.story) and not self._here.named:
                name = next((mind.name for mind in cast_at(db, location)), name)
            circle = location.circle
            gate = gate_in(db, name, circle.id, location.story_id)
        for reach in gate.reach:
            with track("Indexing") as progress, suppress(ModelError):  # the search warns of it
                parts.memory.load(reach.mind, progress)
        context = QueryContext(parts.now().astimezone(parts.zone), circle.person)
        return [
            Recalled(
                each.item.text,
                each.item.kind.value if isinstance(each.item, Memory) else "message",
                each.item.said_at,
                tuple(map(_message, each.sources)),
                show_item(each.item, parts.zone, each.sources),
                each.item.id,
            )
            for each in parts.memory.recall(gate, query, limit=limit, context=context)
        ]


def _erased(erasure: Erasure) -> Erased:
    messages, memories = erasure.count(ItemKind.MESSAGE), erasure.count(ItemKind.MEMORY)
    return Erased(messages, memories, describe_erasure(erasure), len(erasure.blanked), len(erasure.pinned))


def _require_message(text: str) -> None:
    require_type(str, text=text)
    if not text.strip():
        raise DreamkinError("A message cannot be empty. Write something.")


def _message(logged: LoggedMessage, present: Sequence[str] = ()) -> Message:
    return Message(logged.label, logged.local_time(UTC), logged.speaker.name, logged.text, tuple(present))
