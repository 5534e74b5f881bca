"""Telegram's private chats, groups and forum topics, through python-telegram-bot."""

import asyncio
import logging
from collections.abc import Collection, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from datetime import timedelta
from functools import partial

import telegram
from telegram.constants import ChatAction
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Conflict,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)

from dreamkin_bot.platforms.adapter import (
    Belonging,
    Capabilities,
    Core,
    DeliveryError,
    PlaceholderId,
    PlatformError,
    pulse,
)
from dreamkin_bot.platforms.events import Gesture
from dreamkin_bot.platforms.outgoing import (
    Outgoing,
    OutgoingAudio,
    OutgoingButtons,
    OutgoingDeletion,
    OutgoingNotice,
    OutgoingReaction,
    OutgoingText,
)
from dreamkin_bot.platforms.signatures import Response
from dreamkin_bot.platforms.telegram import drafts, formatting
from dreamkin_bot.platforms.telegram.commands import Commands, is_member, keyboard_of
from dreamkin_bot.platforms.telegram.convert import (
    NAME,
    address_of,
    chat_and_topic,
    incoming_of,
    origin_of,
    topic_of,
)
from dreamkin_bot.platforms.telegram.menus import set_menus
from dreamkin_bot.platforms.telegram.pacing import SendPacer, pause_asked, retry_when_limited
from dreamkin_memory import CONNECTION_BACKOFF, Address, DreamkinError, Room, StoreError

_POLL_SECONDS = 30
_COMMAND_SECONDS = 1  # a command is waited for, to keep its order with what follows, but only for so long
_UPDATES = ["message", "edited_message", "callback_query", "chat_member", "message_reaction"]
_GESTURES = {"✍": Gesture.RETRY, "🙊": Gesture.REMOVE}  # of the few that Telegram offers

logger = logging.getLogger(__name__)


