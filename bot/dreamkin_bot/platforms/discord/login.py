"""Connects to Discord without using up the day's logins, which would reset the token."""

import asyncio
import logging
from itertools import count

import discord

from dreamkin_bot.platforms import PlatformError
from dreamkin_bot.platforms.discord.translation import NETWORK_ERRORS
from dreamkin_memory.patience import CONNECTIONS

logger = logging.getLogger(__name__)


def login_delay(remaining: int, total: int, shards: int, reset_seconds: float) -> float:
    """Once half the allowance is gone, the rest is spread over the time until it is renewed.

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
            wait = CONNECTIONS.wait(failures).total_seconds()
            logger.warning("Cannot reach Discord (%s). Trying again in %d s.", error, wait)
            await client.http.close()  # each login opens a session, and makes a connector if there is none
            client.http.connector = discord.utils.MISSING
            await asyncio.sleep(wait)
    if delay := login_delay(limit["remaining"], limit["total"], shards, limit["reset_after"] / 1000):
        logger.warning("Only %d Discord logins are left today. Waiting %d s.", limit["remaining"], delay)
        await asyncio.sleep(delay)
