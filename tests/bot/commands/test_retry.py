import pytest


def go_down(model):
    model.reply = lambda asked: (503, {"error": "down"})


@pytest.fixture(autouse=True)
def no_waiting(configure):
    configure(model__retry_seconds=0)


@pytest.mark.parametrize("in_a_group", [False, True])
async def test_retry_in_an_outage_asks_for_the_missing_reply_and_erases_nothing(telegram, model, in_a_group):
    async with telegram.running():
        where = await telegram.group() if in_a_group else None
        await telegram.say("Sam", "wren у меня кот", where)
        good = telegram.last_reply(where or "Sam")
        go_down(model)
        await telegram.say("Sam", "wren ты тут", where)
        log = telegram.log()

        assert "Nothing was erased" in await telegram.command("Sam", "retry", where)
        assert "no reply to work on" in await telegram.command("Sam", "continue", where)
        if where:
            await telegram.react("Sam", good, "✍", where)
        assert telegram.log() == log

        model.reply = lambda asked: "Тут."
        await telegram.command("Sam", "retry", where)
        await telegram.settle()
        assert telegram.log() == [*log, "Wren: Тут."]


async def test_undo_in_an_outage_takes_back_only_the_unanswered_line(telegram, model):
    async with telegram.running():
        await telegram.say("Sam", "у меня кот")
        log = telegram.log()
        go_down(model)
        await telegram.say("Sam", "ты тут")
        await telegram.command("Sam", "undo")
        assert telegram.log() == log


async def test_retry_after_a_reply_was_removed_answers_that_line_again(telegram, model):
    async with telegram.running():
        await telegram.say("Sam", "у меня кот")
        model.reply = lambda asked: "Тут."
        await telegram.say("Sam", "ты тут")
        log = telegram.log()
        await telegram.command("Sam", "remove")
        await telegram.command("Sam", "retry")
        await telegram.settle()
        assert telegram.log() == log
