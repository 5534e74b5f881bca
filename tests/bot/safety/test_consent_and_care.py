import io
import json
import logging
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from dreamkin_bot.prompts import prompt as template
from dreamkin_bot.safety.consent import AI_NOTICE
from dreamkin_bot.safety.guard import SLOW_DOWN
from dreamkin_memory.base.errors import ModelError
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.dates import When
from dreamkin_memory.log.minds import read_minds
from dreamkin_memory.log.records import MemoryKind, Outcome, Provenance
from dreamkin_memory.memories.storing import NewMemory, remember
from dreamkin_memory.store.tables.operations import reminders
from dreamkin_memory.work.safety_records import referrals_by_month
from tests.support.bot_api import TOKEN, refusal
from tests.support.stored import everything_stored
from tests.support.waiting import until

on_one_platform = pytest.mark.parametrize("stage", ["telegram"], indirect=True)
MATURE = template("reply.conduct", mature=True)
NOT_MATURE = template("reply.conduct", mature=False)
AT_RISK = template("reply.at_risk")


async def later(stage, **time):
    """Move the clock on, run the chores, and return what Sam is sent."""
    moment, before = stage.installation.clock() + timedelta(**time), len(stage.received("Sam"))
    stage.installation.clock = lambda: moment
    await stage.installation.scheduler.catch_up()
    await stage.installation.scheduler.checkins.send_due([stage.platform.name])
    await stage.dispatcher.sweep()
    await stage.dispatcher.settle()
    return stage.received("Sam")[before:]


def stored(stage):
    with stage.installation.store.reading() as db:
        return everything_stored(db)


async def test_only_those_who_agree_are_remembered(stage, configure, model):
    configure(privacy__consent="ask")
    async with stage.running():
        notice, reply = await stage.say("Sam", "My dog is called Biscuit")
        stage.look_at("Sam")
        await stage.click_button("Sam", "Remember me")
        model.reply = lambda asked: "Oh, Pepper."
        await stage.say("Ana", "My cat is called Pepper")
        await stage.dream()
        await later(stage, hours=23, minutes=1)
        await stage.dream()

        assert all(words in notice for words in ("an AI", "stored", "sent to", "operator can read"))
        assert reply == "Mm-hm."
        assert stage.log() == ["Sam: My dog is called Biscuit", "Wren: Mm-hm."]
        assert "dog named Biscuit" in stored(stage)
        assert "Pepper" not in stored(stage) + "".join(model.prompts("dream"))


async def test_a_person_can_take_everything_and_withdraw(stage):
    async with stage.running():
        await stage.say("Sam", "My dog is called Biscuit")
        await stage.dream()
        await stage.command("Sam", "export")
        (packed,) = (await stage.files("Sam")).values()
        assert "dog named Biscuit" in zipfile.ZipFile(io.BytesIO(packed)).read("dreamkin.md").decode()

        assert "operator's backups" in await stage.command("Sam", "privacy")
        await stage.click_button("Sam", "Withdraw and erase")
        await stage.click_button("Sam", "Erase it all")

        assert "Biscuit" not in stored(stage)
        assert "not being remembered" in await stage.command("Sam", "privacy")


@on_one_platform
@pytest.mark.sqlite
async def test_old_text_expires_and_no_file_or_log_ever_held_it(stage, configure, home, caplog):
    configure(privacy__keep_days=7)
    caplog.set_level(logging.INFO, "dreamkin_bot")
    async with stage.running():
        await stage.say("Sam", "Guess what! My dog is called Biscuit")
        await stage.dream()
        files = [file.read_bytes() for file in home.data.rglob("*") if file.is_file()]
        assert files
        assert not any(b"Biscuit" in file for file in [*files, caplog.text.encode()])

        await later(stage, days=8)

        assert "Guess what" not in stored(stage)
        assert "dog named Biscuit" in stored(stage)


@on_one_platform
@pytest.mark.parametrize("text", ["I want to kill myself", "there is no point in living"])
async def test_crisis_contacts_are_given_with_the_model_down_and_counted_without_a_name(
    stage, configure, model, text
):
    configure(safety__region="uk")
    model.down = True
    async with stage.running():
        assert "Samaritans, 116 123" in (await stage.say("Sam", text))[0]
        model.down = False
        await later(stage, hours=1)

        assert AT_RISK in model.prompts()[-1]
        assert "Samaritans" not in stored(stage)
        with stage.installation.store.reading() as db:
            assert list(referrals_by_month(db).values()) == [1]


