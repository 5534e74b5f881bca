import asyncio

from dreamkin_bot.work.dispatch import Dispatcher
from dreamkin_memory.errors import StoreError
from tests.support.bot_api import refusal
from tests.support.waiting import until


async def test_an_update_is_not_acknowledged_until_it_is_stored(telegram, monkeypatch):
    hear, attempts = Dispatcher.hear, []

    async def fail_once(self, incoming):
        attempts.append(incoming.text)
        if len(attempts) == 1:
            raise StoreError("the disk is full")
        return await hear(self, incoming)

    monkeypatch.setattr(Dispatcher, "hear", fail_once)
    async with telegram.running():
        assert await telegram.talk("Sam", "hello") == ["Mm-hm."]
        await until(lambda: not telegram.api.unacknowledged)

    assert attempts == ["hello", "hello"]


async def test_a_rate_limit_delays_the_reply_and_loses_nothing(telegram):
    telegram.api.refusals = [refusal(429, "Too Many Requests: retry after 1", retry_after=1)]
    async with telegram.running():
        assert await telegram.talk("Sam", "hello") == ["Mm-hm."]


async def test_the_start_button_gets_the_help_and_a_group_gets_nothing(telegram, model):
    async with telegram.running():
        telegram.api.say(1, "Ana", "hello all", chat={"id": -100, "type": "supergroup"})
        assert "/why" in await telegram.command("Sam", "start")

    assert model.asked == []


async def test_typing_shows_while_the_model_writes(telegram, model):
    model.reply = lambda asked: asyncio.run(until(lambda: telegram.api.actions)) and "Done."
    async with telegram.running():
        await telegram.talk("Sam", "hello")

    assert telegram.api.actions[0] == (telegram.ids["Sam"], "typing")


def test_a_refused_token_is_one_line_that_does_not_hold_it(telegram, dreamkin, configure):
    configure(telegram__token="1:wrong")

    error = dreamkin("run", fails=True).error

    assert "Telegram refused the token" in error
    assert "1:wrong" not in error
