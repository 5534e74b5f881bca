"""Asks Telegram whether the bot's token is good, and whether its messages can reach it."""

import telegram
from telegram.error import Conflict, InvalidToken, TelegramError

from dreamkin_bot.config.findings import Finding, fault, fine, warning

_LISTEN_SECONDS = 3  # a rival whose poll ours has ended asks again within this, which ends ours
_IN_A_GROUP = (
    "In a group, make the bot an admin that may delete messages. Otherwise it cannot hide a whisper, see "
    "reactions, or be sure who is a member."
)


async def check_telegram_token(token: str, base_url: str) -> list[Finding]:
    findings = []
    try:
        async with telegram.Bot(token, base_url=f"{base_url.rstrip('/')}/bot") as bot:
            findings.append(fine(f"Telegram knows the bot as @{bot.username}. Write to it at {bot.link}"))
            if not bot.can_read_all_group_messages:
                findings.append(
                    warning(
                        "Privacy mode is on, so in groups the bot sees only commands and replies to it. "
                        "Send /setprivacy to @BotFather, choose Disable, and add it to each group again."
                    )
                )
            if bot.can_join_groups is False:
                findings.append(warning("It cannot be added to groups. Send /setjoingroups to @BotFather."))
            findings.append(fine(_IN_A_GROUP))
            if (await bot.get_webhook_info()).url:
                findings.append(fault("A webhook takes this bot's messages. Remove it with deleteWebhook."))
            else:
                # With no offset, no update is acknowledged.
                await bot.get_updates(limit=1, timeout=_LISTEN_SECONDS)
    except InvalidToken:  # its text holds the token
        findings.append(
            fault("Telegram refused the token. Ask @BotFather for it with /token, and copy it again.")
        )
    except Conflict:
        findings.append(
            warning(
                "A program is already polling this bot. Unless that is `dreamkin run`, stop it: only one may."
            )
        )
    except TelegramError as error:
        findings.append(fault(f"Cannot reach Telegram ({error}). Check the network and telegram.base_url."))
    return findings