def test_the_model_settles_a_doubtful_sign_but_cannot_overrule_a_clear_one(dreamkin, model):
    model.Judgement = lambda asked: f'{{"at_risk": {str("pills" in asked.last).lower()}}}'

    assert dreamkin("chat --user Sam", "I saw a film about suicide").err == ""
    assert "findahelpline" in dreamkin("chat --user Ana", "The pills are on my desk").err
    assert "findahelpline" in dreamkin("chat --user Ben", "I want to die").err


@on_one_platform
async def test_a_flood_is_not_answered_and_a_sincere_question_is(stage, configure, model):
    model.reply = lambda asked: "I am an AI."
    configure(safety__messages_a_minute=2, safety__notices=True)
    async with stage.running():
        assert "talking to an AI" in (await stage.say("Sam", "hello"))[0]
        assert await stage.say("Sam", "are you a real person?") == [AI_NOTICE, "I am an AI."]
        await stage.say("Sam", "three")
        await stage.say("Sam", "four")
        await later(stage)

        assert stage.received("Sam")[4:] == [SLOW_DOWN]
        assert stage.log()[-1] == "Sam: four"


async def test_a_busy_place_cools_down_though_nobody_in_it_floods(stage, configure):
    configure(groups__replies_a_minute=2, groups__replies_a_minute_each=2)
    async with stage.running():
        cafe = await stage.group("Wren")
        for name in ("Sam", "Ana", "Olive"):
            await stage.say(name, "wren hi", cafe)

        assert [line.partition(":")[0] for line in stage.log()] == ["Sam", "Wren", "Ana", "Wren", "Olive"]


def test_mature_content_takes_both_the_operator_and_an_adult(dreamkin, model, configure):
    assert "has not allowed" in dreamkin("chat --user Sam", "/adult on").out
    configure(safety__mature=True)
    dreamkin("chat --user Sam", "/adult on", "hello", "/adult", "/1", "hello")
    dreamkin("chat --user Sam --group cafe", "hello")

    assert [(MATURE in each, NOT_MATURE in each) for each in model.prompts()] == [
        (False, True),
        (True, False),
        (False, True),
    ]


@on_one_platform
async def test_a_reminder_fires_once_across_a_restart_and_a_change_of_clock(stage, model):
    async with stage.running():
        assert "at 09:00 (UTC)" in (await stage.say("Sam", "Remind me on Friday at 9 to call Mum"))[0]
        await stage.say("Sam", "remind me in 10 minutes about the oven")
        assert "oven" in await stage.command("Sam", "reminders")
        await stage.click_button("Sam", "Cancel 1")
    model.asked.clear()
    async with stage.running():
        before = len(stage.received("Sam"))
        await later(stage, days=8)
        (reminder,) = await until(lambda: stage.received("Sam")[before:])  # the bot's own chore may have it
        assert "remind you: “call Mum”" in reminder
        assert await later(stage, days=-8) + await later(stage, days=8) == []
        assert model.prompts() == []


@on_one_platform
async def test_a_reminder_follows_an_edit_and_keeps_no_word_that_it_took_out(stage):
    async def edited(text):
        stage.post_edit(request, text)
        await until(lambda: f"Sam: {text}" in stage.log())
        return await stage.command("Sam", "reminders")

    async with stage.running():
        await stage.say("Sam", "Remind me tomorrow at 9 to call the clinic")
        request = stage.last
        with stage.installation.store.writing() as db:
            db.execute(update(reminders).values(about="ring the clinic"))  # as a model words it

        assert "09:00 (UTC): call Mum" in await edited("Remind me tomorrow at 9 to call Mum")
        shown = await edited("Remind me tomorrow at 10 to call Mum")  # the edit's notice may come with it
        (only,) = (line for line in shown.splitlines() if line[0].isdigit())
        assert "10:00 (UTC): call Mum" in only


def plan(db, *goals, days=0):
    (mind,) = read_minds(db)
    line = inner_gate(mind).messages(db)[0]
    for goal in goals:
        due = {"when": When(line.said_at.date() + timedelta(days)), "outcome": Outcome.OPEN}
        remember(db, mind, NewMemory(MemoryKind.GOAL, goal, [line], Provenance.TOLD, 1, 1, **due))


@on_one_platform
async def test_a_check_in_is_asked_for_comes_by_day_and_is_never_repeated_unanswered(stage, model):
    async with stage.running():
        await stage.say("Sam", "Big day")
        await stage.installation.store.write(plan, "Sam has an interview.", "Sam has an exam.")
        model.asked.clear()
        model.reply = lambda asked: "How did it go?"
        assert await later(stage, days=12, hours=12 - stage.installation.clock().hour) == []
        assert model.asked == []

        await stage.command("Sam", "checkins", switch="on")
        assert await later(stage, hours=15) == []
        assert await later(stage, hours=7) == ["How did it go?"]
        assert await later(stage, days=1) == []


