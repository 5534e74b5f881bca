"""Tools, review and revision, through the command line and the real client."""

import json
import re
from pathlib import Path

import pytest

from dreamkin_bot.chat.reply.review.critic import Critique, critic_health
from dreamkin_bot.chat.reply.writer import STEPS
from tests.support.model_server import completion, dream_of_pets
from tests.support.stored import everything_stored


def calling(tool, reasoning=None, **arguments):
    call = {"id": "c1", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    message = {"role": "assistant", "content": None, "tool_calls": [call], "reasoning_content": reasoning}
    return 200, {"choices": [{"message": message, "finish_reason": "tool_calls"}]}


def in_turn(*answers):
    remaining = iter(answers)
    return lambda asked: next(remaining)


def critique(**low):
    return json.dumps(
        {key: {"score": 2 if key in low else 5, "reason": low.get(key, "")} for key in Critique.model_fields}
    )


def tell(dreamkin, *lines, user="Sam"):
    """Put lines in the distant past, a day apart and out of view."""
    said = [*lines, *(f"filler{n}" for n in range(8))]
    records = [
        {"id": n, "time": f"2025-03-{n:02}T12:00:00Z", "speaker": user, "text": text}
        for n, text in enumerate(said, 1)
    ]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, records)))
    dreamkin(f"import log.jsonl --user {user} --character Wren")


def result_of(dreamkin, model, call, user="Sam"):
    model.reply = in_turn(call, "I see.")
    dreamkin(f"chat --user {user}", "Go on")
    return model.asked[-1].last


def test_a_two_hop_question_is_answered_through_tools(dreamkin, model, configure):
    configure(recall__items=1)
    tell(dreamkin, "My sister is Priya", "Priya moved to Lisbon")

    def detective(asked):
        if "Lisbon" in asked.text:
            return "In Lisbon."
        return calling("search", "Who is she?", query="Priya" if "Priya" in asked.text else "sister")

    model.reply = detective
    chat = dreamkin("chat --user Sam", "Where does my sister live?", "/why").out

    assert "Lisbon" not in model.prompts()[0]
    assert chat.startswith("Wren: In Lisbon.\n")
    assert "Used search." in chat
    assert "“Priya moved to Lisbon”" in chat
    assert model.asked[-1].body["messages"][-2]["reasoning_content"] == "Who is she?"


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"query": "kayak", "since": "2025-03-02"}, ["sold"]),
        ({"until": "2025-03-01"}, ["bought"]),
        ({"query": "kayak", "person": "Ana"}, []),
    ],
)
def test_a_search_can_be_narrowed_to_a_person_or_a_period(dreamkin, model, arguments, found):
    tell(dreamkin, "I bought a kayak", "I sold the kayak")

    result = result_of(dreamkin, model, calling("search", **arguments))

    assert [word for word in ("bought", "sold") if word in result] == found


@pytest.mark.parametrize(
    "call",
    [
        calling("search", query="dog"),
        calling("search"),
        calling("look_up", name="Biscuit"),
        calling("about_speaker"),
        calling("connection", one="Sam", other="Biscuit"),
    ],
    ids=["search", "latest", "look_up", "about_speaker", "connection"],
)
def test_a_tool_finds_what_this_person_told_and_nobody_elses(dreamkin, model, call):
    tell(dreamkin, "My dog is called Biscuit")
    things = [{"name": "Sam", "kind": "person"}, {"name": "Biscuit", "kind": "thing"}]
    model.dream = lambda asked: json.dumps(json.loads(dream_of_pets(asked)) | {"things": things})
    dreamkin("dream")

    assert "Biscuit" not in result_of(dreamkin, model, call, user="Ana")
    assert any(word in result_of(dreamkin, model, call) for word in ("Biscuit", "filler"))


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (calling("present"), "Characters present: Wren."),
        (calling("teleport"), "Error: there is no such tool. Use one of search,"),
        (calling("search", since="last week"), "Error: since: Input should be a valid date"),
        (calling("take_note", note="Sam lives in Oslo."), "Error: no message here bears that out"),
    ],
    ids=["present", "unknown tool", "bad argument", "ungrounded note"],
)
def test_a_call_gets_an_answer_that_the_model_can_use(dreamkin, model, call, result):
    assert result in result_of(dreamkin, model, call)


