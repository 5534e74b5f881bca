import json
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import pytest

from dreamkin_bot.chat.texting import bursts_of
from dreamkin_memory import (
    Form,
    MemoryKind,
    NewMemory,
    Occasion,
    Outcome,
    Provenance,
    inner_gate,
    loose_end,
    mark_raised,
    remember,
)
from dreamkin_memory.language.dates import When
from dreamkin_memory.log.minds import read_minds
from dreamkin_memory.privacy.erasure import revise_message
from tests.bot.safety.test_consent_and_care import later, plan
from tests.support import bot_api
from tests.support.world import World

NOW = datetime(2027, 5, 3, 12, tzinfo=UTC)
OPEN = {"kind": MemoryKind.GOAL, "outcome": Outcome.OPEN, "told_by": "Sam"}
PROMISE = OPEN | {"exact": True, "about": "Wren", "told_by": None}
WONDERING = {"kind": MemoryKind.INSIGHT, "form": Form.WONDERING}


@pytest.fixture
def telegram(telegram, monkeypatch):
    """One that dates messages by the bot's clock, which these tests move."""
    clock = SimpleNamespace(time=lambda: telegram.installation.clock().timestamp())
    monkeypatch.setattr(bot_api, "time", clock)
    return telegram


def keep(db, text, kind=MemoryKind.FACT, significance=0.5, **more):
    (mind,) = read_minds(db)
    line = inner_gate(mind).messages(db)[0]
    remember(db, mind, NewMemory(kind, text, [line], Provenance.TOLD, 1, significance, **more))
    return mind


@pytest.mark.parametrize(
    ("memory", "days_away", "occasion"),
    [
        (OPEN | {"when": When(date(2027, 3, 12))}, 56, Occasion.PLAN_PASSED),
        (OPEN | {"when": When(date(2027, 3, 12))}, 1, None),
        (OPEN | {"when": When(date(2027, 5, 9))}, 56, None),
        (PROMISE, 1, Occasion.PROMISE),
        (PROMISE, 0, None),
        (PROMISE | {"when": When(NOW.date())}, 1, Occasion.PROMISE_DUE),
        ({"form": Form.YEARLY, "when": When(date(1990, 5, 3))}, 1, Occasion.YEARLY),
        ({"form": Form.YEARLY, "when": When(date(1990, 5, 3))}, 0, Occasion.YEARLY),
        ({"form": Form.YEARLY, "when": When(date(2026, 4, 10))}, 56, None),
        ({"form": Form.YEARLY, "when": When(date(2026, 4, 30))}, 1, Occasion.YEARLY_MISSED),
        (WONDERING, 1, Occasion.WONDERING),
    ],
)
def test_each_thing_is_brought_up_in_its_time(store, memory, days_away, occasion):
    with store.writing() as db:
        world = World(db)
        world.say("Sam", world.dm("Sam"), "so thats my news")
        gate = inner_gate(keep(db, "Something is coming.", **memory))

        end = loose_end(db, gate, NOW, NOW - timedelta(days=days_away))

        assert (end and end.occasion) == occasion
        if end:
            mark_raised(db, end.memory, NOW)
            assert loose_end(db, gate, NOW + timedelta(hours=7), NOW - timedelta(days=days_away)) is None


def test_of_what_is_overdue_the_weightiest_comes_first_and_a_missed_birthday_stays_owed(store):
    with store.writing() as db:
        world, when = World(db), When(date(2027, 4, 30))
        world.say("Sam", world.dm("Sam"), "so thats my news")
        keep(db, "A moth's name.", significance=0.4, when=when, **PROMISE)
        keep(db, "A haircut.", significance=0.2, when=when, **OPEN)
        keep(db, "A birthday.", form=Form.YEARLY, when=when)
        gate, raised = inner_gate(keep(db, "An exam.", significance=0.8, when=when, **OPEN)), []

        for now in (NOW + timedelta(days=each) for each in range(4)):
            raised.append(loose_end(db, gate, now, now - timedelta(days=1)).memory)
            mark_raised(db, raised[-1], now)

    assert [each.text for each in raised] == ["An exam.", "A birthday.", "A moth's name.", "A haircut."]


