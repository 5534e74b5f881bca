"""Discord DMs, through discord.py."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress

import aiohttp
import discord
from discord import app_commands

from dreamkin_bot.platforms import Core, DeliveryError, Incoming, Outgoing, PlatformError, splitting
from dreamkin_bot.platforms.discord.slash import slash_command
from dreamkin_bot.platforms.discord.translation import LIMIT, NAME, origin_of
from dreamkin_bot.platforms.pulse import pulse
from dreamkin_memory.people import Address

_NETWORK_ERRORS = (aiohttp.ClientError, OSError)


class Discord(discord.Client):
    name = NAME

    def __init__(self, token: str, core: Core) -> None:
        intents = discord.Intents(guilds=True, dm_messages=True)  # DM text needs no privileged intent
        super().__init__(intents=intents, allowed_mentions=discord.AllowedMentions.none(), max_messages=None)
        self._token = token
        self._core = core
        self._logged_in = asyncio.Event()
        self._in_order = asyncio.Lock()  # discord.py runs each event as a task of its own
        self.tree = app_commands.CommandTree(self)
        for command in core.commands:
            self.tree.add_command(slash_command(command, core))

    async def listen(self) -> None:
        try:
            async with self:
                await self.start(self._token)
        except discord.LoginFailure:
            raise PlatformError("Discord refused the token. Copy it again into discord.token.") from None
        except (discord.DiscordException, *_NETWORK_ERRORS) as error:
            raise PlatformError(f"Cannot connect to Discord ({error}). Check the network.") from error

    async def setup_hook(self) -> None:
        self._logged_in.set()
        await self.tree.sync()

    async def on_message(self, message: discord.Message) -> None:
        if message.guild is None and not message.author.bot and not message.is_system() and message.content:
            origin = origin_of(message.author, message.channel.id)
            async with self._in_order:
                await self._core.hear(Incoming(origin, message.content, message.created_at, str(message.id)))

    def split(self, text: str) -> list[str]:
        return splitting.split(text, LIMIT)

    async def send(self, outgoing: Outgoing) -> None:
        try:
            await (await self._channel(outgoing.place)).send(outgoing.text, nonce=outgoing.nonce)
        except discord.HTTPException as error:
            raise DeliveryError(str(error), final=error.status < 500 and error.status != 429) from error
        except _NETWORK_ERRORS as error:
            raise DeliveryError(str(error)) from error

    def typing(self, place: Address, speaker: str) -> AbstractAsyncContextManager[None]:
        async def sign() -> None:
            with suppress(discord.HTTPException, *_NETWORK_ERRORS):
                await (await self._channel(place)).typing()

        return pulse(sign, every_seconds=8)

    async def _channel(self, place: Address) -> discord.PartialMessageable:
        await self._logged_in.wait()
        return self.get_partial_messageable(int(place.outside_id))
