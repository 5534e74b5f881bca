"""`/forget` with a topic, and lessons that meet earlier ones. `/1` presses the last answer's first button."""

import json
import re

import pytest

import dreamkin as library
from tests.support.stored import everything_stored
from tests.support.waiting import until
from tests.support.world import World

DM = "chat --user Sam"
TALK = (
    "broke up with tom",
    "he cheated w someone from his gym",
    "im allergic to penicillin btw",
    "tomorrow is bin day",
)


@pytest.fixture
def stored(store):
    def read():
        with store.reading() as db:
            return everything_stored(db)

    return read


def choosing(*phrases):
    """A model that takes the lines with some phrases to be on the topic."""

    def answer(asked):
        lines = re.findall(r"^(\d+)\. (.*)$", asked.last, re.MULTILINE)
        return json.dumps({"items": [int(n) for n, text in lines if any(each in text for each in phrases)]})

    return answer


def test_a_topic_goes_whole_with_the_lines_that_only_say_he(dreamkin, model, stored):
    model.OnTopic = choosing("with tom", "he cheated")

    preview = dreamkin(DM, *TALK, "/forget tom", "/1").out.partition("To be erased")[2]

    assert [line in preview for line in TALK] == [True, True, False, False]
    assert [line in stored() for line in TALK] == [False, False, True, True]


def test_with_no_model_the_lines_around_are_offered_and_any_can_be_spared(dreamkin, model, stored):
    model.OnTopic = lambda asked: (400, {"error": {"message": "no"}})

    out = dreamkin(DM, *TALK, "/forget tom", "/4", "/3 3, 6", "/1").out

    assert "Add 2 lines said around it" in out
    assert "2 items are spared" in out
    assert [line in stored() for line in TALK] == [False, False, True, True]


def test_the_later_of_two_opposed_lessons_replaces_the_earlier(dreamkin, model):
    def compare(asked):
        return json.dumps({"lessons": [{"number": 1, "bearing": bearings.pop(0)}]})

    model.LessonComparison, bearings = compare, ["opposes", "repeats", "adds"]
    lessons = ("Keep your answers short", "write me loads", "más largo por favor", "use metric")

    out = dreamkin(DM, "hi", *(f"/feedback {each}" for each in lessons)).out

    assert "That replaces “Keep your answers short”" in out
    assert "That repeats an earlier lesson" in out
    assert "That adds to 1 earlier lesson" in out
    assert [each in dreamkin(DM, "/rules").out for each in lessons] == [False, True, False, True]


def test_a_lesson_that_may_begin_with_a_verdict_is_asked_about(dreamkin):
    assert "will recall “keep it short”" in dreamkin(DM, "hi", "/feedback keep it short", "/1").out
    assert "as a good one" in dreamkin(DM, "/feedback keep more jokes like that", "/2").out


def test_a_person_overrules_how_a_lesson_was_judged(dreamkin, model):
    model.LessonComparison = lambda asked: json.dumps({"lessons": [{"number": 1, "bearing": "opposes"}]})

    dreamkin(DM, "hi", "/feedback no puns", "/feedback no riddles", "/1")

    rules = dreamkin(DM, "/rules").out
    assert "no puns" in rules
    assert "no riddles" in rules


def test_what_was_never_true_is_no_part_of_the_past(dreamkin, model, store):
    with store.writing() as db:
        world = World(db)
        dm = world.dm("Sam")
        world.remember("Wren", dm, "Sam is allergic to peanuts.", world.say("Sam", dm, "shes allergic"))

    out = dreamkin(DM, "/memory", "/1", "/3 Sam's sister is allergic to peanuts.", "can i eat peanuts").out

    assert "marked as never true" in out
    assert "Sam's sister is allergic" in model.prompts()[-1]
    assert "Sam is allergic" not in model.prompts()[-1]


def test_a_correction_typed_on_the_next_line_marks_the_line_that_misled(dreamkin, model, store):
    with store.writing() as db:
        world = World(db)
        dm = world.dm("Sam")
        said = world.say("Sam", dm, "im vegan btw")
        world.reply(dm, "Noted, vegan it is.", to=said)
        world.remember("Wren", dm, "Sam is vegan.", said)

    out = dreamkin(DM, "/memory", "/1", "/3", "Sam eats meat.", "/new", "did i say im vegan?").out

    assert "marked as never true" in out
    assert re.search(r"Do not rely on .(im vegan btw|Noted, vegan)", model.prompts()[-1])


async def test_a_program_spares_part_of_a_preview_and_a_blanked_reply_is_embedded_again(model):
    replies = iter(["That sounds hard.", "With lupus, go gently."])
    model.reply = lambda asked: next(replies)
    async with library.open() as app:
        chat = app.chat(user="Sam")
        await chat.say("i have lupus")
        await chat.say("off to the gym")
        await chat.recall("gently")

        preview = await chat.forget("lupus", preview=True)
        assert [each.fate for each in preview.items] == ["chosen", "erased", "blanked"]
        await chat.forget(preview, spare=preview.items[1:2])

        left = [each.text async for each in chat.history()]
        assert left == ["That sounds hard.", "off to the gym", "With […], go gently."]
        assert left[-1] in [each.text for each in await chat.recall("gently")]
        assert any(left[-1] in text for text in model.embedded)


async def test_a_person_is_told_when_an_edit_takes_a_pinned_memory(telegram):
    async with telegram.running():
        await telegram.say("Sam", "My dog is called Biscuit")
        await telegram.command("Sam", "feedback", verdict="keep")

        telegram.post_edit(telegram.last, "never mind")

        await until(lambda: "1 pinned memory rested on" in str(telegram.received("Sam")))
