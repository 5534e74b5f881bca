"""One key's conversation with one character. It takes the same way as every other message."""

import asyncio
import base64
import binascii
import re
import secrets
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile

from dreamkin_bot.chat.reply.briefings.client_prompt import CLIENT_PROMPT
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.platforms.events import IMAGE_TYPES, Attachment, Incoming, Medium, Origin
from dreamkin_bot.platforms.outgoing import OutgoingNotice
from dreamkin_bot.platforms.typed_commands import is_command, read_command
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.chat import Chat
from dreamkin_bot.runtime.library.chat_parts import ChatParts
from dreamkin_bot.runtime.library.reading import FrontEnd, Pieces
from dreamkin_bot.runtime.library.turns import Turns
from dreamkin_bot.safety.guard import SLOW_DOWN
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_bot.web.api.errors import ApiError, for_holder
from dreamkin_bot.web.api.resent_history import History, Said, read_history
from dreamkin_bot.web.api.schema import ChatMessage
from dreamkin_bot.web.api.tasks import is_housekeeping, task_request
from dreamkin_memory import (
    LOCAL,
    TEXT_LIMIT,
    Address,
    ApiKey,
    Connection,
    DreamkinError,
    Message,
    Mind,
    NoticeKind,
    Place,
    Speaker,
    Where,
    await_answer,
    dm_circle,
    ensure_character,
    find_place,
    find_story,
    has_notice,
    inner_gate,
    latest_messages,
    latest_traces,
    mature_allowed,
    new_place,
    new_story,
    next_pending,
    open_story,
    tokens,
)

_BUTTON = re.compile(r"/(\d{1,2})(?:\s+(\S.*))?", re.DOTALL)
_SAME_SITTING = timedelta(minutes=30)  # after it, a script's lone "good morning" is said anew
_LEAVING_A_STORY = ("story new", "story open", "story leave", "story branch", "story rename")
_IN_VIEW = 20  # lines


def origin_of(db: Connection, key: ApiKey, character: str, now: datetime) -> Origin:
    """Say who holds a key and where they talk with a character: a place of its own, in their DMs.

    A key's story is begun, or begun again if it was deleted, so that no fiction is ever taken for real life.
    """
    person, present = key.person, ensure_character(db, character)
    address = Address(LOCAL, f"api-{key.id}-{present}")
    place = find_place(db, address) or new_place(
        db, address, f"{person.name}, in an app", dm_circle(db, person.id), local=True
    )
    if key.story:
        starter = Speaker(person.name, person.id)
        story = find_story(db, place, key.story) or new_story(db, place, key.story, starter, now, [present])
        open_story(db, place, story.id)
    return Origin(key.account, person.name, address, (character,), invited=True)


