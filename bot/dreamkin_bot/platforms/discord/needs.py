"""What the bot asks of Discord."""

import discord

# Message Content is the only privileged intent. Members are looked up one at a time, when it matters.
INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True)

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,  # to catch up after downtime
    manage_webhooks=True,  # for each character's own name and avatar; without it, the bot speaks for them
)
