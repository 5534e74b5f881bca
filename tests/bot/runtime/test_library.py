"""`import dreamkin`, and the page that explains it."""

import asyncio
import re
import textwrap
from pathlib import Path

import pytest

import dreamkin as library

PAGE = Path(__file__).parents[3] / "docs" / "library.md"


def test_the_examples_in_the_manual_run(model, capsys):
    first, *rest = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    opening, run = first.split("\n\nasyncio.run")

    exec(f"{opening}{textwrap.indent(''.join(rest), ' ' * 8)}\nasyncio.run{run}", {})

    assert "Otto: Mm-hm." in capsys.readouterr().out


def test_the_library_and_the_command_line_share_one_conversation(dreamkin, model):
    dreamkin("chat --user Sam", "my dog is called Biscuit")

    async def ask():
        async with library.open() as app:
            return await app.chat(user="Sam").say("whats he called")

    assert asyncio.run(ask()).text == "Mm-hm."
    assert "Biscuit" in model.prompts()[-1]
    assert "whats he called" in dreamkin("log --user Sam").out


async def test_a_message_that_the_model_failed_is_answered_later(model):
    async with library.open() as app:
        chat = app.chat(user="Sam")
        model.down = True
        with pytest.raises(library.DreamkinError):
            await chat.say("you there")
        model.down = False

        assert (await chat.answer()).text == "Mm-hm."
        assert [each.text async for each in chat.history()] == ["you there", "Mm-hm."]


async def test_one_persons_words_are_not_recalled_for_another_or_in_a_group(model):
    async with library.open() as app:
        await app.chat(user="Sam").say("my dog is called Biscuit")
        await app.dream()
        for other in (app.chat(user="Ana"), app.chat(user="Sam", group="cafe")):
            await other.say("tell me about a dog")

            assert "Biscuit" not in model.prompts()[-1]
            assert not any("Biscuit" in each.text for each in await other.recall("dog"))


async def test_a_preview_erases_nothing_and_counts_what_the_erasure_then_takes(model):
    async with library.open() as app:
        chat = app.chat(user="Sam")
        await chat.say("my dog is called Biscuit")

        preview = await chat.forget("biscuit", preview=True)
        assert await chat.recall("biscuit")
        assert await chat.forget("biscuit") == preview
        assert (preview.messages, await chat.recall("biscuit")) == (2, [])


async def test_wrong_use_is_explained(model):
    async with library.open() as app:
        chat = app.chat(user="Sam")
        for cause, act in {
            "cannot be empty": lambda: chat.say("  "),
            "starts with a slash": lambda: chat.command("memory"),
            "no such button": lambda: chat.click(0),
            "Wrne": lambda: app.chat(user="Sam", character="Wrne").say("hi"),
        }.items():
            with pytest.raises(library.DreamkinError, match=cause):
                await act()
