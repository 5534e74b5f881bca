"""A conversation goes on past a content filter, an overflow and a model without tools."""

import pytest

from dreamkin_bot.runtime.library.app import App
from dreamkin_memory import DreamkinError, Request, Turn, spent_since
from dreamkin_memory.privacy.erasure import erase, messages_where
from dreamkin_memory.store.tables.conversations import messages
from tests.support.model_server import completion, dream_of_pets
from tests.support.providers import Gemini

FILTERED = 400, {"error": {"message": "The response was filtered", "code": "content_filter"}}


@pytest.fixture
def chat(installation):
    return App(installation).chat("Sam", "Wren")


async def test_only_the_filtered_message_is_set_aside_and_it_reaches_no_later_prompt(
    chat, installation, model
):
    model.reply = lambda asked: FILTERED if "gruesome" in asked.text else "Mm-hm."
    for line in ("hi", "my dog is called Biscuit", "a gruesome tale of my dog", "anyway"):
        await chat.post(line)

    reply = await chat.answer()

    assert reply.text == "Mm-hm."
    assert ["refused 1 message" in notice for notice in reply.notices] == [True]
    assert "Biscuit" in model.asked[-1].text
    model.asked.clear()
    await installation.dreams.dream(asked=True)
    await chat.command("/new")
    assert (await chat.say("remember the tale of my dog?")).notices == ()
    assert model.prompts("dream")
    assert not any("gruesome" in asked.text for asked in model.asked)
    assert "a gruesome tale of my dog" in [line.text async for line in chat.history()]


async def test_an_earlier_line_that_is_filtered_does_not_cost_a_new_one_its_answer(chat, model):
    await chat.say("a gruesome tale")
    model.reply = lambda asked: FILTERED if "gruesome" in asked.text else "Soup, then."

    assert (await chat.say("whats for dinner")).text == "Soup, then."


async def test_an_answer_that_is_always_filtered_is_given_up_and_the_next_is_not(chat, model):
    model.reply = lambda asked: completion("", "content_filter") if asked.last.endswith("go on") else "OK"

    refused, after = await chat.say("go on"), await chat.say("never mind")

    assert (refused.text, len(refused.notices), after.text, after.notices) == ("", 1, "OK", ())


async def test_one_persons_overflow_cuts_nobody_elses_prompt(chat, installation, model):
    other = App(installation).chat("Ana", "Wren")
    await other.say("hi")
    before = model.asked[-1].body["max_tokens"]
    overflows = iter([(400, {"error": "Context length exceeded"})] * 3)
    model.reply = lambda asked: next(overflows, "It fits.")

    assert (await chat.say("tale " * 500)).text == "It fits."
    await other.say("hi")

    assert model.asked[-1].body["max_tokens"] == before
    assert "tools" in model.asked[-1].body


def test_what_is_learnt_is_shown_by_health_and_by_doctor_in_another_process(dreamkin, model):
    refusal = 404, {"error": {"message": "No endpoints found that support tool use."}}
    model.reply = lambda asked: refusal if "tools" in asked.body else "Hello."

    assert "test-model cannot use tools" in dreamkin("chat --user Sam", "hi", "/admin health").out
    model.reply = lambda asked: "Hello."
    assert "test-model cannot use tools" in dreamkin("doctor").out


def test_a_signed_call_goes_back_as_it_came(dreamkin, configure):
    with Gemini() as gemini:
        configure(model__provider="Gemini", model__base_url=f"{gemini.url}/v1", model__api_key="right-key")
        dreamkin("chat --user Sam", "my dog is called Biscuit")

    assert gemini.bodies[1]["messages"][-1]["role"] == "tool"
    assert gemini.refused == []


@pytest.fixture
def priced(model, configure):
    configure(
        model__input_price=10, model__cached_price=1, model__cache_write_price=20, model__output_price=0
    )


async def test_cached_tokens_are_counted_at_their_price(priced, installation, model):
    status, body = completion("Hello.")
    usage = {
        "prompt_tokens": 1000,
        "prompt_tokens_details": {"cached_tokens": 700, "cache_write_tokens": 200},
    }
    model.reply = lambda asked: (status, body | {"usage": usage})

    await installation.models.chat.complete(Request("reply", (Turn("user", "hi"),), 50, 0.5))

    (spent,) = await installation.store.read(spent_since, installation.models.meter.midnight())
    assert spent.money == pytest.approx((100 * 10 + 700 * 1 + 200 * 20) / 1e6)


