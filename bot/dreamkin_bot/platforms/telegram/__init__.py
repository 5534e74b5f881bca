"""Telegram private chats, through python-telegram-bot."""

import asyncio
import logging
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from datetime import timedelta

import telegram
from telegram.constants import ChatAction, ChatType
from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, RetryAfter, TelegramError

from dreamkin_bot.platforms import Core, DeliveryError, Incoming, Origin, Outgoing, PlatformError, splitting
from dreamkin_bot.platforms.pulse import pulse
from dreamkin_bot.platforms.typed_commands import read_command
from dreamkin_memory.errors import StoreError
from dreamkin_memory.patience import CONNECTIONS
from dreamkin_memory.people import Address

_LIMIT = 4096
_POLL_SECONDS = 30

logger = logging.getLogger(__name__)


class Telegram:
    name = "telegram"

    def __init__(self, token: str, base_url: str, core: Core) -> None:
        self._core = core
        self._bot = telegram.Bot(token, base_url=f"{base_url.rstrip('/')}/bot")

    async def listen(self) -> None:
        failures = 0
        try:
            while True:
                try:
                    await self._introduce()
                    failures = 0
                    await self._poll()
                except InvalidToken:  # its text holds the token
                    raise PlatformError(
                        "Telegram refused the token. Copy it again into telegram.token."
                    ) from None
                except Conflict:
                    raise PlatformError(
                        "Another program is using this Telegram bot. Stop it first."
                    ) from None
                except (TelegramError, StoreError) as error:
                    failures += 1
                    wait = CONNECTIONS.wait(failures).total_seconds()
                    logger.warning(
                        "Cannot take messages from Telegram (%s). Trying again in %d s.", error, wait
                    )
                    await asyncio.sleep(wait)
        finally:
            await self._bot.shutdown()

    def split(self, text: str) -> list[str]:
        return splitting.split(text, _LIMIT)

    async def send(self, outgoing: Outgoing) -> None:
        try:
            await self._bot.send_message(outgoing.place.outside_id, outgoing.text)
        except RetryAfter as error:
            wait = error.retry_after
            retry_after = wait if isinstance(wait, timedelta) else timedelta(seconds=wait)
            raise DeliveryError(error.message, retry_after=retry_after) from error
        except TelegramError as error:
            raise DeliveryError(error.message, final=isinstance(error, Forbidden | BadRequest)) from error

    def typing(self, place: Address, speaker: str) -> AbstractAsyncContextManager[None]:
        async def sign() -> None:
            with suppress(TelegramError):
                await self._bot.send_chat_action(place.outside_id, ChatAction.TYPING)

        return pulse(sign, every_seconds=4)

    async def _introduce(self) -> None:
        await self._bot.initialize()
        await self._bot.set_my_commands(
            [(command.name, command.description) for command in self._core.commands]
        )

    async def _poll(self) -> None:
        """Asking for a later offset acknowledges an update, so that waits until the core has stored it.

        The library's own polling acknowledges first, and loses messages in a crash.
        """
        offset = None
        while True:
            updates = await self._bot.get_updates(offset, timeout=_POLL_SECONDS, allowed_updates=["message"])
            for update in updates:
                if update.message:
                    await self._take(update.message)
            # After an idle week ids start again at random, so an offset is dropped once it has been used.
            offset = updates[-1].update_id + 1 if updates else None

    async def _take(self, message: telegram.Message) -> None:
        user = message.from_user
        if message.chat.type != ChatType.PRIVATE or user is None or user.is_bot or not message.text:
            return
        origin = Origin(
            Address(self.name, str(user.id)), user.first_name, Address(self.name, str(message.chat_id))
        )
        invocation = read_command(origin, message.text, self._core.commands)
        if invocation is None:
            await self._core.hear(Incoming(origin, message.text, message.date, str(message.message_id)))
            return
        if invocation.command == "start":  # sent by the button that opens every chat with a bot
            invocation = replace(invocation, command="help")
        try:
            for part in self.split(await self._core.obey(invocation)):
                await self._bot.send_message(message.chat_id, part)
        except TelegramError as error:
            logger.warning("The answer to /%s was not delivered (%s).", invocation.command, error)
