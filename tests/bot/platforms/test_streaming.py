"""Replies grow on Discord and Telegram as they are written, and no half of one is left behind."""

import asyncio
from unittest.mock import AsyncMock, Mock

import pytest
from discord import DiscordServerError

from dreamkin_bot.chat import partial_messages, streaming
from dreamkin_bot.platforms.adapter import DeliveryError
from dreamkin_bot.platforms.discord import editing
from dreamkin_bot.platforms.discord.webhooks import Webhooks
from dreamkin_bot.platforms.rate_limit import Limit
from dreamkin_bot.platforms.telegram import pacing
from dreamkin_bot.runtime.worker import CANNOT_ANSWER
from dreamkin_memory.store.tables.operations import leases
from tests.support.bot_api import refusal
from tests.support.model_server import BREAK
from tests.support.slow_model import PAUSE, Script
from tests.support.waiting import until


@pytest.fixture
def _unpaced(monkeypatch):
    monkeypatch.setattr(streaming, "_SETTLE_SECONDS", 0)
    monkeypatch.setattr(streaming, "_CHECK_SECONDS", 0.02)
    for module, limit in ((pacing, "BETWEEN_DRAFTS"), (pacing, "BETWEEN_EDITS"), (editing, "IN_A_CHANNEL")):
        monkeypatch.setattr(module, limit, Limit(1000, 1))  # the simulator's clock stands still meanwhile


@pytest.mark.usefixtures("_unpaced")
async def test_in_a_group_one_message_grows_and_is_corrected_in_place_or_deleted_if_it_breaks(stage, model):
    model.reply = script = Script(
        ["Oh, soup. Wi", PAUSE, "th leeks. And", PAUSE, " how can I assist you? More."],
        "Leek soup, then.",
        ["Bread too. And", PAUSE, BREAK],
        ["Bread", BREAK],
    )
    async with stage.running():
        cafe = await stage.group("Wren")
        before = stage.received(cafe)
        await stage.send("Sam", "wren what should i cook", cafe)
        for text in ("Oh, soup.", "Oh, soup. With leeks.", "Leek soup, then."):
            await until(lambda text=text: stage.received(cafe) == [*before, text])
            if text.startswith("Oh"):
                script.go_on()
        await stage.settle()

        await stage.send("Sam", "wren and with it", cafe)
        await until(lambda: stage.received(cafe)[-1] == "Bread too.")
        script.go_on()
        await until(lambda: stage.received(cafe) == [*before, "Leek soup, then.", CANNOT_ANSWER])
        assert stage.log()[1:] == ["Wren: Leek soup, then.", "Sam: wren and with it"]


@pytest.mark.usefixtures("_unpaced")
async def test_a_telegram_dm_gets_a_draft_which_an_edit_empties_or_else_edits_if_drafts_are_refused(
    telegram, model
):
    model.reply = script = Script(["Oslo is cold. And", PAUSE], ["Bergen is wet. And", PAUSE, " green."])
    api = telegram.api
    async with telegram.running():
        said = await telegram.send("Sam", "i live in oslo")
        await until(lambda: api.drafts)
        telegram.post_edit(said, "i live in bergen")
        await until(lambda: len(api.drafts) > 1 and api.drafts[-1][2])
        assert [text for *_, text in api.drafts] == ["Oslo is cold.", "", "Bergen is wet."]
        assert api.sent == []
        script.go_on()
        script.go_on()
        await until(lambda: telegram.received("Sam") == ["Bergen is wet. And green."])

        api.faults["sendMessageDraft"] = refusal(404, "Not Found")
        await telegram.send("Ana", "i live in bergen")
        await until(lambda: telegram.received("Ana") == ["Bergen is wet."])
        api.deleted.append(api.sent[-1]["message_id"])  # by Ana, so that it cannot be finished
        script.go_on()
        await until(lambda: telegram.received("Ana") == ["Bergen is wet. And green."])


@pytest.mark.usefixtures("_unpaced")
async def test_a_discord_edit_is_one_request_pings_nobody_and_keeps_the_speakers_name(discord, model):
    model.reply = script = Script(["Hello @everyone. And", PAUSE, " welcome."])
    async with discord.running():
        cafe = await discord.group("Wren")

        async def no_webhook(*_):
            return None

        for name in ("", "**Wren**\n"):
            await discord.send("Sam", "hi wren", cafe)
            await until(lambda name=name: discord.received(cafe)[-1:] == [f"{name}Hello @everyone."])
            before = len(discord.env.http_requests)
            script.go_on()
            await discord.settle()

            assert discord.received(cafe)[-1] == f"{name}Hello @everyone. And welcome."
            edits = [each for each in discord.env.http_requests[before:] if "typing" not in each.path]
            assert {(each.method, str(each.json["allowed_mentions"]["parse"])) for each in edits} == {
                ("PATCH", "[]")
            }
            discord.platform._webhooks.send_as_character = no_webhook


async def kill_before_the_id_is_stored(stage, monkeypatch, text, where):
    """Leave the store as a kill would that came just after the first send of a reply."""
    sent = []

    async def never_stored(_):
        sent.append(True)
        await asyncio.Event().wait()

    with monkeypatch.context() as patched:
        patched.setattr(partial_messages, "retry_until_stored", never_stored)
        await stage.send("Sam", text, where)
        await until(lambda: sent)
        stage.dispatcher.platforms.clear()  # so that nothing is tidied on the way out
        await stage.dispatcher.stop()
    await stage.installation.store.write(lambda db: db.execute(leases.delete()))


