"""Sets the menus of commands that Telegram shows, for each kind of chat and in each language."""

import asyncio
import logging
from collections.abc import Collection
from itertools import count

import telegram
from telegram.error import BadRequest, RetryAfter, TelegramError

from dreamkin_bot.locales.catalogue import DEFAULT_LOCALE, TRANSLATED, in_locale
from dreamkin_bot.platforms.adapter import Core
from dreamkin_bot.platforms.signatures import Scope
from dreamkin_bot.platforms.telegram.convert import NAME
from dreamkin_bot.platforms.telegram.pacing import pause_asked
from dreamkin_memory import CONNECTION_BACKOFF

_PRIVATE, _GROUP = {Scope.ANYWHERE, Scope.DM}, {Scope.ANYWHERE, Scope.GROUP}

logger = logging.getLogger(__name__)


async def set_menus(bot: telegram.Bot, core: Core, operators: Collection[str]) -> None:
    """Set them all, for as long as that takes. Run this beside polling, so that it holds up no message."""
    own_chats = [int(each.partition(":")[2]) for each in operators if each.startswith(f"{NAME}:")]
    audiences = [
        (telegram.BotCommandScopeAllPrivateChats(), _PRIVATE),
        (telegram.BotCommandScopeAllGroupChats(), _GROUP),
        (telegram.BotCommandScopeAllChatAdministrators(), {*_GROUP, Scope.ADMIN}),
        *((telegram.BotCommandScopeChat(chat), {*_PRIVATE, Scope.ADMIN}) for chat in own_chats),
    ]
    for language in (None, *TRANSLATED):
        locale = core.language or language or DEFAULT_LOCALE
        for audience, scopes in audiences:
            menu = [
                (each.name.replace(" ", "_"), in_locale(locale, each.description))
                for each in core.commands
                if each.scope in scopes
            ]
            await _set_menu(bot, menu, audience, language)


async def _set_menu(
    bot: telegram.Bot, menu: list[tuple[str, str]], audience: telegram.BotCommandScope, language: str | None
) -> None:
    for failures in count(1):
        try:
            await bot.set_my_commands(menu, scope=audience, language_code=language)
        except BadRequest as error:
            # An operator may simply not have opened their chat yet.
            if not isinstance(audience, telegram.BotCommandScopeChat):
                logger.warning("Telegram refused a menu (%s).", error)
        except TelegramError as error:
            pause = pause_asked(error) if isinstance(error, RetryAfter) else CONNECTION_BACKOFF.wait(failures)
            logger.warning("Telegram did not take a menu (%s). It will be sent again.", error)
            await asyncio.sleep(pause.total_seconds())
            continue
        return