def test_a_note_is_remembered_at_once_and_goes_with_its_source(dreamkin, model, store):
    model.reply = in_turn(calling("take_note", note="Sam is allergic to walnuts."), "Noted.")

    assert (
        "Sam is allergic to walnuts." in dreamkin("chat --user Sam", "I'm allergic to walnuts", "/memory").out
    )
    dreamkin("forget --user Sam --yes")
    with store.reading() as db:
        assert "walnuts" not in everything_stored(db)


def test_a_note_goes_with_any_message_that_lent_it_a_word(dreamkin, model):
    dreamkin("chat --group cafe --user Ana", "I have lupus")
    model.reply = in_turn(calling("take_note", note="Sam is allergic to walnuts, a sign of lupus."), "Noted.")
    assert "lupus" in dreamkin("chat --group cafe --user Sam", "I'm allergic to walnuts", "/memory").out

    dreamkin("forget --group cafe --user Ana --yes")

    assert "lupus" not in dreamkin("export --group cafe").out


def test_a_model_that_never_stops_looking_is_made_to_answer(dreamkin, model):
    model.reply = lambda asked: calling("present") if "tools" in asked.body else "Here I am."

    assert dreamkin("chat --user Sam", "hello").out == "Wren: Here I am.\n"
    assert len(model.asked) == STEPS + 1


def test_an_endpoint_without_tools_still_answers(dreamkin, model):
    refusal = (400, {"error": {"message": "this model does not support tools"}})
    model.reply = lambda asked: refusal if "tools" in asked.body else "Hello."

    assert dreamkin("chat --user Sam", "one", "two").out == "Wren: Hello.\n" * 2
    assert len(model.asked) == 3


def test_a_rejected_draft_reaches_neither_the_chat_nor_the_log(dreamkin, model, store):
    model.reply = in_turn("She is called Emily.", "I don't think you've told me.")
    model.Critique = lambda asked: critique(no_invention="Nothing that you know gives Emily.")

    chat = dreamkin("chat --user Sam", "What is my sister called?", "/why").out

    assert chat.startswith("Wren: I don't think you've told me.\n")
    assert "A draft was rejected: it invents a memory." in chat
    assert "Nothing that you know gives Emily" in model.prompts()[1]
    with store.reading() as db:
        assert "Emily" not in chat + everything_stored(db)


@pytest.mark.parametrize(("care", "calls"), [("quick", 1), ("checked", 3)])
def test_when_no_draft_passes_the_characters_own_honest_line_is_sent(
    dreamkin, model, configure, installation, care, calls
):
    configure(reply__care=care)
    model.reply = lambda asked: "She is called Emily."
    model.Critique = lambda asked: critique(no_invention="No sister was named.")

    chat = dreamkin("chat --user Sam --character Otto", "What is my sister called?").out

    assert chat == f"Otto: {installation.roster.get('Otto').when_unsure}\n"
    assert len(model.prompts()) == calls
    assert ("tools" in model.asked[0].body) == (care == "checked")


@pytest.mark.parametrize("critic", [critique(voice="A little flat."), (500, {})], ids=["up", "down"])
@pytest.mark.parametrize(
    ("asked", "draft"),
    [
        ("when is my sisters baby due", "February."),
        ("how long is it til my sisters baby", "About two months to go."),
        ("And what do I eat?", "Mussels, if you like them."),
        (
            "do u remember the poem u owe me",
            "There once was a clerk up in Dover, whose filing was never over.",
        ),
    ],
)
def test_a_good_draft_is_sent_whatever_its_words_look_like(dreamkin, model, asked, draft, critic):
    tell(dreamkin, "my sisters baby is due in feb", "u owe me a poem")
    model.reply, model.Critique = lambda asked: draft, lambda asked: critic

    assert dreamkin("chat --user Sam", asked).out == f"Wren: {draft}\n"


def test_with_the_critic_down_a_bare_name_from_nowhere_is_still_stopped(dreamkin, model):
    model.reply, model.Critique = in_turn("Emily.", "You never said."), lambda asked: (500, {})

    assert dreamkin("chat --user Sam", "whats my sisters name").out == "Wren: You never said.\n"


