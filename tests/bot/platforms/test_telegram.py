import asyncio

from dreamkin_bot.commands.router import EXPIRED
from dreamkin_bot.platforms.telegram.commands import OPEN_A_DM
from dreamkin_bot.platforms.telegram.pacing import SendPacer
from dreamkin_bot.runtime.dispatcher import Dispatcher
from dreamkin_memory.base.errors import StoreError
from tests.support.bot_api import refusal, user
from tests.support.telegram_stage import Chat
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


async def test_each_menu_has_its_own_commands_and_another_bots_are_left_alone(telegram, model):
    async with telegram.running():
        welcome = await telegram.command("Sam", "start")
        assert "/why" in welcome
        assert "\n\nWren: " in welcome
        cafe = await telegram.group()
        assert (
            await telegram.say("Sam", "/help@other_bot", cafe)
            == await telegram.say("Sam", "/weather", cafe)
            == []
        )
        assert "Wren, Otto" in (await telegram.say("Ida", "/admin_cast@Dreamkin_bot", cafe))[0]

    telling = {"link", "share", "admin_cast"}
    assert {scope: telling & set(menu) for scope, menu in telegram.api.menus.items()} == {
        "all_private_chats": {"link"},
        "all_group_chats": {"share"},
        "all_chat_administrators": {"share", "admin_cast"},
        "chat": {"link", "admin_cast"},
    }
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


async def test_a_topic_is_answered_in_itself_and_so_is_general(telegram, model):
    async with telegram.running():
        general = await telegram.new_group("cafe", is_forum=True)
        await telegram.command("Olive", "admin place", general, action="on")

        assert await telegram.say("Sam", "Wren, the picnic is at Heron Lake", Chat(general.id, 7)) == [
            "Mm-hm."
        ]
        assert await telegram.say("Ana", "Wren, where is the picnic?", general, message_thread_id=1) == [
            "Mm-hm."
        ]
        assert "Heron" in model.prompts()[-1]


async def test_a_group_keeps_its_past_under_a_new_id_but_not_once_it_is_public(telegram, model):
    api = telegram.api
    async with telegram.running():
        old, new = await telegram.group(cast="Otto"), await telegram.new_group("cafe")
        await telegram.say("Sam", "The picnic is at Heron Lake", old)
        same_id = {"message_id": telegram.last["message_id"]}
        await telegram.say("Sam", None, old, migrate_to_chat_id=new.id)
        await telegram.say("Sam", None, new, migrate_from_chat_id=old.id)
        assert await telegram.say("Ana", "Otto, where is the picnic?", new, **same_id)
        assert "Heron" in model.prompts()[-1]

        api.groups[new.id]["username"] = "the_cafe"
        assert await telegram.say("Ana", "Otto, where is the picnic?", new)
        assert "Heron" not in model.prompts()[-1]


async def test_a_reply_to_a_group_that_has_moved_follows_it(telegram):
    async with telegram.running():
        old, new = await telegram.group(), await telegram.new_group("cafe")
        telegram.api.moved[old.id] = new.id
        await telegram.say("Sam", "Otto, hello", old)

        assert await until(lambda: telegram.received(new)) == ["Otto: Mm-hm."]


async def test_what_is_private_never_shows_in_a_group_and_a_key_works_for_its_owner_alone(telegram):
    async with telegram.running():
        cafe = await telegram.group()
        await telegram.say("Sam", "I am moving to Leeds")
        assert await telegram.say("Sam", "/share", cafe) == []
        assert telegram.api.deleted == [telegram.last["message_id"]]
        await telegram.command("Sam", "share", cafe)
        assert await telegram.click_button("Ana", "Share 1", shown_to="Sam") == EXPIRED

        telegram.api.closed_dms.add(telegram.ids["Ana"])
        assert await telegram.say("Ana", "/memory", cafe) == [OPEN_A_DM]
        assert not any("shared" in line for line in telegram.log())


async def test_a_group_lends_nothing_while_telegram_cannot_say_who_is_in_it_or_from_while_one_was_away(
    telegram, model
):
    async def hears(word):
        return word in await telegram.command("Sam", "memory", about="the picnic")

    async with telegram.running():
        cafe = await telegram.group()
        await telegram.say("Sam", "The picnic is at Heron Lake", cafe)
        telegram.api.faults["getChatMember"] = refusal(502, "Bad Gateway")
        assert not await hears("Heron")
        telegram.api.faults.clear()
        assert await hears("Heron")

        await telegram.say("Sam", None, cafe, left_chat_member=user(telegram.ids["Sam"], "Sam"))
        await telegram.say("Ana", "The picnic has moved to Otter Bay", cafe)
        await telegram.say("Sam", "I'm back", cafe, date=telegram.last["date"] + 5)
        assert not await hears("Otter")


async def test_voice_notes_stickers_and_gifs_become_text_and_a_huge_file_is_not_fetched(
    telegram, monkeypatch, configure
):
    async def transcribe(data, mime):
        return f"{data.decode()} as {mime}"

    configure(transcription_model__name="ears")
    upload, size = telegram.api.upload, {"width": 1, "height": 1}
    async with telegram.running():
        monkeypatch.setattr(telegram.installation.models.media, "transcribe", transcribe)
        for media in (
            {"voice": b"good morning"},
            {"voice": bytes(15_000_000)},
            {
                "sticker": upload(b"x")
                | size
                | {"emoji": "🎉", "type": "regular", "is_animated": False, "is_video": False}
            },
            {"animation": upload(b"x") | size | {"duration": 1, "file_name": "cat.mp4"}},
        ):
            await telegram.say("Sam", None, **media)

        assert telegram.log()[::2] == [
            "Sam: [voice note: good morning as audio/ogg]",
            "Sam: [voice note: not heard, as it is over 10 MB]",
            "Sam: [sticker: 🎉]",
            "Sam: [GIF: cat.mp4]",
        ]
    assert len(telegram.api.downloads) == 1


async def test_a_second_poller_is_waited_out(telegram, caplog):
    telegram.api.faults["getUpdates"] = refusal(409, "Conflict: terminated by other getUpdates request")
    async with telegram.running():
        await until(lambda: "another program is using this bot" in caplog.text)
        telegram.api.faults.clear()

        assert await telegram.talk("Sam", "hello") == ["Mm-hm."]


def test_sending_keeps_within_the_limits_for_a_chat_a_group_and_the_whole_bot():
    def seconds_to_send(chats):
        now = [0.0]
        pacer = SendPacer(lambda: now[0])
        for chat in chats:
            while wait := pacer.claim(chat):
                now[0] += wait
        return now[0]

    assert seconds_to_send([1] * 3) == 0
    assert seconds_to_send([1] * 31) == 30
    assert seconds_to_send([-1] * 21) == 60
    assert seconds_to_send(range(1, 92)) == 3


async def test_a_rate_limit_delays_a_commands_answer_and_loses_nothing(telegram):
    telegram.api.refusals = [refusal(429, "Too Many Requests: retry after 1", retry_after=1)]
    async with telegram.running():
        assert "By my clock" in await telegram.command("Sam", "timezone")

    assert telegram.api.refusals == []
