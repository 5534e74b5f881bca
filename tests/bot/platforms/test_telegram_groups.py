from datetime import timedelta

from dreamkin_bot.platforms.telegram import menus
from dreamkin_bot.platforms.telegram.commands import SAY_WHO
from tests.support.bot_api import refusal
from tests.support.waiting import until


async def test_someone_who_never_opened_a_dm_is_told_quietly_that_they_are_remembered(telegram, configure):
    configure(privacy__consent="ask")
    telegram.api.closed_dms.add(telegram.ids["Ben"])
    async with telegram.running():
        cafe = await telegram.group()
        await telegram.say("Ben", "Wren, hello", cafe)
        assert telegram.last_reply(cafe)["answers"] == telegram.last["message_id"]
        telegram.look_at("Ben", cafe)

        assert await telegram.click_button("Ben", "Remember me") == ""
        (alert,) = telegram.api.alerts
        assert "remember" in alert.lower()


async def test_commands_work_where_the_bot_is_no_admin_and_an_anonymous_admin_is_told_what_to_do(telegram):
    telegram.api.faults["getChatMember"] = refusal(400, "Bad Request: CHAT_ADMIN_REQUIRED")
    async with telegram.running():
        cafe = await telegram.group()
        assert "listen but not speak" in await telegram.command("Ida", "admin quiet", cafe)
        assert "for the admins" in await telegram.command("Sam", "admin quiet", cafe)

        group = telegram.api.groups[cafe.id]
        masked = {"from": {"id": 1087968824, "is_bot": True, "first_name": "Group"}, "sender_chat": group}
        assert await telegram.say("Ida", "/admin quiet off", cafe, **masked) == [SAY_WHO]


async def test_menus_that_are_refused_hold_up_no_message_and_are_sent_again(telegram, monkeypatch):
    monkeypatch.setattr(menus, "pause_asked", lambda error: timedelta(seconds=0.05))
    telegram.api.faults["setMyCommands"] = refusal(429, "Too Many Requests", retry_after=600)
    async with telegram.running():
        assert await telegram.talk("Sam", "hello") == ["Mm-hm."]
        assert not telegram.api.menus

        telegram.api.faults.clear()
        await until(lambda: telegram.api.menus)


async def test_a_location_a_contact_a_poll_and_dice_are_put_into_words_and_answered(telegram):
    options = [{"text": each, "voter_count": 0, "persistent_id": each} for each in ("Soup", "Pie")]
    flags = dict.fromkeys(
        ("is_closed", "is_anonymous", "allows_multiple_answers", "allows_revoting", "members_only"), False
    )
    sent = {
        "location": {"latitude": 59.91273, "longitude": 10.74609},
        "contact": {"phone_number": "+4712345678", "first_name": "Kari"},
        "poll": {
            "id": "1",
            "question": "Lunch?",
            "options": options,
            "total_voter_count": 0,
            "type": "regular",
        }
        | flags,
        "dice": {"emoji": "🎲", "value": 4},
    }
    async with telegram.running():
        for kind, details in sent.items():
            assert await telegram.say("Sam", None, **{kind: details}) == ["Mm-hm."]

        assert telegram.log()[::2] == [
            "Sam: [location: near latitude 59.91, longitude 10.75]",
            "Sam: [contact: Kari]",
            "Sam: [poll: Lunch? / Soup / Pie]",
            "Sam: [dice: 🎲 came up 4]",
        ]
