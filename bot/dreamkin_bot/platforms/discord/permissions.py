"""Who can read a Discord channel, worked out from its permissions. Bots are no part of an audience."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import discord

from dreamkin_bot.platforms.adapter import Belonging
from dreamkin_bot.platforms.discord.convert import NETWORK_ERRORS, Channel, address_of, find_channel
from dreamkin_bot.platforms.events import Origin, Venue, private_address
from dreamkin_memory import MINORS, Address, Room, Sharing

_HIDDEN = "___hidden___"  # what Discord calls a channel that the bot may not view; its permissions are false
_is_bot: WeakKeyDictionary[discord.Client, dict[int, bool]] = WeakKeyDictionary()


async def origin_of(
    client: discord.Client, user: discord.User | discord.Member, channel: object, *, heard: bool = False
) -> Origin:
    """Say who and where. A channel in which a message was `heard` is in view, whatever it is called."""
    account = address_of(user)
    if not isinstance(channel, Channel):
        return Origin(account, user.display_name, private_address(account), bot=user.bot)
    member = user if isinstance(user, discord.Member) else None
    return Origin(
        account,
        user.display_name,
        address_of(channel),
        venue=replace(await venue_of(client, channel, heard=heard), proxies=True),
        admin=bool(member and member.guild_permissions.manage_guild),
        roles=frozenset(map(address_of, member.roles if member else [channel.guild.default_role])),
        bot=user.bot,
    )


async def venue_of(client: discord.Client, channel: Channel, *, heard: bool = False) -> Venue:
    alone = Room(address_of(channel), address_of(channel.guild), sharing=Sharing.OWN)
    if not isinstance(channel, discord.Thread):
        if channel.name == _HIDDEN and not heard:
            return Venue(channel.name, alone, hidden=True)
        room = _room_of(channel, await _bots_among(client, channel))
        return Venue(
            channel.name, room, adult=getattr(channel, "nsfw", False), locale=_locale_of(channel.guild)
        )
    if channel.parent is None:
        return Venue(channel.name, alone)
    parent = await venue_of(client, channel.parent, heard=heard)
    return replace(
        parent,
        name=channel.name,
        room=alone if channel.is_private() else parent.room,
        parent=(address_of(channel.parent), parent),
    )


def _locale_of(guild: discord.Guild) -> str | None:
    """Only a community can set its language. Any other server is said to be in American English."""
    known = "COMMUNITY" in guild.features or guild.preferred_locale is not discord.Locale.american_english
    return guild.preferred_locale.value if known else None


async def _bots_among(client: discord.Client, channel: discord.abc.GuildChannel) -> set[int]:
    """Find the bots and their own roles. One that cannot be looked up counts as a person."""
    guild, known = channel.guild, _is_bot.setdefault(client, {})
    # Other managed roles, such as a booster's, are people's, and have tags that say so.
    bots = {role.id for role in guild.roles if role.is_bot_managed() or (role.managed and not role.tags)}
    bots |= {guild.me.id, *(role.tags.bot_id for role in guild.roles if role.tags and role.tags.bot_id)}
    for target in channel.overwrites:
        if _is_member(target) and target.id not in bots and target.id not in known:
            try:
                known[target.id] = (guild.get_member(target.id) or await client.fetch_user(target.id)).bot
            except discord.NotFound:
                known[target.id] = False
            except (discord.DiscordException, *NETWORK_ERRORS):
                continue
    return bots | {target.id for target in channel.overwrites if known.get(target.id)}


def _is_member(target: discord.Role | discord.Member | discord.Object) -> bool:
    return not isinstance(target, discord.Role) and getattr(target, "type", None) is not discord.Role


def _room_of(channel: discord.abc.GuildChannel, bots: set[int]) -> Room:
    """Work out a channel's audience. It is open only if everyone can view it and nobody is kept out."""
    guild, everyone, adult = channel.guild, channel.guild.default_role, getattr(channel, "nsfw", False)
    overwrites = {
        target: each.view_channel
        for target, each in channel.overwrites.items()
        if target.id not in bots and (_is_member(target) or isinstance(target, discord.Role))
    }
    members = {str(target.id) for target in overwrites if _is_member(target)}
    for_all = overwrites.pop(everyone, None)
    barred = {str(target.id) for target, may in overwrites.items() if may is False}
    readers = {str(target.id) for target, may in overwrites.items() if may}
    whole = Room(
        address_of(guild), address_of(guild), members=frozenset(members), bots=frozenset(map(str, bots))
    )
    if for_all or (for_all is None and everyone.permissions.view_channel):
        if not (barred or adult):
            return whole
        readers.add(str(everyone.id))
    elif for_all is None:
        viewers = {
            str(role.id) for role in guild.roles if role.permissions.view_channel and role.id not in bots
        }
        by_default = viewers - readers - barred
        barred |= {_outranked(role) for role in by_default} if barred - members else set()
        readers |= by_default
    return replace(
        whole,
        address=address_of(channel),
        readers=frozenset(readers),
        barred=frozenset(barred | {MINORS} if adult else barred),
        sharing=Sharing.OWN if adult else Sharing.SHARED,
    )


def _outranked(role: str) -> str:
    """Mark a role that views by its own permissions, which a channel's bar on another role outranks."""
    return f"{role} if barred"


async def belonging_of(client: discord.Client, account: Address, room: Room) -> Belonging | None:
    """Ask whether an account is in a room's audience: by its rules, since its channels may have changed."""
    guild = client.get_guild(int(room.server.outside_id))
    if guild is None or guild.unavailable:
        return None
    try:
        member = await guild.fetch_member(int(account.outside_id))
        if room.is_server or room.readers:
            return Belonging(room.is_server or _admits(room, member), member.joined_at)
        thread = await find_channel(client, int(room.address.outside_id))
        if not isinstance(thread, discord.Thread):
            return Belonging(_admits(room, member), member.joined_at)
        allowed = thread.permissions_for(member)
        if not allowed.manage_threads:
            await thread.fetch_member(member.id)
        return Belonging(allowed.view_channel, member.joined_at)
    except discord.NotFound:
        return Belonging(member=False)
    except (discord.DiscordException, *NETWORK_ERRORS):
        return None


def _admits(room: Room, member: discord.Member) -> bool:
    """Apply a room's rules in Discord's order: to the person, then grants to roles, then bars on roles."""
    if member.guild_permissions.administrator or str(member.id) in room.readers:
        return True
    roles = {str(role.id) for role in member.roles}
    granted = roles & room.readers
    outright = {role for role in granted - {room.server.outside_id} if _outranked(role) not in room.barred}
    return str(member.id) not in room.barred and bool(outright or (granted and not roles & room.barred))
