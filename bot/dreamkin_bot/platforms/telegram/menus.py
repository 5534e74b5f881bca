"""Commands on Telegram: their menus, their answers and their inline keyboards."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import telegram
from telegram import ChatMember, InlineKeyboardButton, InlineKeyboardMarkup
from telegram.constants import ChatType
from telegram.error import BadRequest, Forbidden, TelegramError

from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms import splitting
from dreamkin_bot.platforms.adapter import Core
from dreamkin_bot.platforms.events import Invocation, Origin
from dreamkin_bot.platforms.signatures import FOR_ANYONE, Response, Scope, ShownButton
from dreamkin_bot.platforms.telegram.convert import (
    NAME,
    AnyChat,
    chat_and_topic,
    origin_of,
    replied_to,
    topic_of,
)
from dreamkin_bot.platforms.telegram.formatting import TEXT_LIMIT
from dreamkin_bot.platforms.telegram.pacing import SendPacer, retry_when_limited
from dreamkin_bot.platforms.typed_commands import read_command
from dreamkin_memory import Address

OPEN_A_DM = N_("That answer is private. Open a chat with me and press Start, then ask here again.")
_ADDRESSEE = re.compile(r"/\w+@(\w+)")
_BUTTON = re.compile(r"(.+) (@?-?[0-9]{1,19}(?:/[0-9]{1,10})?)")  # a token and its place, within 64 bytes
_ALIASES = {"start": "help"}  # every chat opens with /start
_QUESTIONS_KEPT = 1000
_NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)


class Commands:
    def __init__(self, bot: telegram.Bot, core: Core, pacer: SendPacer) -> None:
        self._bot, self._core, self._pacer = bot, core, pacer
        self._questions: dict[tuple[int, int], str] = {}  # the button behind each request for a text

    async def offer(self, operators: Collection[str]) -> None:
        private, group = {Scope.ANYWHERE, Scope.DM}, {Scope.ANYWHERE, Scope.GROUP}
        await self._set_menu(telegram.BotCommandScopeAllPrivateChats(), private)
        await self._set_menu(telegram.BotCommandScopeAllGroupChats(), group)
        await self._set_menu(telegram.BotCommandScopeAllChatAdministrators(), {*group, Scope.ADMIN})
        for platform, __, user in (account.partition(":") for account in operators):
            if platform == NAME:
                with suppress(BadRequest):  # they have not opened a chat with the bot yet
                    await self._set_menu(telegram.BotCommandScopeChat(int(user)), {*private, Scope.ADMIN})

    def is_for_us(self, message: telegram.Message, origin: Origin) -> bool:
        """Whether it is a command, or the text that one asked for, rather than talk."""
        quoted = replied_to(message)
        if quoted and (message.chat_id, quoted.message_id) in self._questions:
            return True
        return read_command(origin, message.text or "", self._core.commands) is not None

    async def take(self, message: telegram.Message, user: telegram.User) -> None:
        text, quoted, topic = message.text or "", replied_to(message), topic_of(message)
        invocation = read_command(origin_of(user, message.chat, topic), text, self._core.commands)
        if invocation is None:
            assert quoted is not None
            await self._click(user, message, self._questions[message.chat_id, quoted.message_id], text)
        elif self._is_ours(invocation, text):
            if any(each.secret and each.name == invocation.command for each in self._core.commands):
                await self._hide(message)
            invocation = Invocation(
                await self._origin(user, message.chat, topic),
                _ALIASES.get(invocation.command, invocation.command),
                invocation.arguments,
                str(quoted.message_id) if quoted else None,
            )
            await self._answer(invocation.origin, await self._core.run_command(invocation))

    async def take_click(self, query: telegram.CallbackQuery) -> None:
        with suppress(TelegramError):  # this only stops a spinner, and after downtime it is too late
            await query.answer()
        if isinstance(query.message, telegram.Message):
            await self._click(query.from_user, query.message, query.data or "")

    async def _click(
        self, user: telegram.User, under: telegram.Message, data: str, text: str | None = None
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
        origin = await self._origin(user, chat, topic)
        response = await self._core.click_button(origin, button[1], text)
        if response.ask:
            await self._ask(user, data, "\n\n".join(filter(None, [response.ask.label, response.ask.draft])))
        elif text is None and not button[1].startswith(FOR_ANYONE) and _can_replace(under, response):
            keyboard = keyboard_of(origin.place, response.buttons)
            edit = partial(under.edit_text, reply_markup=keyboard, link_preview_options=_NO_PREVIEW)
            with suppress(BadRequest):  # an edit that changes nothing is an error
                await self._pacer.send(under.chat_id, partial(edit, response.text))
        else:
            await self._answer(origin, replace(response, public=response.public and under.chat_id == chat_id))

    async def _ask(self, user: telegram.User, data: str, question: str) -> None:
        text = splitting.split(question, TEXT_LIMIT)[0]
        asked = await self._pacer.send(
            user.id, partial(self._bot.send_message, user.id, text, reply_markup=telegram.ForceReply())
        )
        self._questions[user.id, asked.message_id] = data
        if len(self._questions) > _QUESTIONS_KEPT:
            del self._questions[next(iter(self._questions))]

    async def _answer(self, origin: Origin, response: Response) -> None:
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
            await self.say(origin.place, Response(_(OPEN_A_DM)))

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

    async def _origin(self, user: telegram.User, chat: AnyChat, topic: int | None) -> Origin:
        if chat.type == ChatType.PRIVATE:
            return origin_of(user, chat, None)
        member = await retry_when_limited(partial(self._bot.get_chat_member, chat.id, user.id))
        if not is_member(member):
            raise Forbidden("whoever gave the command has left the group")
        return origin_of(
            user, chat, topic, admin=member.status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR)
        )

    async def _set_menu(self, audience: telegram.BotCommandScope, scopes: Collection[Scope]) -> None:
        menu = [
            (each.name.replace(" ", "_"), _(each.description))
            for each in self._core.commands
            if each.scope in scopes
        ]
        await self._bot.set_my_commands(menu, scope=audience)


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