class KeyChat(Chat):
    """Has its person's rights, and never the operator's. It lasts between requests, for its buttons."""

    def __init__(self, installation: Installation, key: ApiKey, character: str) -> None:
        super().__init__(ChatParts.of(installation), Turns(), FrontEnd(), Where(key.account), (character,))
        self.character, self.prompt_tokens = character, 0
        self._key = key
        self._turn = asyncio.Lock()
        self._outside_id = ""  # that the last message of the request in hand has, if it is logged
        self._unsent: list[OutgoingNotice] = []  # they wait for a reply, since clients hide what fails

    async def enter(self, key: ApiKey) -> tuple[Origin, Place, Mind]:
        """Find the place. The key is read afresh for each request, as its person may have changed."""
        self._key = key
        self._here.origin = await self._here.store.write(origin_of, key, self.character, self._parts.now())
        origin, place, cast = await self._here.enter()
        return origin, place, cast[0]

    async def respond(
        self, key: ApiKey, secret: str, messages: Sequence[ChatMessage], *, live: bool
    ) -> AsyncGenerator[str, None]:
        """Yield a request's answer in pieces. Unless it is `live`, a reply comes only once it is whole."""
        history = await asyncio.to_thread(read_history, messages, secret)
        async with self._turn:
            origin, place, mind = await self.enter(key)
            log = await self._store.read(
                lambda db: latest_messages(db, inner_gate(mind), _IN_VIEW, place=place.id)
            )
            self.prompt_tokens = 0
            self._outside_id = _outside_id(history)
            if await self._is_task(history, place, log):
                yield await self._do_task(messages, place)
                return
            said, owed = await self._take(history, origin, place, mind, log)
            if not owed:
                yield said
                return
            async with aclosing(self._reply(history.instructions, place, live=live)) as pieces:
                async for piece in pieces:
                    yield piece
            traces = await self._store.read(latest_traces, mind, 1)
            self.prompt_tokens = sum(trace.prompt_tokens for _id, trace in traces)

    def count_request(self, occasion: str = "") -> None:
        """Hold what costs a call, but logs no message, to the same limit as messages."""
        guard, now = self._parts.pipeline.intake.guard, self._parts.now()
        if guard.over_the_limit(self._key.person.id, occasion or secrets.token_hex(8), now):
            raise ApiError(429, _(SLOW_DOWN), "rate_limit_exceeded")

    def _count_once(self, place: Place) -> None:
        """Count the request in hand under the occasion that the guard would give its message."""
        self.count_request(f"{place.id}:{self._outside_id}")

    async def _is_task(self, history: History, place: Place, log: Sequence[Message]) -> bool:
        if history.is_task or not history.said or history.after is not None:
            return history.is_task
        if any(screen(each.text).enough for each in history.said):  # no guess may pass over a person at risk
            return False
        text = history.said[-1].text
        if is_command(text) or self._repeats(history, log):
            return False
        reply = next((line.text for line in log if line.speaker.character), "")
        count = partial(self._count_once, place)
        return await is_housekeeping(self._parts.models.review, place.circle.id, text, reply, count)

    async def _do_task(self, messages: Sequence[ChatMessage], place: Place) -> str:
        parts = self._parts
        self._count_once(place)
        await parts.pipeline.drafter.start()
        model = parts.models.chat
        mature = parts.settings.safety.mature and await self._store.read(mature_allowed, place)
        request = task_request(messages, place.circle.id, model.profile.context, mature=mature)
        self.prompt_tokens = sum(tokens(turn.text) for turn in request.turns)
        return (await model.complete(request)).text

    async def _take(
        self, history: History, origin: Origin, place: Place, mind: Mind, log: Sequence[Message]
    ) -> tuple[str, bool]:
        """Act on what is new in a history. Return a command's answer, and whether a reply is owed."""
        if not history.said:
            raise ApiError(400, "There is no message from the user to answer.", param="messages")
        text, repeated = history.said[-1].text, self._repeats(history, log)
        if history.after is None and (_BUTTON.fullmatch(text) or is_command(text)):
            return await self._run(text)
        if not repeated:
            await self._log(history, origin, place, log)
        elif await self._store.read(next_pending, place.id) is None:
            if log[0].speaker.character:
                said, owed = await self._run("/retry" if history.after is None else "/continue")
                if not owed:  # the command counts itself, but a client must get the status of its refusal
                    self.count_request()
                return said, owed
            self.count_request()
            await self._store.write(await_answer, place.id, log[0].id, [mind])
        else:
            self.count_request()
        return "", True

    def _repeats(self, history: History, log: Sequence[Message]) -> bool:
        """Whether the whole history is the one that brought the person's latest message."""
        last = next((line for line in log if line.speaker.person), None)
        if last is None or not (last.outside_id or "").startswith(history.digest):
            return False
        return history.length > 1 or self._parts.now() - last.said_at < _SAME_SITTING

    async def _log(self, history: History, origin: Origin, place: Place, log: Sequence[Message]) -> None:
        """Log the person's last messages, but for those that a request which failed has brought already."""
        unanswered = [line.text for line in takewhile(lambda line: line.speaker.person, log)]
        *earlier, last = history.said
        new = [*(each for each in earlier if each.text not in unanswered and not is_command(each.text)), last]
        if len(new) > _IN_VIEW or any(len(each.text) >= TEXT_LIMIT for each in new):
            raise ApiError(
                400,
                f"Send at most {_IN_VIEW} new messages, of under {TEXT_LIMIT:,} characters each.",
                "context_length_exceeded",
                "messages",
            )
        await self._parts.run_chores()
        for each in new:
            outside_id = self._outside_id if each is last else _outside_id(history)
            incoming = Incoming(origin, each.text, self._parts.now(), outside_id, _attachments(each))
            heard = await self._parts.pipeline.hear(incoming)
        if heard.speaker is None and not await self._store.read(has_notice, place.id, NoticeKind.REFERRAL):
            raise ApiError(429, _(SLOW_DOWN), "rate_limit_exceeded")

    async def _run(self, line: str) -> tuple[str, bool]:
        """Run a chat command. Its buttons are numbered, and /1 presses the first, as in the terminal."""
        origin, _place, _cast = await self._here.enter()
        typed = read_command(origin, line, SIGNATURES)
        if typed and typed.command == "character":
            return _("Choose the character as the model in your app."), False
        if typed and typed.command == "link":  # the linked account would outlast the key
            return _("A key cannot link accounts."), False
        if typed and typed.command in _LEAVING_A_STORY and self._key.story:
            return _("This key is for the story {name} alone.", name=self._key.story), False
        pressed = _BUTTON.fullmatch(line)
        answer = await (self.click(int(pressed[1]) - 1, pressed[2]) if pressed else self.command(line))
        if pressed and answer.draft is not None:
            return f"{answer.text}: /{pressed[1]} {answer.draft or '…'}", False
        buttons = (f"/{number} {label}" for number, label in enumerate(answer.buttons, 1))
        return "\n".join([answer.text, *buttons]), answer.reply_owed

    async def _reply(self, instructions: str, place: Place, *, live: bool) -> AsyncGenerator[str, None]:
        """Yield the reply with its notices. Crisis contacts go out at once, even if no reply can follow."""
        pieces, begun = Pieces(), False
        CLIENT_PROMPT.set(instructions)
        try:
            async with aclosing(self._watch(live=live, rewrites=False)) as showing:
                async for shown in showing:
                    if isinstance(shown, OutgoingNotice) and not begun:
                        self._unsent.append(shown)
                        if not await self._store.read(has_notice, place.id, NoticeKind.REFERRAL):
                            continue
                    due, self._unsent, begun = dict.fromkeys([*self._unsent, shown]), [], True
                    for piece in (piece for each in due for piece in pieces.of(each)):
                        yield piece
        except DreamkinError as error:
            if not begun:
                raise
            yield f"\n\n[{for_holder(error)}]"
        finally:
            CLIENT_PROMPT.set("")


def _outside_id(history: History) -> str:
    return f"{history.digest}-{secrets.token_hex(4)}"


def _attachments(said: Said) -> tuple[Attachment, ...]:
    return tuple(map(_image, said.images))


def _image(url: str) -> Attachment:
    """Read a data URL. Any other is noted as a picture that was not seen."""
    head, _comma, data = url.partition(",")
    mime = head.removeprefix("data:").removesuffix(";base64")

    async def fetch() -> bytes | None:
        try:
            return base64.b64decode(data)
        except (binascii.Error, ValueError):
            return None

    return (
        Attachment(Medium.IMAGE, mime=mime, fetch=fetch) if mime in IMAGE_TYPES else Attachment(Medium.IMAGE)
    )