async def test_after_eight_weeks_one_thing_is_picked_up_and_no_more(telegram, model):
    async with telegram.running():
        await telegram.say("Sam", "exam on thursday, wish me luck")
        await telegram.installation.store.write(plan, "Sam has an exam.", days=3)
        await telegram.installation.store.write(keep, "I wonder if Sam likes maps.", **WONDERING)
        await telegram.say("Sam", "remind me every day at 9 to stretch")
        assert "stretch" in (await later(telegram, weeks=8))[0]
        await telegram.say("Sam", "hey stranger")
        await telegram.say("Sam", "anyway")

    *_, back, following = model.prompts()
    assert "It is 8 weeks since you last talked." in back
    assert '"Sam has an exam." Ask how it went' in back
    assert "Ask how it went" not in following
    assert "been wondering" not in back + following


async def test_a_check_in_about_a_wondering_is_reviewed_like_any_reply(telegram, model):
    async with telegram.running():
        await telegram.say("Sam", "off to bed, do you remember where i put my atlas")
        await telegram.installation.store.write(keep, "I wonder if Sam likes maps.", **WONDERING)
        await telegram.command("Sam", "checkins", switch="on")
        drafts = iter(["Did you think you forgot about me.", "Odd thought: do you like maps?"])
        model.reply = lambda asked: next(drafts)
        assert await later(telegram, days=1, hours=12 - telegram.installation.clock().hour) == []

        assert await later(telegram, days=2) == ["Odd thought: do you like maps?"]

    asked = next(each for each in reversed(model.asked) if each.purpose == "reply")
    assert "has not written" in asked.last
    assert "likes maps" in asked.last
    assert "no memory of" not in asked.last


async def test_a_check_in_that_fails_holds_up_nobody_elses(telegram, model):
    def promise(db):
        for mind in read_minds(db):
            line = inner_gate(mind).messages(db)[0]
            due = PROMISE | {"when": When(line.said_at.date())}
            told = {"sources": [line], "provenance": Provenance.WITNESSED, "confidence": 1, "significance": 1}
            remember(db, mind, NewMemory(text="Wren promised a riddle.", **told, **due))

    async with telegram.running():
        for name in ("Ana", "Sam"):
            await telegram.say(name, f"night, says {name}")
            await telegram.command(name, "checkins", switch="on")
        await telegram.installation.store.write(promise)
        model.reply = lambda asked: (401, {"error": {}}) if "Ana" in asked.text else "What has keys?"

        assert await later(telegram, days=2, hours=12 - telegram.installation.clock().hour) == [
            "What has keys?"
        ]

    assert '"Wren promised a riddle." Unless you have already, keep it' in model.prompts()[-1]


async def test_the_anniversary_of_the_first_talk_is_known_as_that_day_opens(telegram, model):
    async with telegram.running():
        await telegram.say("Sam", "hi, im sam")
        now = telegram.installation.clock()
        await later(telegram, seconds=(now.replace(year=now.year + 4) - now).total_seconds())
        await telegram.say("Sam", "hi again")
        await telegram.say("Sam", "anyway")

    assert ["4 years today" in each for each in model.prompts()] == [False, True, False]


def calling(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}


@pytest.mark.parametrize("edited", [False, True])
async def test_a_reminders_words_go_with_the_line_that_lent_them_even_once_sent(telegram, model, edited):
    today = datetime.now(UTC).date()
    saturday = today + timedelta(days=12 - today.weekday())

    def reply(asked):
        if asked.body["messages"][-1]["role"] == "tool" or "minn meg" not in asked.last:
            return "Greit."
        return calling("set_reminder", when=f"{saturday}T09:00", about="metformin", every="weekday")

    def take_back(db):
        (mind,) = read_minds(db)
        line = next(each for each in inner_gate(mind).messages(db) if "legen" in each.text)
        revise_message(db, line.id, "legen ga meg noe", NOW) if edited else World(db).erase(line)

    model.reply = reply
    async with telegram.running():
        await telegram.say("Sam", "legen ga meg metformin")
        await telegram.say("Sam", "minn meg på det hver ukedag")
        listed = await telegram.command("Sam", "reminders")
        assert all(each in listed for each in ("Monday", "every weekday", "metformin"))
        for _ in range(2):
            assert "metformin" in (await later(telegram, days=16))[0]

        await telegram.installation.store.write(take_back)

        assert "metformin" not in " ".join(telegram.log())
        assert "every weekday: minn meg" in await telegram.command("Sam", "reminders")


