"""Discord's DMs, channels, threads and forum posts, through discord.py."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import replace
from datetime import datetime
from weakref import WeakValueDictionary

import discord
from cachetools import LRUCache
from discord import app_commands

from dreamkin_bot.platforms import splitting
from dreamkin_bot.platforms.adapter import Belonging, Capabilities, Core, DeliveryError, pulse
from dreamkin_bot.platforms.discord.catch_up import Bookmarks, look_back, was_channel_deleted
from dreamkin_bot.platforms.discord.convert import (
    LIMIT,
    NAME,
    NETWORK_ERRORS,
    Channel,
    address_of,
    attachments_of,
    find_channel,
    incoming_of,
    text_of,
)
from dreamkin_bot.platforms.discord.editing import UNFINISHED, AnyChannel, Editor, with_name
from dreamkin_bot.platforms.discord.interactions import take_click, view_of
from dreamkin_bot.platforms.discord.login import INTENTS, stay_connected
from dreamkin_bot.platforms.discord.permissions import belonging_of, origin_of, venue_of
from dreamkin_bot.platforms.discord.proxies import Original, Proxies, Repost, body_of
from dreamkin_bot.platforms.discord.slash import Translator, offer
from dreamkin_bot.platforms.discord.voice import send_voice
from dreamkin_bot.platforms.discord.webhooks import Webhooks
from dreamkin_bot.platforms.events import Gesture, Incoming, private_address
from dreamkin_bot.platforms.outgoing import (
    Outgoing,
    OutgoingAudio,
    OutgoingButtons,
    OutgoingDeletion,
    OutgoingNotice,
    OutgoingReaction,
    OutgoingText,
)
from dreamkin_memory import NAME_LIMIT, Address, Room

_SIGNATURE = 2 * NAME_LIMIT + 8  # room for a name in bold, or for a link to the message that is answered
_CHECKED_FIRST = 50  # places that may be deleted, before anything is answered; most are archived threads
_GESTURES = {"🔁": Gesture.RETRY, "🔄": Gesture.RETRY, "❌": Gesture.REMOVE, "🗑": Gesture.REMOVE}


class Discord(discord.AutoShardedClient):
    name = NAME
    capabilities = Capabilities(streams=True)

    def __init__(self, token: str, core: Core) -> None:
        super().__init__(intents=INTENTS, allowed_mentions=discord.AllowedMentions.none(), max_messages=None)
        self._token = token
        self._core = core
        self._webhooks = Webhooks()
        self._editor = Editor(self)
        self._proxies = Proxies()
        self._last_heard: LRUCache[int, int] = LRUCache(10_000)  # the latest message of others, by channel
        self._bookmarks = Bookmarks(lambda: core.bookmarks(NAME))
        self._turns: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._usable = asyncio.Event()
        self.tree = app_commands.CommandTree(self)
        offer(self.tree, core)

    async def listen(self) -> None:
        await stay_connected(self, self._token)

    async def setup_hook(self) -> None:
        await self._bookmarks.mark()
        await self.tree.set_translator(Translator())
        await self.tree.sync()

    async def on_ready(self) -> None:
        await self._catch_up()

    async def on_shard_disconnect(self, shard: int) -> None:
        await self._bookmarks.note_disconnection(shard)

    async def on_shard_resumed(self, shard: int) -> None:
        self._bookmarks.note_return(shard)
        if self._usable.is_set():
            self._bookmarks.note_replay()

    async def on_shard_ready(self, shard: int) -> None:
        self._bookmarks.note_return(shard)
        if self._usable.is_set():
            await self._catch_up()

    async def _catch_up(self) -> None:
        """Read what happened while the bot was away. A new session is not sent what it missed."""
        disconnections = self._bookmarks.disconnections
        bookmarks = await self._bookmarks.all()
        known = await self._core.places(NAME)
        cached = {place: self.get_channel(int(place.outside_id)) for place, _ in known}
        await self._tell_of([each for each in cached.values() if isinstance(each, Channel)])
        served = {address_of(guild) for guild in self.guilds if not guild.unavailable}
        absent = [place for place, server in known if server in served and cached[place] is None]
        await self._withhold_deleted(absent[:_CHECKED_FIRST])
        self._usable.set()
        for place, since in bookmarks.items():
            with self._bookmarks.catching_up(place, disconnections):
                channel = await self._channel(place)
                async with self._in_order(channel.id):
                    await self._hear_missed(channel, place, since)
        await self._withhold_deleted(absent[_CHECKED_FIRST:])

    @asynccontextmanager
    async def _turn_of(self, message: discord.Message) -> AsyncIterator[None]:
        """Keep a new message from overtaking what was missed, if its place has yet to be caught up on."""
        place = address_of(message.channel) if message.guild else private_address(address_of(message.author))
        disconnections = self._bookmarks.disconnections
        async with self._in_order(message.channel.id):
            if since := await self._bookmarks.of(place):
                with self._bookmarks.catching_up(place, disconnections, live=True):
                    await self._hear_missed(message.channel, place, since, before=message.id)
            yield

    async def _hear_missed(
        self, channel: AnyChannel, place: Address, since: datetime, before: int | None = None
    ) -> None:
        missed = await look_back(channel, since, await self._core.logged(place))
        await self._core.retract(place, missed.deleted)
        for message in missed.edited:
            await self._revise(message)
        for message in missed.said:
            if before is None or message.id < before:
                await self._hear(message)
        await self._editor.delete_left_over(channel, (it.id for it in missed.unfinished if self._is_own(it)))

    async def _withhold_deleted(self, absent: Iterable[Address]) -> None:
        for place in absent:
            if await was_channel_deleted(self, int(place.outside_id)):
                await self._core.withhold(place)

    async def on_message(self, message: discord.Message) -> None:
        if message.guild and not self._is_own(message):
            self._last_heard[message.channel.id] = message.id
        if message.webhook_id and not self._is_own(message):
            await self._hear_repost(message)
            return
        if message.guild and not message.author.bot:
            self._proxies.note(message)
        async with self._turn_of(message):
            await self._hear(message)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        async with self._in_order(event.channel_id):
            await self._revise(event.message)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        original = self._proxies.note_deletion(event.message_id)
        if not (original and original.awaited):  # or else its repost settles what becomes of it
            await self._retract(event.guild_id, event.channel_id, [event.message_id], original)

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        gesture = _GESTURES.get(str(event.emoji).removesuffix("\ufe0f"))
        if (
            gesture is None
            or (event.member and event.member.bot)
            or (self.user and event.user_id == self.user.id)
        ):
            return
        with suppress(discord.HTTPException, *NETWORK_ERRORS):
            channel = await find_channel(self, event.channel_id) if event.guild_id else None
            origin = await origin_of(self, event.member or await self.fetch_user(event.user_id), channel)
            await self._core.react(origin, str(event.message_id), gesture)

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._retract(event.guild_id, event.channel_id, event.message_ids)

    async def on_guild_channel_update(self, _: object, channel: discord.abc.GuildChannel) -> None:
        await self._survey([channel])

    async def on_guild_role_update(self, _: object, role: discord.Role) -> None:
        await self._survey(role.guild.channels)

    async def on_guild_role_create(self, role: discord.Role) -> None:
        await self._survey(role.guild.channels)

    async def on_guild_role_delete(self, role: discord.Role) -> None:
        await self._survey(role.guild.channels)

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        async with self._in_order(channel.id):
            await self._core.withhold(address_of(channel))

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        async with self._in_order(event.thread_id):
            await self._core.withhold(Address(NAME, str(event.thread_id)))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type is discord.InteractionType.component:
            await take_click(interaction, self._core)

    def split(self, text: str, signed: str | None = None) -> list[str]:
        return splitting.split(text, LIMIT - _SIGNATURE)

    async def send(self, outgoing: Outgoing) -> str | None:
        if not self._usable.is_set():  # permissions may have changed, so the core must look again first
            raise DeliveryError("Discord is not connected yet")
        try:
            return await self._send(await self._channel(outgoing.place), outgoing)
        except discord.HTTPException as error:
            raise DeliveryError(str(error), final=error.status < 500 and error.status != 429) from error
        except NETWORK_ERRORS as error:
            raise DeliveryError(str(error)) from error

    async def withdraw(self, place: Address, outside_ids: Sequence[str]) -> None:
        for outside_id in outside_ids:
            with suppress(DeliveryError, discord.HTTPException, *NETWORK_ERRORS):
                await self._editor.delete(await self._channel(place), int(outside_id))

    def typing(self, place: Address, speaker: str) -> AbstractAsyncContextManager[None]:
        async def sign() -> None:
            with suppress(discord.HTTPException, *NETWORK_ERRORS):
                await self.get_partial_messageable((await self._channel(place)).id).typing()

        return pulse(sign, every_seconds=8)

    async def belonging(self, account: Address, room: Room) -> Belonging | None:
        await self._usable.wait()
        return await belonging_of(self, account, room)

    async def _send(self, channel: Channel | discord.abc.PrivateChannel, outgoing: Outgoing) -> str | None:
        target = self.get_partial_messageable(channel.id)
        match outgoing:
            case OutgoingText():
                return str(await self._send_text(channel, outgoing))
            case OutgoingNotice(_, text, nonce):
                sent = await target.send(text, nonce=nonce or secrets.token_hex(8))
            case OutgoingButtons(_, text, buttons, nonce):
                sent = await target.send(text, nonce=nonce or secrets.token_hex(8), view=view_of(buttons))
            case OutgoingAudio():
                return str(await send_voice(self, channel.id, outgoing))
            case OutgoingReaction(_, message, emoji):
                await target.get_partial_message(int(message)).add_reaction(emoji)
                return None
            case OutgoingDeletion(_, message):
                await self._editor.delete(channel, int(message))
                return None
        return str(sent.id)

    async def _send_text(self, channel: Channel | discord.abc.PrivateChannel, outgoing: OutgoingText) -> int:
        if outgoing.partial:
            self._editor.claim_turn(channel, opening=not outgoing.replaces)
            outgoing = replace(outgoing, text=outgoing.text + UNFINISHED)
        if outgoing.replaces:
            await self._editor.edit(channel, int(outgoing.replaces), outgoing.text, outgoing.speaker)
            return int(outgoing.replaces)
        answered = int(outgoing.answers) if outgoing.answers else None
        if isinstance(channel, Channel):
            # A webhook cannot reply. It links to what it answers, once someone has written below that.
            buried = answered and self._last_heard.get(channel.id, 0) > answered
            link = f"-# ↪ {channel.jump_url}/{answered}\n" if buried else ""
            linked = replace(outgoing, text=link + outgoing.text)
            if hooked := await self._webhooks.send_as_character(channel, linked):
                self._editor.note_sender(*hooked, heading=link)
                return hooked[0]
        text, nonce = (
            with_name(channel, outgoing.text, outgoing.speaker),
            outgoing.nonce or secrets.token_hex(8),
        )
        target = self.get_partial_messageable(channel.id)
        if (
            answered
            and isinstance(channel, Channel)
            and channel.permissions_for(channel.guild.me).read_message_history
        ):
            reference = target.get_partial_message(answered).to_reference(fail_if_not_exists=False)
            sent = await target.send(text, nonce=nonce, reference=reference)
        else:
            sent = await target.send(text, nonce=nonce)
        self._editor.note_sender(sent.id, None)
        return sent.id

    async def _hear(self, message: discord.Message) -> None:
        if message.is_system() or self._is_own(message):
            return
        if refusal := await self._core.hear(await self._incoming(message)):
            with suppress(discord.HTTPException):
                await message.channel.send(refusal.text)

    async def _hear_repost(self, copy: discord.Message) -> None:
        """Hear a webhook's message as its real sender's, if that can be told."""
        candidates = self._proxies.candidates(copy)
        for each in candidates:
            each.awaited += 1
        async with self._turn_of(copy):
            try:
                if repost := await self._proxies.trace(copy, candidates):
                    await self._hear_as_sender(copy, repost)
                else:
                    await self._hear(copy)
            finally:
                for each in candidates:
                    each.awaited -= 1
                gone = [str(it.message.id) for it in candidates if it.deleted.is_set() and not it.awaited]
                if gone:
                    await self._core.retract(address_of(copy.channel), gone)

    async def _hear_as_sender(self, copy: discord.Message, repost: Repost) -> None:
        original = repost.original
        sent = await self._incoming(original.message)
        copy.content, copy.embeds = body_of(copy, original), []  # without what shows that it is a reply
        replies, original.replies = original.replies, ()
        await self.withdraw(sent.origin.place, replies)
        await self._core.hear(
            replace(
                sent,
                origin=replace(sent.origin, name=copy.author.name, proxy=True),
                text=text_of(copy),
                outside_id=str(copy.id),
                attachments=attachments_of(copy),
                replaces=sent.outside_id if repost.first else None,
            )
        )

    async def _revise(self, message: discord.Message) -> None:
        if not self._is_own(message):
            await self._core.revise(await self._incoming(message))

    async def _incoming(self, message: discord.Message) -> Incoming:
        assert self.user is not None  # no event comes before the login
        origin = await origin_of(self, message.author, await self._home_of(message), heard=True)
        origin = replace(
            origin, unknown=message.webhook_id is not None and message.interaction_metadata is None
        )
        return incoming_of(message, origin, self._is_own, self.user)

    async def _retract(
        self, guild: int | None, channel: int, deleted: Iterable[int], original: Original | None = None
    ) -> None:
        async with self._in_order(channel):
            place = Address(NAME, str(channel))
            dm = None if guild else await self.fetch_channel(channel)
            if isinstance(dm, discord.DMChannel) and dm.recipient:
                place = private_address(address_of(dm.recipient))
            replies = await self._core.retract(place, [str(message) for message in deleted])
            if original:
                original.replies = tuple(replies)

    async def _survey(self, channels: Iterable[discord.abc.GuildChannel]) -> None:
        known = {place for place, _ in await self._core.places(NAME)}
        changed = (each for channel in channels for each in (channel, *getattr(channel, "threads", ())))
        await self._tell_of([each for each in changed if address_of(each) in known])

    async def _tell_of(self, channels: Sequence[Channel]) -> None:
        if channels:
            await self._core.survey({address_of(each): await venue_of(self, each) for each in channels})

    def _is_own(self, message: discord.Message) -> bool:
        hook = message.webhook_id
        hooked = hook is not None and (
            message.application_id == self.application_id or self._webhooks.owns(hook)
        )
        return hooked or message.author == self.user

    def _in_order(self, channel: int) -> asyncio.Lock:
        """Get the lock that keeps a channel's events in order.

        discord.py runs each event as a task of its own.
        """
        return self._turns.setdefault(channel, asyncio.Lock())

    async def _home_of(self, message: discord.Message) -> object:
        in_a_server = message.guild or getattr(message.channel, "guild_id", None)
        return await find_channel(self, message.channel.id) if in_a_server else None

    async def _channel(self, place: Address) -> Channel | discord.abc.PrivateChannel:
        await self._usable.wait()
        if place.outside_id.startswith("@"):
            return await self.create_dm(discord.Object(int(place.outside_id[1:])))
        return await find_channel(self, int(place.outside_id))
