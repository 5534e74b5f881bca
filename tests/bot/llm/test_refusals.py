"""What is done about a refusal, what is learnt from it, and for how long."""

import json
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Literal

import pytest
from hypothesis import given, strategies as st
from pydantic import BaseModel, Field

from dreamkin_bot.config.model_sections import ModelSettings, Tuning
from dreamkin_bot.llm.abilities.quirks import Kind, Quirks
from dreamkin_bot.llm.answer_stream import drain
from dreamkin_bot.llm.endpoint import Endpoint
from dreamkin_bot.llm.wire.json_shape import shape_of
from dreamkin_bot.llm.wire.visible_text import VisibleText
from dreamkin_memory import (
    ContentRefusedError,
    ModelError,
    PromptTooLongError,
    Request,
    ToolCall,
    ToolOffer,
    Turn,
)
from tests.support.model_server import chunk, completion

PLAIN = Request("reply", (Turn("system", "You are Wren."), Turn("user", "hi")), 800, 0.5)
WITH_TOOLS = replace(PLAIN, tools=(ToolOffer("search", "Search.", {"type": "object"}),))
NO_ENDPOINTS = 404, {"error": {"message": "No endpoints found that support tool use.", "code": 404}}
BOTCHED = 400, {"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}}


class Verdict(BaseModel):
    fine: bool


def said(message, status=400):
    return status, {"error": {"message": message}}


@pytest.fixture
async def endpoint(model):
    quirks = Quirks("m", lambda: datetime(2026, 1, 1, tzinfo=UTC))
    opened = Endpoint(
        ModelSettings(base_url=f"{model.url}/v1", name="m", min_p=0.1, presence_penalty=0.1), quirks=quirks
    )
    yield opened
    await opened.close()


def learnt(endpoint):
    return {quirk.kind for quirk in endpoint.quirks.current()}


@pytest.mark.parametrize(
    ("refuses", "refusal", "lesson"),
    [
        (lambda body: "tools" in body, NO_ENDPOINTS, Kind.NO_TOOLS),
        (
            lambda body: "tools" in body,
            said("registry.ollama.ai/library/m does not support tools"),
            Kind.NO_TOOLS,
        ),
        (lambda body: "tools" in body, said("tools param requires --jinja flag", 500), Kind.NO_TOOLS),
        (
            lambda body: "tools" in body,
            said('"auto" tool choice requires --enable-auto-tool-choice'),
            Kind.NO_TOOLS,
        ),
        (
            lambda body: body.get("reasoning_effort") != "none",
            said("Function tools with reasoning_effort are not supported for m in /v1/chat/completions."),
            Kind.NO_THOUGHT_WITH_TOOLS,
        ),
        (
            lambda body: body["messages"][0]["role"] == "system",
            said("System role not supported"),
            Kind.NO_SYSTEM_ROLE,
        ),
        (
            lambda body: body["messages"][0]["role"] == "system",
            (400, {"detail": "Developer instruction is not enabled for m"}),
            Kind.NO_SYSTEM_ROLE,
        ),
        (
            lambda body: "min_p" in body,
            (422, {"detail": [{"loc": ["body", "min_p"], "msg": "Extra inputs are not permitted"}]}),
            Kind.OMITTED,
        ),
        (
            lambda body: "presence_penalty" in body,
            said("Penalty is not enabled for this model"),
            Kind.OMITTED,
        ),
        (
            lambda body: "stream" in body,
            said("Your organization must be verified to stream this model."),
            Kind.OMITTED,
        ),
        (
            lambda body: body["max_tokens"] > 512,
            said("max_tokens is too large: 800. This model supports at most 512 completion tokens"),
            Kind.MAX_OUTPUT,
        ),
        (
            lambda body: body["max_tokens"] <= 800,
            said(
                "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens."
            ),
            Kind.THINKS,
        ),
    ],
)
async def test_a_lasting_refusal_is_got_round_logged_and_tried_again_later(
    endpoint, model, caplog, refuses, refusal, lesson
):
    model.reply = lambda asked: refusal if refuses(asked.body) else "Hello."

    assert (await endpoint.complete(WITH_TOOLS)).text == "Hello."
    assert "You are Wren." in model.asked[-1].text
    assert learnt(endpoint) == {lesson}
    assert "The model m " in caplog.text

    model.asked.clear()
    await endpoint.complete(WITH_TOOLS)
    assert len(model.asked) == 1

    model.reply, then = lambda asked: "Hello.", endpoint.quirks.clock() + timedelta(hours=1)
    endpoint.quirks.clock = lambda: then
    await endpoint.complete(WITH_TOOLS)
    assert refuses(model.asked[-1].body)


async def test_one_botched_call_costs_nobody_their_tools_but_a_run_of_them_does(endpoint, model):
    model.reply = lambda asked: BOTCHED if len(model.asked) == 1 else "Hello."
    await endpoint.complete(WITH_TOOLS)
    assert ("tools" in model.asked[-1].body, learnt(endpoint)) == (True, set())

    model.reply = lambda asked: BOTCHED if "tools" in asked.body else "Hello."
    for expected in (set(), set(), {Kind.NO_TOOLS}):
        assert (await endpoint.complete(WITH_TOOLS)).text == "Hello."
        assert learnt(endpoint) == expected


async def test_what_a_tool_found_still_reaches_a_model_that_refuses_the_tool_role(endpoint, model):
    exchange = (
        Turn("assistant", "", calls=(ToolCall("c", "search", "{}"),)),
        Turn("tool", "Biscuit", answers="c"),
    )
    model.reply = lambda asked: (
        said("Invalid role: tool") if '"role": "tool"' in json.dumps(asked.body) else "Yes."
    )

    await endpoint.complete(replace(WITH_TOOLS, turns=(*PLAIN.turns, *exchange)))

    assert "Biscuit" in model.asked[-1].last


async def test_a_json_mode_that_is_refused_in_a_bare_string_gives_way_to_the_prompt(endpoint, model):
    model.Verdict = lambda asked: (400, {"error": "'response_format.type' must be 'text'"})
    model.reply = lambda asked: model.Verdict(asked) if "response_format" in asked.body else '{"fine": true}'

    await endpoint.complete(replace(PLAIN, answer_type=Verdict))

    assert '{"fine": <true or false>}' in model.asked[-1].text
    assert endpoint.abilities.json_mode == "none"


@pytest.mark.parametrize(
    "body",
    [
        {"error": "no bananas"},
        {"detail": "no bananas"},
        [{"error": {"message": "no bananas"}}],
        b"no bananas",
    ],
)
async def test_a_refusal_that_nothing_mends_is_shown_in_its_own_words(endpoint, model, body):
    model.reply = lambda asked: (400, body)

    with pytest.raises(ModelError, match=r"400 \(no bananas\)"):
        await endpoint.complete(WITH_TOOLS)
    assert learnt(endpoint) == set()


@pytest.mark.parametrize(
    "answer",
    [
        lambda: (400, {"error": {"message": "The response was filtered", "code": "content_filter"}}),
        lambda: (403, {"error": {"message": "m requires moderation. Your input was flagged for my secret"}}),
        lambda: said("Content Exists Risk"),
        lambda: (403, {"error": "Content violates usage guidelines. Failed check: SAFETY_CHECK_TYPE_BIO"}),
        lambda: said("系统检测到输入或生成内容可能包含不安全或敏感内容"),
        lambda: completion("", "content_filter"),
        lambda: iter([{"error": {"message": "Output blocked by content filtering policy"}}]),
    ],
)
async def test_a_content_filter_is_told_from_other_faults_and_not_quoted(endpoint, model, answer):
    model.reply = lambda asked: answer()

    with pytest.raises(ContentRefusedError) as refusal:
        await endpoint.complete(PLAIN)
    assert "secret" not in str(refusal.value)


async def test_a_fragment_left_by_unreported_reasoning_is_asked_for_again_with_room(endpoint, model):
    model.reply = lambda asked: (
        "They talked about soup."
        if asked.body["max_tokens"] > 800
        else completion("They talked about the", "length")
    )

    assert (await endpoint.complete(replace(PLAIN, purpose="summary"))).text == "They talked about soup."


async def test_a_server_that_cuts_prompts_in_silence_is_found_out(endpoint, model):
    status, body = completion("Hm.")
    model.reply = lambda asked: (status, body | {"usage": {"prompt_tokens": 4096, "completion_tokens": 2}})

    with pytest.raises(PromptTooLongError):
        await endpoint.complete(replace(PLAIN, turns=(Turn("user", "tale " * 7000),)))
    assert endpoint.profile.context == 4096


@pytest.mark.parametrize("drip", [" ", chunk()])
async def test_the_deadline_is_for_the_whole_call(model, drip):
    over = threading.Event()

    def dripping(asked):
        while not over.wait(0.01):
            yield drip

    model.reply = dripping
    endpoint = Endpoint(ModelSettings(base_url=f"{model.url}/v1", name="m", timeout_seconds=0.2))
    with pytest.raises(ModelError, match="did not answer in time"):
        await endpoint.complete(PLAIN)
    over.set()
    await endpoint.close()


WRAPPED = [
    "analysisStay brief.assistantfinalRye or white?",
    "Rye or white?</s>",
    'Rye or white?[TOOL_CALLS]search[ARGS]{"query": "bread"}',
    "<tools>\n{'type': 'function', 'function': {'name': 'search'}}\n</tools>\nRye or white?",
    "<think>Stay brief.</think>\n\nRye or white?",
    "<|channel>thought\nStay brief.<channel|>Rye or white?",
    "[THINK]Stay brief.[/THINK]Rye or white?",
    "◁think▷Stay brief.◁/think▷Rye or white?",
    "<seed:think>Stay brief.</seed:think>Rye or white?",
    "<|channel|>analysis<|message|>Stay brief.<|end|><|start|>assistant<|channel|>final<|message|>Rye or white?<|return|>",
    "<think>Stay brief.</think><answer>Rye or white?</answer>",
    "<|START_THINKING|>Stay brief.<|END_THINKING|><|START_RESPONSE|>Rye or white?<|END_RESPONSE|>",
]
MENTIONS = [
    "Some models write `<think>` first. Odd, no?",
    "It opens with <think> and ends with </think> again.",
    "List them between <tools> and </tools> in the file.",
    "2 < 3 [sic]",
    "Analysis is not my thing. The analysis says <s>rye</s> white.",
    "Here are my reasoning steps: rye is cheaper.",
]


@given(st.sampled_from(WRAPPED + MENTIONS), st.lists(st.integers(0, 120), max_size=12))
def test_reasoning_is_never_shown_and_a_mention_always_is_however_the_text_is_cut(text, cuts):
    visible, cuts = VisibleText(), [0, *sorted(cuts), len(text) + 120]
    shown = "".join(visible.feed(text[start:end]) for start, end in pairwise(cuts)) + visible.finish()

    assert shown == visible.text == (text if text in MENTIONS else "Rye or white?")


def test_reasoning_whose_start_is_unmarked_is_held_back_once_a_model_is_known_for_it():
    first, later = VisibleText(), VisibleText(in_thought=True)
    first.feed("Stay brief.\n</think>\nRye?")

    assert (first.text, first.began_in_thought) == ("Rye?", True)
    assert [later.feed("Stay brief.\n"), later.feed("</think>\nRye?")] == ["", "Rye?"]


def test_a_model_with_no_json_mode_is_shown_the_answers_shape():
    class Report(BaseModel):
        verdicts: list[Verdict]
        mood: Literal["calm", "sad"]
        score: int | None = Field(ge=1, description="how sure")

    assert shape_of(Report.model_json_schema()) == (
        '{"verdicts": [{"fine": <true or false>}, …], "mood": "calm" or "sad", '
        '"score": <whole number, at least 1, how sure> or null}'
    )


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "aborted", "abort"])
async def test_an_answer_that_the_server_broke_off_is_not_taken_for_whole(endpoint, model, reason):
    model.reply = lambda asked: completion("They talked about the", reason)

    with pytest.raises(ModelError) as failure:
        await endpoint.complete(PLAIN)
    assert failure.value.retry_in == 0


