import pytest

from dreamkin_bot.platforms.telegram import menus, pacing
from tests.support.bot_api import TOKEN, BotApi
from tests.support.discord_stage import DiscordStage
from tests.support.telegram_stage import TelegramStage


@pytest.fixture
def telegram(model, configure, monkeypatch):
    for limit in ("IN_ALL", "IN_A_CHAT", "IN_A_GROUP"):  # the pacer has a test of its own
        monkeypatch.setattr(pacing, limit, pacing.Limit(1000, 1))
    monkeypatch.setattr(menus, "TRANSLATED", ())  # and so have the menus in other languages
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
