import json
from datetime import UTC, date, datetime, timedelta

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
    remember,
)
from dreamkin_memory.language.dates import When
from dreamkin_memory.log.minds import read_minds
from tests.bot.safety.test_consent_and_care import later, plan
from tests.support.world import World

NOW = datetime(2027, 5, 3, 12, tzinfo=UTC)
OPEN = {"kind": MemoryKind.GOAL, "outcome": Outcome.OPEN, "told_by": "Sam"}
PROMISE = OPEN | {"exact": True, "about": "Wren", "told_by": None}
WONDERING = {"kind": MemoryKind.INSIGHT, "form": Form.WONDERING}


def keep(db, text, kind=MemoryKind.FACT, **more):
    (mind,) = read_minds(db)
    line = inner_gate(mind).messages(db)[0]
    remember(db, mind, NewMemory(kind, text, [line], Provenance.TOLD, 1, 0.5, **more))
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
        ({"form": Form.YEARLY, "when": When(date(1990, 5, 3))}, 0, None),
        ({"form": Form.YEARLY, "when": When(date(2026, 4, 30))}, 5, Occasion.YEARLY_MISSED),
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


async def test_after_eight_weeks_one_thing_is_picked_up_and_no_more(telegram, model):
    async with telegram.running():
        await telegram.say("Sam", "exam on thursday, wish me luck")
        await telegram.installation.store.write(plan, "Sam has an exam.", days=3)
        await telegram.installation.store.write(keep, "I wonder if Sam likes maps.", **WONDERING)
        await later(telegram, weeks=8)
        await telegram.say("Sam", "hey stranger")
        await telegram.say("Sam", "anyway")

    *_, back, following = model.prompts()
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

        assert sum("“stretch”" in each for each in telegram.received("Sam")) == 2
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
