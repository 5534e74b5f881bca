"""The running bot on each platform, driven through the real client library."""

import asyncio
from contextlib import asynccontextmanager, suppress

import pytest
import simcord

from dreamkin_bot.companion import Companion
from dreamkin_bot.installation import Installation
from dreamkin_bot.work.dispatch import Dispatcher
from dreamkin_bot.work.service import configured_platforms, serve
from tests.support.bot_api import TOKEN, BotApi
from tests.support.waiting import until


class Stage:
    """What a test can do as a person, whichever the platform."""

    @asynccontextmanager
    async def running(self):
        self.installation = Installation.open()
        self.dispatcher = Dispatcher(Companion(self.installation))
        (platform,) = configured_platforms(self.installation.settings, self.dispatcher)
        await self.connect(platform)
        serving = asyncio.create_task(serve(self.installation, self.dispatcher, [platform]))
        await asyncio.sleep(0)
        try:
            yield self
        finally:
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving
            await self.installation.close()

    async def talk(self, name, text):
        """Send a message, and return the messages that answer it."""
        before = len(self.received(name))
        await self.send(name, text)
        await until(lambda: self.received(name)[before:])
        await self.dispatcher.settle()
        return self.received(name)[before:]


class TelegramStage(Stage):
    def __init__(self, api):
        self.api = api
        self.ids = {"Sam": 7_000_000_001, "Ana": 7_000_000_002}

    async def connect(self, platform):
        pass

    async def send(self, name, text):
        self.api.say(self.ids[name], name, text)

    def received(self, name):
        return self.api.texts_to(self.ids[name])

    async def command(self, name, command, **options):
        return "\n".join(await self.talk(name, " ".join([f"/{command}", *options.values()])))

    async def offered(self):
        return [command["command"] for command in await until(lambda: self.api.commands)]


class DiscordStage(Stage):
    env = None

    async def connect(self, platform):
        """The simulator logs the client in and is its gateway, so listening has nothing left to do."""
        platform.listen = asyncio.Event().wait
        if self.env:
            await self.env.restart_bot(platform)
        else:
            self.env = simcord.Env(platform, settle_timeout=30)
            await self.env.start()
            self.users = {name: self.env.create_user(name) for name in ("Sam", "Ana")}
        self.installation.clock = self.env.now

    async def send(self, name, text):
        await self.users[name].send_dm(text)

    def received(self, name):
        return [message.content for message in self.users[name].dm_channel.history() if message.author.bot]

    async def command(self, name, command, **options):
        result = await self.users[name].slash(command, **options)
        return "\n".join(message.content for message in (result.response, *result.followups))

    async def offered(self):
        return self.users["Sam"].available_commands()


@pytest.fixture
def telegram(model, configure):
    with BotApi() as api:
        configure(telegram__token=TOKEN, telegram__base_url=api.url)
        yield TelegramStage(api)


@pytest.fixture
async def discord(model, configure):
    configure(discord__token="test-token")
    stage = DiscordStage()
    yield stage
    await stage.env.shutdown()
    stage.env.raise_errors()


@pytest.fixture(params=["discord", "telegram"])
def stage(request):
    return request.getfixturevalue(request.param)