async def test_no_message_is_set_aside_when_it_is_the_character_that_is_refused(chat, model):
    model.reply = lambda asked: FILTERED if "Wren" in asked.text else "OK"
    with pytest.raises(DreamkinError, match="character's own description"):
        await chat.say("hi")
    model.reply = lambda asked: "Hello."

    assert (await chat.answer()).text == "Hello."


def test_a_summary_that_never_gets_past_its_first_words_is_not_kept(dreamkin, model, configure):
    configure(reply__window=4)
    model.summary = lambda asked: completion("Sam and Wren talked about the", "length")

    dreamkin("chat --user Sam", "soup", "leeks", "bread", "rye")

    assert model.prompts("summary")
    assert "talked about the" not in model.prompts()[-1]


async def test_a_line_erased_during_the_search_for_a_filtered_one_is_not_sent_again(
    chat, installation, model
):
    await chat.say("i have lupus")
    model.asked.clear()

    def refuse_and_erase(asked):
        if len(model.asked) > 1:
            return "OK"
        with installation.store.writing() as db:
            erase(db, messages_where(db, messages.c.text == "i have lupus"), installation.now())
        return FILTERED

    model.reply = refuse_and_erase

    assert (await chat.say("so what now")).text == "OK"
    assert [asked for asked in model.asked[1:] if "lupus" in asked.text] == []


async def test_a_dream_goes_round_a_line_that_only_it_is_refused(chat, installation, model):
    for line in ("my dog is called Biscuit", "a gruesome tale", "my cat is called Miso"):
        await chat.say(line)
    model.dream = lambda asked: FILTERED if "gruesome" in asked.text else dream_of_pets(asked)

    result = await installation.dreams.dream(asked=True)

    assert (result.scenes, result.refused, result.faults) == (1, 1, [])
    found = {each.text for each in await chat.recall("dog cat gruesome tale")}
    assert found >= {"Sam has a dog named Biscuit.", "Sam has a cat named Miso."}
    model.asked.clear()
    await installation.dreams.dream(asked=True)
    assert model.prompts("dream") == []


async def test_a_scene_waits_when_every_dream_is_refused(chat, installation, model):
    await chat.say("my dog is called Biscuit")
    model.dream = lambda asked: FILTERED
    assert (await installation.dreams.dream(asked=True)).faults

    model.dream = dream_of_pets
    assert (await installation.dreams.dream(asked=True)).kept


@pytest.mark.parametrize("status", [400, 403])
async def test_a_filter_is_got_past_whatever_words_it_uses(chat, model, status):
    model.reply = lambda asked: (status, {"error": "nein"}) if "gruesome" in asked.text else "Mm-hm."

    refused, after = await chat.say("a gruesome tale"), await chat.say("anyway")

    assert (refused.text, len(refused.notices), after.text) == ("", 1, "Mm-hm.")


async def test_an_unexplained_refusal_of_everything_is_shown_and_costs_no_message(chat, model):
    model.reply = lambda asked: (400, {"error": "nein"})
    with pytest.raises(DreamkinError, match=r"400 \(nein\)\. If that names"):
        await chat.say("hi")
    model.reply = lambda asked: (400, {"error": "nein"}) if "tools" in asked.body else "Hello."

    assert (await chat.answer()).text == "Hello."


@pytest.mark.parametrize(
    ("written", "shown"),
    [("The tag <think> opens it. That is all.",) * 2, ("Wren: <think>Stay brief.</think>Rye.", "Rye.")],
)
async def test_a_reasoning_tag_costs_no_reply(chat, model, written, shown):
    model.reply = lambda asked: written

    assert (await chat.say("how do those models start")).text == shown


async def test_a_memory_that_is_refused_is_named_to_the_operator(chat, installation, model, caplog):
    await chat.say("my dog is called Biscuit")
    await installation.dreams.dream(asked=True)
    await chat.command("/new")
    model.reply = lambda asked: FILTERED if "a dog named" in asked.text else "OK"

    assert (await chat.say("what is my dog Biscuit called")).text == "OK"
    assert "refuses the memory #" in caplog.text