class Telegram:
    name = NAME
    capabilities = Capabilities(streams=True)

    def __init__(self, token: str, base_url: str, core: Core, operators: Collection[str] = ()) -> None:
        root = base_url.rstrip("/")
        self._core = core
        self._operators = operators
        self._bot = telegram.Bot(token, base_url=f"{root}/bot", base_file_url=f"{root}/file/bot")
        self._pacer = SendPacer()
        self._commands = Commands(self._bot, core, self._pacer)
        self._jobs: set[asyncio.Task[None]] = set()
        self._offset: int | None = None
        self._failures = 0

    async def listen(self) -> None:
        menus: asyncio.Task[None] | None = None
        try:
            while True:
                try:
                    await self._bot.initialize()
                    menus = menus or asyncio.create_task(set_menus(self._bot, self._core, self._operators))
                    await self._poll()
                except InvalidToken:  # its text holds the token
                    raise PlatformError(
                        "Telegram refused the token. Copy it again into telegram.token."
                    ) from None
                except (TelegramError, StoreError) as error:
                    self._failures += 1
                    wait = CONNECTION_BACKOFF.wait(self._failures).total_seconds()
                    cause = "another program is using this bot" if isinstance(error, Conflict) else error
                    logger.warning(
                        "Cannot take messages from Telegram (%s). Trying again in %d s.", cause, wait
                    )
                    await asyncio.sleep(wait)
        finally:
            for job in filter(None, (menus, *self._jobs)):
                job.cancel()
            await self._bot.shutdown()

    def split(self, text: str, signed: str | None = None) -> list[str]:
        gap = "\n" if text.startswith("```") else " "
        return formatting.split(f"**{signed}:**{gap}{text}" if signed else text)

    async def send(self, outgoing: Outgoing) -> str | None:
        chat, _ = chat_and_topic(outgoing.place)
        if wait := self._pacer.held_for(chat) or await self._take_turn(chat, outgoing):
            raise DeliveryError("it is too soon", retry_after=timedelta(seconds=wait))
        try:
            return await self._send(outgoing)
        except ChatMigrated as error:
            await self._core.relocate(address_of(chat), address_of(error.new_chat_id))
            raise DeliveryError(error.message) from error
        except RetryAfter as error:
            self._pacer.hold(chat, pause_asked(error))
            raise DeliveryError(error.message, retry_after=pause_asked(error)) from error
        except TelegramError as error:
            raise DeliveryError(error.message, final=isinstance(error, Forbidden | BadRequest)) from error

    async def withdraw(self, place: Address, outside_ids: Sequence[str]) -> None:
        chat, _ = chat_and_topic(place)
        for message in filter(str.isdigit, outside_ids):  # the others are from before the group moved
            with suppress(TelegramError):  # such as for one that is over two days old
                await retry_when_limited(partial(self._bot.delete_message, chat, int(message)))

    def typing(self, place: Address, speaker: str) -> AbstractAsyncContextManager[None]:
        chat, topic = chat_and_topic(place)

        async def sign() -> None:
            with suppress(TelegramError):
                await self._bot.send_chat_action(chat, ChatAction.TYPING, topic)

        return pulse(sign, every_seconds=4)

    async def belonging(self, account: Address, room: Room) -> Belonging | None:
        try:
            return Belonging(
                is_member(await self._bot.get_chat_member(room.server.outside_id, int(account.outside_id)))
            )
        except TelegramError:
            return None

    async def _take_turn(self, chat: int, outgoing: Outgoing) -> float:
        """Wait for a turn to send. A partial text does not wait, and is told for how long it would."""
        if not (isinstance(outgoing, OutgoingText) and outgoing.partial):
            await self._pacer.take_turn(chat)
        elif isinstance(outgoing.replaces, PlaceholderId):
            self._pacer.count_first_words(chat)
        else:
            return self._pacer.claim_for_partial(chat, opening=not outgoing.replaces)
        return 0

    async def _send(self, outgoing: Outgoing) -> str | None:
        chat, topic = chat_and_topic(outgoing.place)
        match outgoing:
            case OutgoingText():
                return await drafts.send_text(self._bot, outgoing)
            case OutgoingDeletion():
                await drafts.delete(self._bot, outgoing)
                return None
            case OutgoingNotice() | OutgoingButtons():
                text, entities = formatting.format_text(outgoing.text)
                keyboard = keyboard_of(
                    outgoing.place, outgoing.buttons if isinstance(outgoing, OutgoingButtons) else ()
                )
                sent = await self._bot.send_message(
                    chat, text, entities=entities, message_thread_id=topic, reply_markup=keyboard
                )
            case OutgoingAudio(_, file, seconds):
                sent = await self._bot.send_voice(
                    chat, file.data, round(seconds) or None, filename=file.name, message_thread_id=topic
                )
            case OutgoingReaction(_, message, emoji):
                await self._bot.set_message_reaction(chat, int(message), emoji)
                return None
        return str(sent.message_id)

    async def _poll(self) -> None:
        """Take updates for as long as Telegram gives them.

        Asking for a later offset acknowledges an update, so that waits until the core has stored it.

        The library's own polling acknowledges first, and loses messages in a crash.
        """
        while True:
            updates = await self._bot.get_updates(
                self._offset, timeout=_POLL_SECONDS, allowed_updates=_UPDATES
            )
            self._offset = None  # after an idle week ids start again at random, so none is used twice
            for update in updates:
                await self._take(update)
                self._offset = update.update_id + 1
            self._failures = 0

    async def _take(self, update: telegram.Update) -> None:
        if update.callback_query:
            await self._run(self._commands.take_click(update.callback_query))
        elif update.message_reaction:
            await self._take_reaction(update.message_reaction)
        elif update.chat_member and not is_member(update.chat_member.new_chat_member):
            left = update.chat_member
            await self._core.part(address_of(left.new_chat_member.user.id), address_of(left.chat.id))
        elif (edited := update.edited_message) and edited.from_user:
            origin = origin_of(edited.from_user, edited.chat, topic_of(edited))
            await self._core.revise(incoming_of(edited, origin, self._bot.bot))
        elif update.message:
            await self._take_news(update.message)
            await self._take_message(update.message)

    async def _take_reaction(self, event: telegram.MessageReactionUpdated) -> None:
        added = (each for each in event.new_reaction if each not in event.old_reaction)
        emoji = (each.emoji for each in added if isinstance(each, telegram.ReactionTypeEmoji))
        gesture = next(filter(None, (_GESTURES.get(each.removesuffix("\ufe0f")) for each in emoji)), None)
        if gesture and event.user:
            within, reply = origin_of(event.user, event.chat, None).place, str(event.message_id)
            if place := await self._core.place_of_reply(within, reply):  # a reaction does not name its topic
                await self._run(self._commands.react(event.user, event.chat, place, reply, gesture))

    async def _take_news(self, message: telegram.Message) -> None:
        group = address_of(message.chat_id)
        if message.migrate_to_chat_id:
            await self._core.relocate(group, address_of(message.migrate_to_chat_id))
        if message.migrate_from_chat_id:
            await self._core.relocate(address_of(message.migrate_from_chat_id), group)
        for user in filter(None, (message.left_chat_member, *message.new_chat_members)):
            await self._core.part(address_of(user.id), group)  # whoever joins must have been away

    async def _take_message(self, message: telegram.Message) -> None:
        user = message.from_user
        if user is None or message.is_automatic_forward:
            return
        origin = origin_of(user, message.chat, topic_of(message))
        if self._commands.is_for_us(message, origin):
            if not message.forward_origin and (message.sender_chat or not user.is_bot):
                await self._run(self._commands.take(message, user))
        elif refusal := await self._core.hear(incoming_of(message, origin, self._bot.bot)):
            await self._run(self._commands.say(origin.place, Response(refusal.text)))

    async def _run(self, job: Coroutine[None, None, None]) -> None:
        async def see_through() -> None:
            try:
                await job
            except (TelegramError, DreamkinError) as error:
                logger.warning("An answer was not delivered (%s).", error)

        task = asyncio.create_task(see_through())
        self._jobs.add(task)
        task.add_done_callback(self._jobs.discard)
        await asyncio.wait([task], timeout=_COMMAND_SECONDS)
