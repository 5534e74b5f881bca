"""The bot on Discord: the real library against a simulator."""

import asyncio
import re

import discord
import simcord

from dreamkin_bot.platforms.discord.editing import UNFINISHED
from tests.support.stage import ADMINS, MEMBERS, PEOPLE, Stage


class DiscordStage(Stage):
    env = None
    shards = 1
    proxied = ()
    GESTURES = ("🔁", "❌")
    gated = True  # whether a new server shows its channels only to those with its Member role

    def account(self, name):
        return f"discord:{self.users[name].id}"

    async def connect(self):
        """The simulator logs the client in and is its gateway, so listening has nothing left to do."""
        self.platform.listen = asyncio.Event().wait
        self.platform.shard_count = self.shards
        self.dispatcher.platforms["discord"] = self.platform
        if self.env:
            self.installation.clock = self.env.now
            self.let_people_in()
            await self.env.restart_bot(self.platform)
        else:
            self.env = simcord.Env(self.platform, settle_timeout=30)
            await self.env.start()
            self.users = {name: self.env.create_user(name) for name in PEOPLE}
            self.members, self.answers = {}, {}
            self.installation.clock = self.env.now
            self.let_people_in()

    async def settle(self):
        await self.env.settle()
        await self.dispatcher.settle()

    async def new_group(self, name):
        self.guild = self.env.create_guild(name, shard_id=self.shards - 1)
        self.admins = self.guild.create_role("admins", permissions=discord.Permissions(manage_guild=True))
        view = discord.Permissions(view_channel=True)
        if self.gated:
            self.member_role = self.guild.create_role("Member", permissions=view)
            rest = self.env.backend.get_role(self.guild.id, self.guild.id).permissions & ~view.value
            self.env.backend.edit_role(self.guild.id, self.guild.id, {"permissions": rest})
        for each in MEMBERS:
            roles = [self.admins] if each in ADMINS else []
            roles += [self.member_role] if self.gated else []
            self.members[self.guild.id, each] = self.guild.add_member(self.users[each], roles=roles)
        channel = self.guild.create_text_channel(name)
        await self.settle()
        return channel

    async def channel(self, name, **details):
        """Another channel of the latest server, switched on."""
        channel = self.guild.create_text_channel(name, **details)
        await self.settle()
        await self.command("Olive", "admin place", channel, action="on")
        return channel

    async def leave(self, name, where):
        where.guild.remove_member(self.users[name])

    async def demote(self, name, where):
        self.env.backend.remove_member_role(where.guild.id, self.users[name].id, self.admins.id)

    def post(
        self,
        name,
        text,
        where=None,
        *,
        reply_to=None,
        mention=False,
        photo=None,
        voice=None,
        alias=None,
        **more,
    ):
        """Without waiting for the bot to finish, as the simulator's own ways of sending do."""
        backend, channel = self.env.backend, where or self.users[name].dm_channel
        if reply_to:
            reference = {"channel_id": str(channel.id), "message_id": str(reply_to.id)}
            more["reference"] = backend.normalize_message_reference(channel.id, reference)
        if photo:
            more["attachments"] = backend.store_attachments(channel.id, [("photo.png", photo)])
        if voice:
            (file,) = backend.store_attachments(channel.id, [("voice-message.ogg", voice)])
            more["attachments"] = [
                file | {"content_type": "audio/ogg", "duration_secs": 2, "waveform": "AA=="}
            ]
        if alias:
            backend.get_guild(where.guild.id).members[self.users[name].id].nick = alias
        text = f"{text} <@{self.platform.user.id}>" if mention else text
        return backend.create_message(channel.id, self.users[name].id, text, **more)

    async def send(self, name, text, where=None, **more):
        return self.post(name, text, where, **more)

    def post_by_webhook(self, alias, text, where):
        hooks = self.env.backend.webhooks.values()
        hook = next((it for it in hooks if (it.channel_id, it.name) == (where.id, "Proxy")), None)
        hook = hook or self.env.backend.get_webhook(where.guild.create_webhook(where, "Proxy").id)
        return self.env.backend.create_message(
            where.id, hook.webhook_user_id, text, webhook_id=hook.id, author_name=alias
        )

    async def say_as(self, name, alias, text, where, *, slow=False):
        """Speak through a proxy, which reposts a message without its tag and deletes the original."""
        before = len(self.received(where))
        original = self.post(name, f"{alias[0]}: {text}", where)
        if slow:
            await self.settle()
        self.last = self.post_by_webhook(alias, text, where)
        self.proxied = {*self.proxied, self.last.id}
        self.env.backend.delete_message(where.id, original.id)
        await self.settle()
        return self.received(where)[before:]

    async def react(self, name, message, emoji, where):
        self.env.backend.add_reaction(where.id, message.id, emoji, self.users[name].id)
        await self.settle()

    async def upload(self, name, where, filename, data, /, **options):
        return await self.command(name, "admin card", where, action="add", **options, file=(filename, data))

    def post_edit(self, message, text):
        self.env.backend.edit_message(message.channel_id, message.id, {"content": text})

    def received(self, where):
        return [message.content.removesuffix(UNFINISHED) for message in self._sent_to(where)]

    def speakers(self, where):
        return [
            message.author.name for message in self._sent_to(where) if message.author.name in ("Wren", "Otto")
        ]

    def last_reply(self, where):
        return self._sent_to(where)[-1]

    def actor(self, name, where):
        return self.members[where.guild.id, name] if where else self.users[name]

    async def command(self, name, command, where=None, /, *, about_message=None, **options):
        actor = self.actor(name, where)
        if about_message:
            (target,) = [each for each in where.history() if each.id == about_message.id]
            result = await actor.context_menu(where, command.capitalize(), target)
        else:
            result = await actor.slash(*([where] if where else []), command, **options)
        return await self._read(name, where, result)

    async def click_button(self, name, label, text=None, *, shown_to=None):
        where, message = self.answers[shown_to or name]
        result = await self.actor(name, where).click(message, label=label)
        if result.modal:
            result = await self.actor(name, where).submit_modal(result, {"text": text})
        return await self._read(name, where, result)

    def buttons(self, name):
        return [button["label"] for row in self.answers[name][1].components for button in row["components"]]

    def look_at(self, name, where=None):
        """Turn to the latest message with buttons, so as to press one."""
        self.answers[name] = (where, [each for each in self._sent_to(where or name) if each.components][-1])

    async def files(self, name):
        return {each.filename: await each.read() for each in self.answers[name][1].attachments}

    def was_private(self, name):
        return self.answers[name][1].ephemeral

    async def offered(self):
        return [name for name in self.users["Sam"].available_commands() if not name.startswith("admin")]

    async def _read(self, name, where, result):
        await self.settle()
        shown = list({each.id: each for each in (result.response, *result.followups) if each}.values())
        self.answers[name] = (where, shown[-1])
        return re.sub(r"\\([^\w\s]|_)", r"\1", "\n".join(message.content for message in shown))

    def _sent_to(self, where):
        channel = self.users[where].dm_channel if isinstance(where, str) else where
        return [
            message for message in channel.history() if message.author.bot and message.id not in self.proxied
        ]
