"""Commands on Telegram: their answers and their inline keyboards."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import telegram
from cachetools import LRUCache
from telegram import ChatMember, InlineKeyboardButton, InlineKeyboardMarkup
from telegram.constants import ChatType
from telegram.error import BadRequest, Forbidden, TelegramError

from dreamkin_bot.locales.catalogue import N_, in_locale
from dreamkin_bot.platforms import splitting
from dreamkin_bot.platforms.adapter import Core
from dreamkin_bot.platforms.events import Gesture, Invocation, Origin
from dreamkin_bot.platforms.signatures import FOR_ANYONE, Response, ShownButton
from dreamkin_bot.platforms.telegram.convert import (
    NAME,
    AnyChat,
    address_of,
    chat_and_topic,
    origin_of,
    replied_to,
    topic_of,
    uploads_in,
)
from dreamkin_bot.platforms.telegram.formatting import TEXT_LIMIT
from dreamkin_bot.platforms.telegram.pacing import SendPacer, retry_when_limited
from dreamkin_bot.platforms.typed_commands import read_command
from dreamkin_memory import Address

OPEN_A_DM = N_("My answer to that is private. To see such answers, open a chat with me and press Start.")
SAY_WHO = N_(
    "I cannot tell who you are while you write as the group or as a channel. Turn off Remain Anonymous, or "
    "write as yourself, and give the command again."
)
MAKE_ME_ADMIN = N_("I need to be an admin of that group to check that you are in it. No rights are needed.")
_ALERT = 200  # characters that Telegram shows to whoever pressed a button
_ADDRESSEE = re.compile(r"/\w+@(\w+)")
_BUTTON = re.compile(r"(.+) (@?-?[0-9]{1,19}(?:/[0-9]{1,10})?)")  # a token and its place, within 64 bytes
_ALIASES = {"start": "help"}  # every chat opens with /start
_QUESTIONS_KEPT = 1000
_NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)

_Alert = Callable[[str], Awaitable[bool]]  # shows a text to whoever pressed a button, and says if it could


class Commands:
    def __init__(self, bot: telegram.Bot, core: Core, pacer: SendPacer) -> None:
        self._bot, self._core, self._pacer = bot, core, pacer
        self._questions = LRUCache[tuple[int, int], str](_QUESTIONS_KEPT)  # the button that asked each

    def is_for_us(self, message: telegram.Message, origin: Origin) -> bool:
        """Whether it is a command, or the text that one asked for, rather than talk."""
        quoted = replied_to(message)
        if quoted and (message.chat_id, quoted.message_id) in self._questions:
            return True
        return read_command(origin, _typed(message), self._core.commands) is not None

    async def take(self, message: telegram.Message, user: telegram.User) -> None:
        text, quoted, topic = _typed(message), replied_to(message), topic_of(message)
        invocation = read_command(origin_of(user, message.chat, topic), text, self._core.commands)
        if invocation is None:
            assert quoted is not None
            await self._click(user, message, self._questions[message.chat_id, quoted.message_id], text)
        elif self._is_ours(invocation, text):
            if any(each.secret and each.name == invocation.command for each in self._core.commands):
                await self._hide(message)
            if message.sender_chat:
                await self.say(
                    invocation.origin.place, Response(await self._word(invocation.origin, SAY_WHO))
                )
                return
            invocation = Invocation(
                await self._origin(user, message.chat, topic, present=True),
                _ALIASES.get(invocation.command, invocation.command),
                invocation.arguments,
                str(quoted.message_id) if quoted else None,
                uploads_in(message),
            )
            await self._answer(invocation.origin, await self._core.run_command(invocation))

    async def take_click(self, query: telegram.CallbackQuery) -> None:
        """Run a button. Someone who cannot be sent a DM is shown a short answer as an alert."""
        alerted = False

        async def alert(text: str | None) -> bool:
            nonlocal alerted
            if alerted:
                return False
            alerted = True
            with suppress(TelegramError):  # after downtime it is too late
                return await query.answer(text, show_alert=bool(text) or None)
            return False

        if not isinstance(query.message, telegram.Message) or query.message.chat.type == ChatType.PRIVATE:
            await alert(None)  # this only stops a spinner
        try:
            if isinstance(query.message, telegram.Message):
                await self._click(query.from_user, query.message, query.data or "", alert=alert)
        finally:
            await alert(None)

    async def react(
        self, user: telegram.User, chat: AnyChat, place: Address, reply: str, gesture: Gesture
    ) -> None:
        origin = await self._origin(user, chat, chat_and_topic(place)[1], present=True)
        await self._core.react(origin, reply, gesture)

    async def _click(
        self,
        user: telegram.User,
        under: telegram.Message,
        data: str,
        text: str | None = None,
        alert: _Alert | None = None,
    ) -> None:
        """Run a button, and show its answer.

        A button that was sent by DM still acts in the group that its command was given in.
        """
        button = _BUTTON.fullmatch(data)
        if button is None:
            return
        chat_id, topic = chat_and_topic(Address(NAME, button[2]))
        chat = (
            under.chat
            if chat_id == under.chat_id
            else await retry_when_limited(partial(self._bot.get_chat, chat_id))
        )
        try:
            origin = await self._origin(user, chat, topic, present=chat_id == under.chat_id)
        except BadRequest:
            needed = await self._word(origin_of(user, under.chat, None), MAKE_ME_ADMIN)
            await self.say(address_of(under.chat_id), Response(needed))
            return
        response = await self._core.click_button(origin, button[1], text)
        if response.ask:
            await self._ask(user, data, "\n\n".join(filter(None, [response.ask.label, response.ask.draft])))
        elif text is None and not button[1].startswith(FOR_ANYONE) and _can_replace(under, response):
            keyboard = keyboard_of(origin.place, response.buttons)
            edit = partial(under.edit_text, reply_markup=keyboard, link_preview_options=_NO_PREVIEW)
            with suppress(BadRequest):  # an edit that changes nothing is an error
                await self._pacer.send(under.chat_id, partial(edit, response.text))
        else:
            public = response.public and under.chat_id == chat_id
            await self._answer(origin, replace(response, public=public), alert)

    async def _ask(self, user: telegram.User, data: str, question: str) -> None:
        text = splitting.split(question, TEXT_LIMIT)[0]
        asked = await self._pacer.send(
            user.id, partial(self._bot.send_message, user.id, text, reply_markup=telegram.ForceReply())
        )
        self._questions[user.id, asked.message_id] = data

    async def _answer(self, origin: Origin, response: Response, alert: _Alert | None = None) -> None:
        """Send a command's answer.

        Telegram has no message that only one member sees, so what is private goes by DM.
        """
        keyboard = keyboard_of(origin.place, response.buttons)
        if response.public or origin.venue is None:
            await self.say(origin.place, response, keyboard)
            return
        try:
            await self.say(origin.account, response, keyboard)
        except (Forbidden, BadRequest):
            brief = len(response.text) <= _ALERT and not (response.buttons or response.files)
            advice = await self._word(origin, OPEN_A_DM)
            if not (alert and await alert(response.text if brief else advice)):
                await self.say(origin.place, Response(advice))

    async def _word(self, origin: Origin, text: str) -> str:
        return in_locale(await self._core.locale(origin), text)

    async def say(
        self, place: Address, response: Response, keyboard: InlineKeyboardMarkup | None = None
    ) -> None:
        chat, topic = chat_and_topic(place)
        parts = splitting.split(response.text, TEXT_LIMIT)
        send = partial(
            self._bot.send_message, chat, message_thread_id=topic, link_preview_options=_NO_PREVIEW
        )
        attach = partial(self._bot.send_document, chat, message_thread_id=topic)
        for number, part in enumerate(parts, start=1):
            markup = keyboard if number == len(parts) else None
            await self._pacer.send(chat, partial(send, part, reply_markup=markup))
        for file in response.files:
            await self._pacer.send(chat, partial(attach, file.data, filename=file.name))

    def _is_ours(self, invocation: Invocation, text: str) -> bool:
        """Whether a command is meant for this bot. In a group, a command may be another bot's."""
        if addressee := _ADDRESSEE.match(text):
            return addressee[1].lower() == self._bot.username.lower()
        known = {each.name.split()[0] for each in self._core.commands}
        return invocation.origin.venue is None or invocation.command.split()[0] in known

    async def _hide(self, message: telegram.Message) -> None:
        if message.chat.type != ChatType.PRIVATE:
            with suppress(TelegramError):  # the bot may not be an admin there
                await retry_when_limited(message.delete)

    async def _origin(
        self, user: telegram.User, chat: AnyChat, topic: int | None, *, present: bool
    ) -> Origin:
        """Find whether someone is an admin. One who is not `present` must be shown to be in the group."""
        if chat.type == ChatType.PRIVATE:
            return origin_of(user, chat, None)
        try:
            member = await retry_when_limited(partial(self._bot.get_chat_member, chat.id, user.id))
        except BadRequest:  # a bot that is no admin may be told only who the admins are
            admins: Sequence[ChatMember] = ()
            with suppress(BadRequest):
                admins = await retry_when_limited(partial(self._bot.get_chat_administrators, chat.id))
            admin = any(each.user.id == user.id for each in admins)
            if not (present or admin):
                raise
            return origin_of(user, chat, topic, admin=admin)
        if not is_member(member):
            raise Forbidden("whoever gave the command has left the group")
        return origin_of(
            user, chat, topic, admin=member.status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR)
        )


def _typed(message: telegram.Message) -> str:
    return message.text or message.caption or ""


def is_member(member: ChatMember) -> bool:
    if isinstance(member, telegram.ChatMemberRestricted):
        return member.is_member
    return member.status not in (ChatMember.LEFT, ChatMember.BANNED)


def _can_replace(shown: telegram.Message, response: Response) -> bool:
    """Whether an answer can take the place of the message that was clicked.

    A message that only this person sees is edited, so that paging turns a page.
    """
    fits = splitting.length(response.text) <= TEXT_LIMIT and not response.files
    return fits and shown.chat.type == ChatType.PRIVATE


def keyboard_of(place: Address, offered: Sequence[ShownButton]) -> InlineKeyboardMarkup | None:
    buttons = [
        InlineKeyboardButton(button.label, callback_data=f"{button.token} {place.outside_id}")
        for button in offered
    ]
    rows = [buttons[start : start + 3] for start in range(0, len(buttons), 3)]
    return InlineKeyboardMarkup(rows) if rows else None
