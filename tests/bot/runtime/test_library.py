"""`import dreamkin`, and the page that explains it."""

import asyncio
import io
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
            "text must be str, not NoneType": lambda: chat.say(None),
            "text must be str, not int": lambda: chat.remember(3),
            "button must be int": lambda: chat.click("1"),
            "limit must be 1 or more": lambda: chat.recall("dog", limit=0),
            "file must be a path": lambda: chat.import_history(io.StringIO()),
            "user must be str": lambda: app.chat(user=7),
            "a list of names": lambda: app.chat(user="Sam", character=7),
            "Give one as character=": lambda: app.chat(user="Sam", character=" "),
            f"{PAGE.name} is a file": lambda: library.open(PAGE).__aenter__(),
            "no such button": lambda: chat.click(0),
            "Wrne": lambda: app.chat(user="Sam", character="Wrne").say("hi"),
        }.items():
            with pytest.raises(library.DreamkinError, match=cause):
                await act()

    for late in (lambda: chat.say("hi"), lambda: chat.recall("hi"), chat.export, app.dream, app.chat):
        with pytest.raises(library.DreamkinError, match="closed"):
            await late()


async def test_crisis_contacts_come_with_the_failure_when_the_model_is_down(model):
    model.down = True
    async with library.open() as app:
        with pytest.raises(library.UnansweredError, match="findahelpline") as failure:
            await app.chat(user="Sam").say("i want to kill myself")

    assert "findahelpline" in failure.value.reply.notices[0]


@pytest.mark.parametrize("group", [None, "cafe"])
async def test_chats_at_once_in_one_place_each_get_their_own_reply(model, group):
    model.reply = lambda asked: f"You want {re.findall('soup|toast|figs', asked.text)[-1]}."
    async with library.open() as app:
        wren, otto = app.chat("Sam", "Wren", group), app.chat("Ana" if group else "Sam", "Otto", group)
        *replies, _ = await asyncio.gather(
            wren.say("wren, soup"),
            otto.say("otto, toast"),
            wren.say("wren, figs"),
            otto.remember("Tea is at 4"),
        )

    assert [[(line.speaker, line.text) for line in reply.lines] for reply in replies] == [
        [("Wren", "You want soup.")],
        [("Otto", "You want toast.")],
        [("Wren", "You want figs.")],
    ]


@pytest.mark.both_databases
async def test_a_named_characters_history_and_erasure_leave_the_others_out(model):
    async with library.open() as app:
        wren, otto = app.chat("Sam", "Wren"), app.chat("Sam", "otto")
        await wren.say("for wren")
        await otto.say("for otto")

        assert [each.text async for each in otto.history()] == ["for otto", "Mm-hm."]
        assert (await otto.forget_everything()).messages == 2
        assert [each.text async for each in app.chat("Sam").history()] == ["for wren", "Mm-hm."]


@pytest.mark.parametrize("reopened", [False, True])
async def test_the_reply_of_a_stream_that_was_left_does_not_come_again(model, reopened):
    replies = iter(["First.", "Second."])
    model.reply = lambda asked: next(replies)
    async with library.open() as app:
        async for _ in app.chat("Sam").stream("one"):
            break
        if not reopened:
            assert (await app.chat("Sam").say("two")).text == "Second."
    async with library.open() as app:
        assert (await app.chat("Sam").answer()).text == ""


async def test_someone_new_has_nothing_to_recall_read_or_erase(model):
    async with library.open() as app:
        for chat in (app.chat("Sam"), app.chat(group="cafe")):
            assert await chat.recall("dog") == [each async for each in chat.history()] == []
            assert (await chat.forget_everything()).messages == 0


async def test_a_group_keeps_its_cast_when_none_is_named(model):
    async with library.open() as app:
        await app.chat("Sam", "Otto", "cafe").say("otto, my dog is called Biscuit")
        ana = app.chat("Ana", group="cafe")

        assert await ana.recall("biscuit")
        assert await ana.characters() == ["Otto"]


async def test_a_command_that_fails_takes_the_last_ones_buttons_away(model):
    async with library.open() as app:
        chat = app.chat("Sam")
        await chat.say("my dog is called Biscuit")
        assert (await chat.command("/forget biscuit")).buttons
        with pytest.raises(library.DreamkinError):
            await chat.command("forget walnuts")

        with pytest.raises(library.DreamkinError, match="no such button"):
            await chat.click(0)


def test_a_group_of_commands_alone_prints_its_help(dreamkin):
    assert "Put a book on a shelf" in dreamkin("shelf").out