async def test_a_character_lists_and_cancels_reminders_and_is_told_which_request_is_set(telegram, model):
    def reply(asked):
        last = asked.body["messages"][-1]
        if last["role"] == "tool":
            return calling("cancel_reminder", number=2) if "bank" in last["content"] else "Gone."
        return calling("list_reminders") if "stop" in asked.last else "Right."

    model.reply = reply
    async with telegram.running():
        await telegram.say("Sam", "remind me in 2 hours to stretch?")
        await telegram.say("Sam", "remind me in 3 days to call the bank")
        answers = await telegram.say("Sam", "stop going on about the bank")
        listed = await telegram.command("Sam", "reminders")

    assert any(each.startswith("Cancelled the reminder for") for each in answers)
    assert ("stretch" in listed, "bank" in listed) == (True, False)
    assert '): "stretch"' in model.prompts()[0]
    assert "no memory of" not in model.prompts()[0]


async def test_a_daily_reminder_keeps_its_hour_in_a_new_time_zone_and_is_no_tic(telegram, model):
    async with telegram.running():
        await telegram.say("Sam", "remind me every day at 9 to stretch")
        assert "keep their hour" in await telegram.command("Sam", "timezone", where="Asia/Tokyo")
        for _ in range(3):
            await later(telegram, days=2)
        await telegram.say("Sam", "hey")

        assert "09:00 (Asia/Tokyo)" in await telegram.command("Sam", "reminders")

    assert "rest them" not in model.prompts()[-1]


async def test_a_birthday_is_worth_a_check_in_once(telegram, model):
    async with telegram.running():
        await telegram.say("Sam", "night")
        await telegram.command("Sam", "checkins", switch="on")
        day = telegram.installation.clock().date() + timedelta(days=2)
        born = When(day.replace(year=1992))
        await telegram.installation.store.write(keep, "It is Sam's birthday.", form=Form.YEARLY, when=born)
        model.reply = lambda asked: "Happy birthday, Sam!"

        assert await later(telegram, days=1, hours=12 - telegram.installation.clock().hour) == []
        assert await later(telegram, days=1) == ["Happy birthday, Sam!"]
        assert await later(telegram, hours=4) == []

    assert "Today is the day of this" in model.prompts()[-1]


async def test_on_discord_a_reaction_is_one_too(discord, model):
    model.reply = lambda asked: "👍"
    async with discord.running():
        assert await discord.say("Sam", "night") == []

        assert [str(each.emoji) for each in discord.users["Sam"].dm_channel.history()[-1].reactions] == ["👍"]


async def test_a_casual_character_sends_short_messages_or_only_reacts(telegram, model):
    async with telegram.running():
        model.reply = lambda asked: "wait\n\nyou got it??\n\ntell me everything"
        assert await telegram.say("Sam", "they called back") == ["wait", "you got it??", "tell me everything"]
        model.reply = lambda asked: "❤️"
        assert await telegram.say("Sam", "night") == []

        assert telegram.api.reactions == [(telegram.last["message_id"], "❤")]
        assert telegram.log()[-1] == "Wren: ❤️"


@pytest.mark.parametrize(
    "text", ["a\n\nb\n\nc\n\nd", "Take:\n\n- eggs\n- flour", "```\na\n\nb\n```", "so\n\n" + "long " * 60]
)
def test_what_is_long_or_laid_out_stays_one_message(text):
    assert bursts_of(text) == [text]


async def test_a_repeating_reminder_fires_once_after_an_outage_and_goes_on(telegram):
    async with telegram.running():
        assert "and then every day" in (await telegram.say("Sam", "remind me every day at 9 to stretch"))[0]
        await later(telegram, days=5)
        await later(telegram, days=1)

        assert (
            sum("“stretch”" in each and "/reminders cancels it" in each for each in telegram.received("Sam"))
            == 2
        )
        assert "and then every day" in await telegram.command("Sam", "reminders")


async def test_a_birthday_that_was_dreamt_and_told_again_is_remembered_on_the_day(telegram, model):
    said = {"line": 1, "quote": "my birthday is 3 may", "fact": "Sam's birthday is on 3 May.", "about": "Sam"}
    when = {"when": {"said": "3 may", "english": "3 May", "ahead": True}}
    async with telegram.running():
        for marks in ({"yearly": True}, {"core": True}):
            model.dream = lambda asked, marks=marks: json.dumps(
                {"episodes": [], "facts": [said | when | marks]}
            )
            await telegram.say("Sam", "btw my birthday is 3 may")
            await telegram.dream()
        now = telegram.installation.clock()
        await later(telegram, seconds=(NOW.replace(year=now.year + 2) - now).total_seconds())
        await telegram.say("Sam", "morning")

    assert "Today is the day of this, so say so: \"Sam's birthday" in model.prompts()[-1]