@pytest.mark.parametrize(
    ("context", "message"),
    [
        (4096, "'max_tokens' is too large. This model's maximum context length is 4096 tokens"),
        (None, "max_tokens=4896 cannot be greater than max_model_len=max_total_tokens=4096."),
        (None, "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 9 `inputs` tokens"),
        (4000, "This model's maximum context length is 8192 tokens."),
    ],
)
async def test_room_for_reasoning_gives_way_when_a_prompt_was_longer_than_it_seemed(model, context, message):
    model.reply = lambda asked: said(message) if asked.body["max_tokens"] > 3000 else "Hello."
    endpoint = Endpoint(ModelSettings(base_url=f"{model.url}/v1", name="m", reasoning=True, context=context))

    assert (await endpoint.complete(PLAIN)).text == "Hello."
    assert (endpoint.abilities.context, endpoint.abilities.max_output) == (context or 4096, None)
    await endpoint.close()


async def test_a_characters_own_header_is_not_repeated_in_an_error(endpoint, model):
    model.reply = lambda asked: said("sk-otto-123 has expired", 401)
    tuned = endpoint.settings.tuned(Tuning(headers={"X-Auth": "Bearer sk-otto-123"}))

    with pytest.raises(ModelError, match=r"\(… has expired\)"):
        await drain(endpoint.stream(PLAIN, tuned))