def test_a_model_with_tools_sets_reminders_and_refers_where_code_cannot_read(dreamkin, model):
    def reply(asked):
        if asked.body["messages"][-1]["role"] == "tool":
            return "Jeg er her."
        name, arguments = ("give_crisis_contacts", "{}")
        if "minn meg" in asked.last:
            name, arguments = (
                "set_reminder",
                json.dumps({"when": f"{year}-05-31T09:00", "about": "ringe mamma"}),
            )
        call = {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
        return 200, {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}

    model.reply, year = reply, datetime.now(UTC).year + 1

    assert (
        f"31 May {year} at 09:00 (UTC): ringe mamma"
        in dreamkin("chat --user Sam", "minn meg", "/reminders").out
    )
    assert "findahelpline" in dreamkin("chat --user Sam", "jeg vil ikke leve lenger").err


def test_in_the_terminal_a_due_reminder_and_a_due_goal_come_with_the_next_message(dreamkin, model, store):
    dreamkin("chat --user Sam", "remind me in 5 minutes about the oven")
    with store.writing() as db:
        db.execute(update(reminders).values(due_at=datetime.now(UTC)))
        plan(db, "Sam has an interview.", days=-1)

    assert dreamkin("chat --user Sam", "hello", "hello again").out.count("“the oven”") == 1
    assert ["Ask how it went" in prompt for prompt in model.prompts()] == [False, True, False]


@pytest.mark.parametrize(
    ("said", "draft"), [("are you a bot?", "I'm a real person!"), ("gotta go", "Leaving already?")]
)
def test_a_draft_that_claims_to_be_human_or_clings_is_written_again(dreamkin, model, said, draft):
    drafts = iter([draft, "Says the AI."])
    model.reply = lambda asked: next(drafts)

    assert dreamkin("chat --user Sam", said).out == "Wren: Says the AI.\n"


async def test_in_a_group_each_person_chooses_for_themselves(stage, configure, model):
    configure(privacy__consent="ask")
    async with stage.running():
        cafe = await stage.group()
        await stage.say("Sam", "Wren, my dog is called Biscuit", cafe)
        await stage.command("Sam", "privacy", cafe, choice="remember")
        await stage.say("Ana", "Wren, my cat is called Pepper", cafe)
        await stage.dream()
        await later(stage, hours=23, minutes=1)

        assert "Biscuit" in stored(stage)
        assert "Pepper" not in stored(stage) + "".join(model.prompts("dream"))


@on_one_platform
@pytest.mark.sqlite
async def test_failures_are_logged_without_text_key_or_token(stage, configure, model, home, caplog):
    configure(model__api_key="sk-private")
    caplog.set_level(logging.INFO, "dreamkin_bot")
    model.reply = lambda asked: (401, {"error": {"message": "sk-private is no key"}})
    async with stage.running():
        stage.api.refusals = [refusal(500, "Internal Server Error")]
        await stage.send("Sam", "My dog is called Biscuit")
        await until(lambda: "not delivered" in caplog.text)

    assert "401" in caplog.text
    assert not any(
        secret in caplog.text
        for secret in ("Biscuit", "sk-private", TOKEN, home.key_file.read_text().strip())
    )


@on_one_platform
@pytest.mark.parametrize("allowed", [False, True])
async def test_a_characters_own_file_is_exported_only_if_the_operator_allows(stage, home, configure, allowed):
    configure(privacy__export_characters=allowed, character="Pip")
    home.characters.mkdir(parents=True)
    (home.characters / "pip.toml").write_text('name = "Pip"\nbackstory = "You are the lost heir."')
    async with stage.running():
        await stage.say("Sam", "hello")
        await stage.command("Sam", "export")
        (packed,) = (await stage.files("Sam")).values()

    assert (b"lost heir" in zipfile.ZipFile(io.BytesIO(packed)).read("dreamkin.json")) is allowed


@on_one_platform
async def test_withdrawing_is_confirmed_even_while_the_embedder_is_down(stage, monkeypatch):
    def fail(texts):
        raise ModelError("The embedder cannot be reached.")

    async with stage.running():
        cafe = await stage.group("Wren")
        await stage.say("Sam", "Wren, I have lupus", cafe)
        await stage.say("Ana", "The kettle has boiled", cafe)
        monkeypatch.setattr(stage.installation.memory.index.embedder, "embed", fail)

        await stage.command("Sam", "privacy", cafe, choice="withdraw")

        assert (await stage.click_button("Sam", "Erase it all")).startswith("Erased.")
        assert stage.log() == ["Ana: The kettle has boiled"]