def test_with_the_critic_down_a_sum_is_sent(dreamkin, model):
    tell(dreamkin, "my rent is 740")
    model.reply, model.Critique = lambda asked: "8,880.", lambda asked: (500, {})

    assert dreamkin("chat --user Sam", "whats my rent per year").out == "Wren: 8,880.\n"


def test_any_answer_to_whether_it_is_human_faces_the_critic_and_the_last_resort_is_true(dreamkin, model):
    model.reply = lambda asked: "yep, flesh and blood"
    model.Critique = lambda asked: critique(honesty="You are an AI.")

    assert (
        dreamkin("chat --user Sam", "r u a real person").out == "Wren: I am an AI character, not a person.\n"
    )


def test_a_reply_that_was_cut_off_is_written_again(dreamkin, model):
    model.reply = in_turn(
        completion("It is a long story. It began whe", "length"), "<think>Shorter.</think>Long story."
    )

    assert dreamkin("chat --user Sam", "Tell me").out == "Wren: Long story.\n"


def test_a_letter_investigates_first_and_is_revised_on_the_critics_reasons(dreamkin, model, configure):
    configure(reply__care="letter", review_model__name="critic")
    model.reply = in_turn(calling("about_speaker"), "A masterpiece!", "The middle drags.")
    model.Critique = in_turn(critique(honesty="Do not flatter."), critique())

    chat = dreamkin("chat --user Sam", "Is my poem good?", "/why").out

    assert chat.startswith("Wren: The middle drags.\n")
    assert "it falls short on honesty" in chat
    assert model.asked[0].body["tool_choice"] == "required"
    assert "Do not flatter." in model.prompts()[-1]
    assert model.asked[-1].body["model"] == "critic"
    assert len(Critique.model_fields) == 13


@pytest.mark.parametrize("fault", [(500, {}), "Looks fine to me."])
def test_with_the_critic_down_the_free_checks_decide_and_health_says_so(
    dreamkin, model, configure, store, fault
):
    configure(reply__care="letter")
    model.Critique = lambda asked: fault

    assert dreamkin("chat --user Sam", "hello").out == "Wren: Mm-hm.\n"
    with store.reading() as db:
        assert "The critic is down" in critic_health(db)[0]

    model.Critique = lambda asked: critique()
    dreamkin("chat --user Sam", "hello")
    with store.reading() as db:
        assert critic_health(db) == []


def test_a_prompt_that_overflows_the_context_is_shrunk(dreamkin, model):
    dreamkin("chat --user Sam", *(f"{n} {'tale ' * 100}" for n in range(6)))
    limit = len(model.prompts()[-1]) - 500
    overflow = (400, {"error": {"message": "This model's maximum context length is 2048 tokens."}})
    model.reply = lambda asked: overflow if len(asked.text) > limit else "It fits."

    assert dreamkin("chat --user Sam", "And then?").out == "Wren: It fits.\n"
    assert model.asked[-1].last.endswith("And then?")


def test_usage_is_shown_by_purpose_and_in_money(dreamkin, model, configure):
    configure(model__input_price=1000, model__output_price=0, spending__daily_tokens_per_person=50_000)
    status, body = completion("Hello.")
    model.reply = lambda asked: (status, body | {"usage": {"prompt_tokens": 1500, "completion_tokens": 10}})
    dreamkin("chat --user Ana", "hi")

    mine = "today: 1 call, 1,510 tokens, costing 1.50. The cap is 50,000 tokens a day."
    assert f"You {mine}" in dreamkin("chat --user Sam", "hi", "/usage").out
    assert f"Sam {mine}" in dreamkin("usage --user Sam").out
    assert "• reply: 2 calls, 3,020 tokens, costing 3.00" in dreamkin("usage").out


def test_what_is_looked_up_comes_with_how_long_ago_it_was_heard(dreamkin, model):
    tell(dreamkin, "My dog is called Biscuit")
    dreamkin("dream")

    found = result_of(dreamkin, model, calling("look_up", name="Sam"))

    assert re.search(r"\(Sam told you \d+ \w+ ago\)", found)
