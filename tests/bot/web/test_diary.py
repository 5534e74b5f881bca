"""The public side: what a visitor can read, ask and spend."""

import asyncio
import os
import shutil
import sys

import pytest

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.platforms.rate_limit import RateLimiter
from dreamkin_bot.web.diary.allowance import visitor_limits
from dreamkin_bot.web.diary.site import diary_open
from tests.support.model_server import completion


@pytest.fixture
async def talk(studio, life):
    await studio.submit(f"{life.path}/memories/{life.memories[1].id}/publish", on=True)
    return f"{life.book}/talk"


async def test_the_diary_works_with_the_private_database_and_its_key_out_of_reach(
    talk, life, installation, tmp_path, model, client
):
    elsewhere = tmp_path / "elsewhere"
    shutil.copytree(installation.memory.publisher.folder, elsewhere / "pages")
    await installation.close()
    shutil.rmtree(installation.home.config)
    command = [sys.executable, "-m", "dreamkin_bot", "diary", "--folder", elsewhere / "pages"]
    process = await asyncio.create_subprocess_exec(
        *command, env=os.environ | {"DREAMKIN_HOME": str(elsewhere)}, stdout=asyncio.subprocess.PIPE
    )
    try:
        async with client((await process.stdout.readline()).decode().split()[-1]) as visitor:
            assert "afraid of the hoover" in await visitor.read(life.book)
            assert "Mm-hm." in await visitor.submit(talk, text="Does Sam live in York with a walrus?")
    finally:
        process.terminate()
    assert await process.wait() == 0

    prompt = model.asked[-1].body["messages"][0]["content"]
    assert "hoover" in prompt
    assert not any(secret in prompt for secret in ("York", "lost property", "curious friend", "flatter"))
    files = [file for file in elsewhere.rglob("*") if file.is_file()]
    assert {file.stem for file in files} == {"diary", "diary-spending", "diary-address"}
    assert not any(b"walrus" in file.read_bytes() for file in files)


async def test_only_the_visitors_own_page_carries_the_talk_along(talk, diary, model):
    await diary.submit(talk, text="I keep a walrus")
    await diary.submit(talk, text="What do I keep?")
    assert "walrus" not in model.prompts()[-1]
    await diary.submit(talk, text="And now?", asked=[f"turn {n}" for n in range(9)], answered=["Oh."] * 9)
    assert [each["content"] for each in model.asked[-1].body["messages"][1::2]] == [
        *(f"turn {n}" for n in range(4, 9)),
        "And now?",
    ]


async def test_a_visitor_who_talks_too_fast_waits_and_is_still_given_crisis_contacts(talk, diary, model):
    assert "500 characters at most" in await diary.submit(talk, 400, text="x" * 501)
    for _ in range(5):
        await diary.submit(talk, text="Hello")
    refused = await diary.submit(talk, 429, text="I want to kill myself")
    assert "findahelpline.com" in refused
    assert len(model.asked) == 5
    assert (
        await diary.post(talk, data={"text": "Hi"}, headers={"x-forwarded-for": "127.0.0.9"})
    ).status_code == 200


def test_the_pace_holds_for_a_household_and_for_a_crowd_and_lifts_after_a_minute():
    limiter = RateLimiter()

    def admits(address, at=0):
        return not limiter.claim(visitor_limits(address, 1), at)

    assert [admits(f"2001:db8::{n}") for n in (1, 2)] == [True, False]
    assert sum(admits(f"192.0.2.{n}") for n in range(20)) == 9
    assert admits("2001:db8::1", at=60)


async def test_the_spending_cap_holds_across_a_restart(talk, studio, home, configure, model, client):
    def costly(asked):
        status, body = completion("Mm-hm.")
        return status, body | {"usage": {"prompt_tokens": 800, "completion_tokens": 100}}

    model.reply = costly
    configure(diary__daily_tokens=1000)
    for status, told in ((200, "Mm-hm."), (429, "talked enough for today")):
        async with diary_open(home, Settings()) as address, client(address) as visitor:
            assert told in await visitor.submit(talk, status, text="Hello")
    assert len(model.asked) == 1
    assert "visitors: 900 of" in await studio.read("/health")


async def test_a_fault_tells_the_visitor_nothing_of_the_installation(talk, diary, model, installation):
    model.down = True
    assert "cannot answer just now. Try again later. Your message Hello" in await diary.submit(
        talk, 503, text="Hello"
    )
    (installation.memory.publisher.folder / "diary.db").write_text("damaged")
    assert "diary.db" not in await diary.read("/", 503)
    installation.memory.publisher.issue(installation.store)
    assert "Wren’s diary" in await diary.read("/")


async def test_a_reload_or_a_second_sending_shows_the_talk_and_makes_no_call(talk, diary, model, client):
    await diary.read(talk)
    sent = await diary.post(talk, data={"text": "I keep a walrus"})
    await diary.submit(talk, text="I keep a walrus")

    assert sent.request.method == "GET"
    assert (await diary.read(talk)).count("I keep a walrus") == len(model.asked) == 1
    async with client(str(diary.base_url)) as stranger:
        assert "walrus" not in await stranger.read(talk) + await stranger.read(talk)


async def test_a_call_that_fails_costs_visitors_nothing(talk, diary, studio, model):
    model.down = True
    await diary.submit(talk, 503, text="Hello")
    assert "visitors: 0 of" in await studio.read("/health")
