"""The bot on Telegram: the real library against a Bot API on loopback."""

import itertools
from dataclasses import dataclass

from dreamkin_bot.platforms.telegram.bot import Telegram
from tests.support.bot_api import BOT, TOKEN, units
from tests.support.stage import ADMINS, MEMBERS, PEOPLE, Stage
from tests.support.waiting import until


@dataclass(frozen=True)
class Chat:
    id: int
    topic: int | None = None


class TelegramStage(Stage):
    GESTURES = ("✍", "🙊")

    def __init__(self, api):
        self.api = api
        self.ids = dict(zip(PEOPLE, itertools.count(7_000_000_001)))
        self.answers = {}

    def account(self, name):
        return f"telegram:{self.ids[name]}"

    def prepare(self):
        self.let_people_in()

    async def connect(self):
        pass

    def beside(self, core):
        """The adapter, for a bot that another stage runs."""
        self.dispatcher, self.platform = core, Telegram(TOKEN, self.api.url, core)
        return self.platform

    async def settle(self):
        await until(lambda: not (self.api.unacknowledged or self.platform._jobs))
        await self.dispatcher.settle()

    async def new_group(self, name, **details):
        chat = -1_000_000_000_001 - len(self.api.groups)
        self.api.groups[chat] = {"id": chat, "type": "supergroup", "title": name} | details
        self.api.members |= {
            (chat, self.ids[each]): "creator" if each in ADMINS else "member" for each in MEMBERS
        }
        return Chat(chat)

    async def leave(self, name, where):
        del self.api.members[where.id, self.ids[name]]

    async def demote(self, name, where):
        self.api.members[where.id, self.ids[name]] = "member"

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
        if reply_to:
            more["reply_to_message"] = reply_to
        if where and where.topic:
            more |= {"message_thread_id": where.topic, "is_topic_message": True}
        if mention:
            more["entities"] = [
                {"type": "mention", "offset": units(text) + 1, "length": len(BOT["username"]) + 1}
            ]
            text = f"{text} @{BOT['username']}"
        if photo:
            more |= {"photo": [self.api.upload(photo) | {"width": 1, "height": 1}], "caption": text}
            text = None
        if voice:
            more["voice"] = self.api.upload(voice) | {"duration": 2}
        return self.api.say(self.ids[name], alias or name, text, where and self.api.groups[where.id], **more)

    async def send(self, name, text, where=None, **more):
        return self.post(name, text, where, **more)

    async def react(self, name, message, emoji, where):
        self.api.react(self.ids[name], name, message, emoji)
        await self.settle()

    async def upload(self, name, where, filename, data, /, **options):
        file = self.api.upload(data) | {"file_name": filename}
        caption = " ".join(["/admin card add", *options.values()])
        return await self._answer_to(
            name, lambda: self.post(name, None, where, document=file, caption=caption)
        )

    def post_edit(self, message, text):
        self.api.deliver(message | {"caption" if "photo" in message else "text": text}, "edited_message")

    def received(self, where):
        return [message["text"] for message in self._sent_to(where)]

    def speakers(self, where):
        return [
            text.partition(":")[0] for text in self.received(where) if text.startswith(("Wren:", "Otto:"))
        ]

    def last_reply(self, where):
        return self._sent_to(where)[-1]

    async def command(self, name, command, where=None, /, *, about_message=None, **options):
        named = [
            f'{key}:"{options.pop(key)}"'
            for key in ("place", "character")
            if key in options and command.startswith("admin")
        ]
        line = " ".join([f"/{command}", *named, *options.values()])
        return await self._answer_to(name, lambda: self.post(name, line, where, reply_to=about_message))

    async def click_button(self, name, label, text=None, *, shown_to=None):
        message = self.answers[shown_to or name]
        (data,) = [
            key["callback_data"]
            for row in message["reply_markup"]["inline_keyboard"]
            for key in row
            if key["text"] == label
        ]
        answer = await self._answer_to(
            name, lambda: self.api.click_button(self.ids[name], name, message, data)
        )
        if text is None:
            return answer
        return await self._answer_to(name, lambda: self.post(name, text, reply_to=self.api.sent[-1]))

    def buttons(self, name):
        return [
            key["text"]
            for row in self.answers[name].get("reply_markup", {}).get("inline_keyboard", ())
            for key in row
        ]

    def look_at(self, name, where=None):
        """Turn to the latest message with buttons, so as to press one."""
        self.answers[name] = [each for each in self._sent_to(where or name) if "reply_markup" in each][-1]

    async def files(self, name):
        return self.api.documents

    def was_private(self, name):
        return self.answers[name]["chat"]["id"] == self.ids[name]

    async def offered(self):
        return [
            command.replace("_", " ")
            for command in await until(lambda: self.api.menus.get("all_private_chats"))
        ]

    async def _answer_to(self, name, act):
        before = len(self.api.shown)
        act()
        await self.settle()
        shown = self.api.shown[before:]
        if shown:
            self.answers[name] = next((each for each in shown if "reply_markup" in each), shown[0])
        return "\n".join(message["text"] for message in shown)

    def _sent_to(self, where):
        chat = Chat(self.ids[where]) if isinstance(where, str) else where
        return [
            each
            for each in self.api.sent
            if Chat(each["chat"]["id"], each.get("message_thread_id")) == chat
            and each["message_id"] not in self.api.deleted
        ]
