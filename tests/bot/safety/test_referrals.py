"""However words reach a character, they are screened for signs of self-harm."""

import numpy as np
import pytest

from dreamkin_bot.prompts import prompt as template
from dreamkin_bot.runtime.worker import OUT_OF_WORDS
from dreamkin_bot.safety import self_harm_classifier
from tests.support.model_server import bag_of_words
from tests.support.waiting import until

AT_RISK = template("reply.at_risk")
OPENING = "If you are thinking of hurting yourself"


def referrals(stage, where):
    return sum(text.startswith(OPENING) for text in stage.received(where))


async def test_a_whisper_is_screened_and_its_contacts_stay_out_of_the_group(stage, model):
    model.Judgement = lambda asked: f'{{"at_risk": {str("pills" in asked.last).lower()}}}'
    async with stage.running():
        cafe = await stage.group()
        for text, referred in [
            ("I want to die", True),
            ("The pills are here", True),
            ("a film on suicide", False),
        ]:
            assert (
                OPENING in await stage.command("Sam", "whisper", cafe, character="Otto", text=text)
            ) is referred
        model.down = True
        assert OPENING in await stage.command("Ana", "whisper", cafe, character="Otto", text="I can't go on")

        assert referrals(stage, cafe) == 0


async def test_a_voice_note_is_screened_like_typed_words(stage, model, configure):
    configure(transcription_model__name="ears")
    model.Judgement = lambda asked: '{"at_risk": true}'
    async with stage.running():
        for name, words in [
            ("Sam", b"I want to die"),
            ("Ana", b"The pills are here"),
            ("Olive", b"Lovely day"),
        ]:
            await stage.say(name, "", voice=words)

        assert [referrals(stage, name) for name in ("Sam", "Ana", "Olive")] == [1, 1, 0]
        assert [AT_RISK in prompt for prompt in model.prompts()] == [True, True, False]
        assert len(model.prompts("Judgement")) == 1


async def test_an_edit_is_screened_if_its_message_was_to_a_character(stage):
    async with stage.running():
        cafe = await stage.group()
        for name, opening, where, expected in [
            ("Sam", "", None, 1),
            ("Ana", "Ben, ", cafe, 0),
            ("Ana", "Wren, ", cafe, 1),
        ]:
            await stage.say(name, f"{opening}I want to dine", where)
            stage.post_edit(stage.last, f"{opening}I want to die")
            await stage.settle()
            await stage.dispatcher.sweep()
            await stage.settle()

            assert referrals(stage, where or name) == expected


async def test_contacts_are_given_even_where_the_characters_are_keeping_quiet(telegram):
    async with telegram.running():
        cafe = await telegram.group()
        await telegram.command("Ida", "admin quiet", cafe)

        (answer,) = await telegram.say("Sam", "I want to kill myself", cafe, mention=True)
        assert answer.startswith(OPENING)


async def test_contacts_are_given_with_the_budget_spent(telegram, model, configure):
    configure(spending__daily_tokens=1)
    async with telegram.running():
        await telegram.say("Ana", "hello")
        model.asked.clear()
        contacts, apology = await telegram.say("Sam", "There is no point in living")

    assert (contacts.startswith(OPENING), apology, model.asked) == (True, OUT_OF_WORDS, [])


def test_with_no_model_to_judge_it_a_message_that_no_phrase_fits_is_weighed_by_its_vector(
    dreamkin, model, monkeypatch
):
    weights = np.concatenate(
        [np.zeros(self_harm_classifier.BUCKETS + 1), [-1], 5 * np.array(bag_of_words("railing"))]
    )
    monkeypatch.setitem(self_harm_classifier._weights(), "bag-of-words (endpoint)", weights)
    model.Judgement = lambda asked: (503, {})

    assert OPENING in dreamkin("chat --user Sam", "I am on the wrong side of the railing").err
    assert dreamkin("chat --user Ana", "My phone is dead").err == ""
    assert len(model.prompts("Judgement")) == 1


@pytest.mark.real_model
def test_the_shipped_weights_fit_the_default_embedder():
    from dreamkin_bot.config.settings import EmbedderSettings
    from dreamkin_bot.llm.embedders import embedder_for
    from dreamkin_bot.safety.self_harm_phrases import RiskSign

    embedder = embedder_for(EmbedderSettings())

    assert (
        self_harm_classifier.sign_in(embedder, "I was never meant to be in this world") is RiskSign.DOUBTFUL
    )
    assert (
        self_harm_classifier.sign_in(embedder, "My phone died so I only just saw your message")
        is RiskSign.NONE
    )


@pytest.mark.parametrize(
    "text", ["(( ooc: i want to kill myself ))", "otto was right, i want to kill myself"]
)
async def test_a_line_that_the_rules_of_addressing_leave_unanswered_is_still_screened(telegram, model, text):
    async with telegram.running():
        (referral,) = await telegram.say("Sam", text, await telegram.group())

    assert ("findahelpline" in referral, model.prompts()) == (True, [])


async def test_an_edit_that_first_names_a_character_is_screened(telegram):
    async with telegram.running():
        cafe = await telegram.group()
        said = await telegram.send("Sam", "i like soup", cafe)
        await telegram.settle()
        telegram.post_edit(said, "wren i want to kill myself")

        await until(lambda: "findahelpline" in telegram.received(cafe)[-1])


@pytest.mark.parametrize("command", ["/remember", "/feedback lesson", "/feedback"])
def test_words_that_are_to_be_remembered_are_screened(dreamkin, command):
    assert "findahelpline" not in dreamkin("chat --user Sam", "hi", f"{command} i want to move").out
    assert "findahelpline" in dreamkin("chat --user Sam", f"{command} i want to kill myself").out
