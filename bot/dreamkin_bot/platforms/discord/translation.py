"""Discord's users and channels in the core's terms."""

import discord

from dreamkin_bot.platforms import Origin
from dreamkin_memory.people import Address

NAME = "discord"
LIMIT = 2000


def origin_of(user: discord.abc.User, channel_id: int) -> Origin:
    return Origin(Address(NAME, str(user.id)), user.display_name, Address(NAME, str(channel_id)))
