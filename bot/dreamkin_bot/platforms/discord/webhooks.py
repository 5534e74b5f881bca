"""Lets each character speak in a server under its own name and picture, through a channel's webhooks."""

import re

import discord

from dreamkin_bot.platforms.discord.convert import Channel
from dreamkin_bot.platforms.outgoing import OutgoingText

_Home = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel  # the kinds that have webhooks
_SHARED = "Dreamkin"
_FORBIDDEN_NAME = re.compile(r"clyde|discord|^everyone$|^here$", re.IGNORECASE)
_UNKNOWN_WEBHOOK = 10015


class Webhooks:
    """One webhook serves every character, except those whose picture is a file, which need one each."""

    def __init__(self) -> None:
        self._hooks: dict[tuple[int, str], discord.Webhook] = {}

    def owns(self, webhook: int) -> bool:
        return any(hook.id == webhook for hook in self._hooks.values())

    async def send_as_character(
        self, channel: Channel, outgoing: OutgoingText
    ) -> tuple[int, discord.Webhook] | None:
        """Return the message's id and its webhook, or None if the bot must speak for the character."""
        thread = channel if isinstance(channel, discord.Thread) else None
        home, name = thread.parent if thread else channel, outgoing.speaker
        if not isinstance(home, _Home):
            return None
        allowed = home.permissions_for(home.guild.me)
        # A webhook would speak even where the bot may not.
        may_speak = allowed.send_messages_in_threads if thread else allowed.send_messages
        if not (allowed.manage_webhooks and may_speak) or _FORBIDDEN_NAME.search(name):
            return None
        picture = outgoing.avatar if isinstance(outgoing.avatar, bytes) else None
        key = (home.id, name if picture else _SHARED)
        try:
            hook = self._hooks.get(key) or await _find_or_make(home, key[1], picture)
        except discord.HTTPException:  # such as when the channel has its 15 already
            return None
        self._hooks[key] = hook
        try:
            sent = await hook.send(
                outgoing.text,
                username=name,
                avatar_url=outgoing.avatar if isinstance(outgoing.avatar, str) else None,
                thread=thread or discord.utils.MISSING,
                allowed_mentions=discord.AllowedMentions.none(),
                wait=True,
            )
        except discord.HTTPException as error:
            if error.status >= 500 or error.status == 429:
                raise
            if error.code == _UNKNOWN_WEBHOOK:  # someone deleted it; the next reply makes another
                self._hooks.pop(key, None)
            return None
        return sent.id, hook


async def webhook_of(message: discord.Message) -> discord.Webhook | None:
    home = message.channel.parent if isinstance(message.channel, discord.Thread) else message.channel
    if message.webhook_id is None or not isinstance(home, _Home):
        return None
    return next((hook for hook in await home.webhooks() if hook.id == message.webhook_id), None)


async def _find_or_make(home: _Home, name: str, picture: bytes | None) -> discord.Webhook:
    for hook in await home.webhooks():
        if hook.name == name and hook.token and hook.user and hook.user.id == home.guild.me.id:
            return hook
    return await home.create_webhook(name=name, avatar=picture)
