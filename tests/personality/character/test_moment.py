from datetime import timedelta

from dreamkin_personality.character import tics
from dreamkin_personality.character.dials import Dials, in_words
from dreamkin_personality.character.mood import Feeling, feel, stirred_by


def test_a_feeling_is_stirred_and_eases_back_to_the_baseline(world):
    dm = world.dm("Sam")
    said = {"My gran died last night": "sad", "haha, she hated lilies": "amused"}
    lines = [(world.say("Sam", dm, text), stirred_by(meaning)) for text, meaning in said.items()]

    assert str(feel("cheerful", lines[:1], world.now)) == "very sad"
    assert str(feel("cheerful", lines, world.now)) == "sad"
    assert feel("cheerful", lines, world.now + timedelta(hours=2)) == Feeling("cheerful")
    assert feel("calm", [(world.say("Sam", dm, "I'm not worried"), None)], world.now) == Feeling("calm")


def test_dials_reach_the_prompt_as_words():
    assert in_words(Dials(warmth=90, formality=38, candour=53)) == "very warm, a little casual"


def test_dials_and_mood_set_temperature_and_length_with_no_further_call(dreamkin, model):
    dreamkin("chat --user Sam", "Hello", "My grandmother died last night")
    dreamkin("chat --user Ana --character Otto", "Hello")

    wren, sad_wren, otto = (
        asked.body for asked in model.asked if asked.purpose != "Judgement"
    )  # the screen's
    assert "You feel very sad" in sad_wren["messages"][-1]["content"]
    for other in (sad_wren, otto):
        assert other["temperature"] < wren["temperature"]
        assert other["max_tokens"] < wren["max_tokens"]


def test_a_promise_stays_in_mind_after_it_scrolls_out_and_lapses_with_the_scene(dreamkin, model, configure):
    configure(reply__window=4)
    model.reply = lambda asked: "I'll ask about it on Friday." if "exam" in asked.last[-9:] else "Mm."

    dreamkin("chat --user Sam", "an exam", "one", "two", "three", "four")
    assert 'You promised: "I\'ll ask about it on Friday."' in model.prompts()[-1]

    dreamkin("dream")
    dreamkin("chat --user Sam", "five")
    assert "You promised" not in model.prompts()[-1]


def test_a_phrase_that_is_overused_is_rested_but_a_shared_topic_is_not():
    own = [f"Goodness me, the old water mill is {how}." for how in ("shut", "damp", "far")]

    assert tics.overused(own, ["Tell me of the old water mill is it shut"]) == ["goodness me"]
    assert tics.overused(own[:2], []) == []
    assert tics.overused(["Mm-hm."] * 5, []) == []


def test_a_phrase_comes_out_of_a_line_cleanly():
    assert tics.without("Nya~ It is Kenya, nya. Tea nya?", ["nya"]) == "It is Kenya. Tea?"


def test_old_history_does_not_bring_back_a_tic_that_the_author_removed(dreamkin, model, home, configure):
    configure(reply__window=8)
    file = home.characters / "ivy.toml"
    file.parent.mkdir(parents=True)
    file.write_text('name = "Ivy"\nvoice = "Slowly. You end every sentence with forsooth."')
    replies = iter(["Marrows need manure", "Rain is due", "Beans climb", "Slugs lurk", "Frost bites", "Dig"])
    model.reply = lambda asked: f"{next(replies)}, forsooth."
    dreamkin("chat --user Sam --character Ivy", *"abcdef")
    assert 'rest them: "forsooth"' in model.prompts()[3]

    file.write_text('name = "Ivy"\nvoice = "Slowly."')
    model.reply = lambda asked: "Quite."
    dreamkin("chat --user Sam --character Ivy", "Go on", "Remember what you said marrows need?")

    assert "Dig." in model.prompts()[-2]
    assert not any("forsooth" in prompt for prompt in model.prompts()[-2:])


def test_a_usual_mood_is_no_order_and_a_feeling_is_told_once(dreamkin, model):
    dreamkin("chat --user Sam", "I have an interview at the Animal Hospital", "I had an awful day", "Yes")

    usual, _, stirred = model.prompts()
    assert "let what is said set your tone" in usual
    assert "You feel" not in usual
    assert stirred.count("concerned") == 1
