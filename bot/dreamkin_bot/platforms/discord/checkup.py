"""Asks Discord whether the bot's token, intents and permissions are as it needs them."""

import aiohttp
import discord

from dreamkin_bot.checkup import Finding, fault, fine, warning
from dreamkin_bot.platforms.discord.needs import INTENTS, PERMISSIONS

_PORTAL = "Turn it on in the Developer Portal, on the Bot page."


async def examine(token: str) -> list[Finding]:
    """Only the REST API is used, so this spends none of the day's gateway logins."""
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
