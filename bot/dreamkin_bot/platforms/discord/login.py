"""Logs in to Discord without using up the day's logins, and checks the bot's token and permissions."""

import asyncio
import logging
from itertools import count

import aiohttp
import discord

from dreamkin_bot.config.findings import Finding, fault, fine, warning
from dreamkin_bot.platforms.adapter import PlatformError
from dreamkin_bot.platforms.discord.convert import NETWORK_ERRORS
from dreamkin_memory import CONNECTION_BACKOFF

logger = logging.getLogger(__name__)

# Message Content is the only privileged intent. Members are looked up one at a time, when it matters.
INTENTS = discord.Intents(
    guilds=True, guild_messages=True, dm_messages=True, reactions=True, message_content=True
)

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,  # to catch up after downtime
    manage_webhooks=True,  # for each character's own name and avatar; without it, the bot speaks for them
)

_PORTAL = "Turn it on in the Developer Portal, on the Bot page."


def login_delay(remaining: int, total: int, shards: int, reset_seconds: float) -> float:
    """Say how long to wait before logging in.

    Once half the allowance is gone, the rest is spread over the time until it is renewed.

    Discord does the counting, so this holds even for a process that crashes and is restarted in a loop.
    """
    return 0 if remaining > total / 2 else reset_seconds / max(remaining // shards - 1, 1)


async def stay_connected(client: discord.AutoShardedClient, token: str) -> None:
    try:
        async with client:
            await _log_in(client, token)
            await client.connect()  # from here on, the library reconnects with a back-off of its own
    except discord.LoginFailure:
        raise PlatformError("Discord refused the token. Copy it again into discord.token.") from None
    except discord.PrivilegedIntentsRequired:
        raise PlatformError(
            "Discord withholds what people write. Turn on Message Content Intent in the Developer Portal."
        ) from None
    except (discord.DiscordException, *NETWORK_ERRORS) as error:
        raise PlatformError(f"Cannot connect to Discord ({error}). Run `dreamkin doctor`.") from error


async def _log_in(client: discord.AutoShardedClient, token: str) -> None:
    for failures in count(1):
        try:
            await client.login(token)
            shards, _, limit = await client.http.get_bot_gateway()
            break
        except (discord.DiscordServerError, *NETWORK_ERRORS) as error:
            wait = CONNECTION_BACKOFF.wait(failures).total_seconds()
            logger.warning("Cannot reach Discord (%s). Trying again in %d s.", error, wait)
            await client.http.close()  # each login opens a session, and makes a connector if there is none
            client.http.connector = discord.utils.MISSING
            await asyncio.sleep(wait)
    if delay := login_delay(limit["remaining"], limit["total"], shards, limit["reset_after"] / 1000):
        logger.warning("Only %d Discord logins are left today. Waiting %d s.", limit["remaining"], delay)
        await asyncio.sleep(delay)


async def check_discord_token(token: str) -> list[Finding]:
    """Check the token, intents and permissions.

    Only the REST API is used, so this spends none of the day's gateway logins.
    """
    async with discord.Client(intents=INTENTS) as client:
        try:
            await client.login(token)
            servers = await client.http.get_guilds(200)  # only the raw list has the bot's permissions
        except discord.LoginFailure:
            return [fault("Discord refused the token. Reset it in the Developer Portal, and copy it again.")]
        except (discord.DiscordException, aiohttp.ClientError, OSError) as error:
            return [fault(f"Cannot reach Discord ({error}). Check the network.")]
        assert client.application_id is not None  # known from the login
        flags = client.application_flags
        link = discord.utils.oauth_url(client.application_id, permissions=PERMISSIONS)
        findings = [fine(f"Discord knows the bot as {client.user}. Invite it with {link}")]
    if not (flags.gateway_message_content or flags.gateway_message_content_limited):
        findings.append(
            fault(f"The Message Content intent is off, so the bot cannot read channels. {_PORTAL}")
        )
    if not servers:
        findings.append(warning("The bot is in no server, so nobody can write to it. Open the invite link."))
    for server in servers:
        if lacking := _lacking(discord.Permissions(int(server.get("permissions", 0)))):
            findings.append(
                warning(f"In {server['name']} the bot lacks {lacking}. Open the invite link again.")
            )
    return findings


def _lacking(granted: discord.Permissions) -> str:
    missing = discord.Permissions.none() if granted.administrator else PERMISSIONS & ~granted
    names = (name.replace("read_messages", "view_channels") for name, wanted in missing if wanted)
    return ", ".join(name.replace("_", " ").title() for name in names)