@pytest.mark.usefixtures("_unpaced")
@pytest.mark.parametrize("in_a_group", [False, True])
async def test_on_discord_half_a_reply_whose_id_was_lost_is_found_and_deleted(
    discord, model, monkeypatch, in_a_group
):
    monkeypatch.setattr(Webhooks, "owns", lambda *_: True)  # the simulator does not say whose a webhook is
    lookalike = f"Fine{editing.UNFINISHED}"
    model.reply = Script(lookalike, ["You have lupus. And", PAUSE], "Rest, then")
    async with discord.running():
        where = await discord.group("Wren") if in_a_group else None
        await discord.say("Sam", f"wren how are you{editing.UNFINISHED}", where)
        before = discord.received(where or "Sam")
        await kill_before_the_id_is_stored(discord, monkeypatch, "wren so what now", where)
        assert discord.received(where or "Sam") == [*before, "You have lupus."]
    async with discord.running():
        await discord.dispatcher.sweep()
        await discord.settle()

        assert discord.received(where or "Sam") == [*before, "Rest, then"]
        assert len(discord.log()) == 4


async def test_on_discord_a_left_over_message_that_cannot_be_deleted_holds_up_no_other():
    client = Mock()
    message = client.get_partial_messageable().get_partial_message.return_value = AsyncMock()
    message.delete.side_effect = DiscordServerError(Mock(status=503), "down")

    await editing.Editor(client).delete_left_over(Mock(), [1, 2])

    assert message.delete.await_count == 2


async def test_on_discord_a_left_over_message_is_either_finished_or_deleted_and_never_both():
    client = Mock()
    message = client.get_partial_messageable().get_partial_message.return_value = AsyncMock()
    editor, dm = editing.Editor(client), Mock()
    await editor.edit(dm, 1, "All of it.", "Wren")
    await editor.delete_left_over(dm, [1, 2])
    with pytest.raises(DeliveryError) as refused:
        await editor.edit(dm, 2, "All of it.", "Wren")

    assert refused.value.final
    assert (message.edit.await_count, message.delete.await_count) == (1, 1)


@pytest.mark.usefixtures("_unpaced")
@pytest.mark.parametrize("in_a_group", [False, True])
async def test_on_telegram_words_go_only_into_a_message_whose_id_is_stored(
    telegram, model, monkeypatch, in_a_group
):
    model.reply = Script(["You have lupus. And", PAUSE], "Rest, then")
    async with telegram.running():
        telegram.api.faults["sendMessageDraft"] = refusal(404, "Not Found")
        where = await telegram.group("Wren") if in_a_group else None
        before = telegram.received(where or "Sam")
        await kill_before_the_id_is_stored(telegram, monkeypatch, "wren so what now", where)
    async with telegram.running():
        await telegram.dispatcher.sweep()
        await until(lambda: telegram.received(where or "Sam") == [*before, "…", "Rest, then"])


@pytest.mark.parametrize(("chat", "most"), [(7, 40), (-7, 6)])
def test_on_telegram_a_reply_that_grows_for_a_minute_never_delays_a_whole_message(chat, most):
    def after(tenths):
        now = 0
        pacer, shown = pacing.SendPacer(lambda: now), 0
        for tenth in range(tenths):
            now = tenth / 10
            shown += not pacer.claim_for_partial(chat)
        return shown, pacer.claim(chat)

    assert after(600) == (most, 0)
    assert {after(tenths)[1] for tenths in range(1, 50)} == {0}


@pytest.mark.parametrize(("every", "least_streamed"), [(30, 10), (15, 16), (10, 15), (6, 10)])
def test_in_a_busy_telegram_group_streaming_gives_way_and_no_finished_reply_waits(every, least_streamed):
    now, streamed = 0, 0
    pacer = pacing.SendPacer(lambda: now)
    for began in range(0, 300, every):
        opened = False
        for now in range(began, began + 5):  # noqa: B007 (the pacer reads it)
            if not pacer.claim_for_partial(-7, opening=not opened) and not opened:
                opened, streamed = True, streamed + 1
                pacer.count_first_words(-7)
        now = began + 5
        assert pacer.claim(-7) == 0

    assert streamed >= least_streamed


@pytest.mark.usefixtures("_unpaced")
async def test_a_pause_that_telegram_asks_for_holds_the_whole_reply_in_the_outbox(telegram, model, caplog):
    model.reply = script = Script(["Oslo is cold. And", PAUSE, " dark."])
    async with telegram.running():
        telegram.api.faults["sendMessageDraft"] = refusal(429, "Too Many Requests", retry_after=600)
        await telegram.send("Sam", "i live in oslo")
        await until(lambda: telegram.platform._pacer._held_until)
        script.go_on()
        await until(lambda: "too soon" in caplog.text)

        assert telegram.received("Sam") == []


def test_on_discord_an_update_that_is_too_soon_is_told_how_long_to_wait():
    class Dm:
        id = 1

    editor = editing.Editor(None)
    editor.claim_turn(Dm)
    with pytest.raises(DeliveryError) as refused:
        editor.claim_turn(Dm)

    assert 0 < refused.value.retry_after.total_seconds() <= 1.25
