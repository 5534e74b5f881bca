"""Every provider's profile, against a stand-in for that provider."""

import json
from datetime import timedelta

import pytest

from dreamkin_bot.config.findings import Grade
from dreamkin_bot.config.model_sections import ModelSettings
from dreamkin_bot.config.providers import PROVIDERS
from dreamkin_bot.llm.abilities.profiles import Told, abilities_of, is_tiny, provider_of
from dreamkin_bot.llm.endpoint import Endpoint
from dreamkin_bot.llm.wire.request_body import body_for
from dreamkin_bot.runtime.model_setup import check_model, model_names
from dreamkin_memory import ModelError, PromptTooLongError, Request, Turn
from tests.support.model_server import completion
from tests.support.providers import STAND_INS, LlamaCpp, Ollama

SAMPLERS = {
    "top_p": 0.9,
    "top_k": 40,
    "min_p": 0.05,
    "frequency_penalty": 0.1,
    "presence_penalty": 0.1,
    "repetition_penalty": 1.1,
    "stop": ["\nSam:"],
}
CHAT = (
    Turn("system", "You are Wren."),
    Turn("user", "hi"),
    Turn("assistant", "Hello."),
    Turn("user", "my dog"),
)


@pytest.fixture(params=PROVIDERS)
def provider(request):
    with STAND_INS[request.param]() as server:
        server.key = request.param
        yield server


def settings_for(server, **more):
    given = {"base_url": f"{server.url}/v1", "name": server.model, "api_key": "right-key", "retry_seconds": 0}
    told_apart = PROVIDERS[server.key].is_local  # by what it says of itself
    return ModelSettings(**given | more, provider=None if told_apart else server.key)


@pytest.fixture
async def endpoint(provider):
    opened = Endpoint(settings_for(provider))
    yield opened
    await opened.close()


async def test_a_call_its_result_and_a_dream_go_through_with_nothing_refused(provider):
    findings = await check_model(settings_for(provider, **SAMPLERS))

    assert findings[0].text == f"The model {provider.model} replies, uses tools and dreams."
    assert provider.refused == []
    assert await model_names(settings_for(provider)) == [provider.model]


async def test_words_come_in_pieces_without_reasoning_and_with_their_cost(endpoint, provider):
    *pieces, whole = [each async for each in endpoint.stream(Request("reply", CHAT, 100, 0.5))]

    assert pieces == ["He is called", " Biscuit."]
    assert (whole.text, whole.tokens_read, whole.tokens_written) == ("He is called Biscuit.", 1500, 20)
    assert whole.tokens_from_cache == provider.cached
    assert endpoint.profile.context == provider.context


async def test_a_prompt_that_is_too_long_is_never_cut_in_silence(endpoint, provider):
    provider.fault, words = provider.overflow, 4000 if provider.overflow else 8000

    with pytest.raises(PromptTooLongError):
        await endpoint.complete(Request("reply", (Turn("user", "tale " * words),), 100, 0.5))
    assert endpoint.profile.context == (2048 if provider.overflow else provider.context)
    assert len(provider.bodies) == bool(provider.overflow)


async def test_a_wrong_key_is_named_and_not_shown(provider):
    (finding,) = await check_model(settings_for(provider, api_key="wrong-key"))

    assert finding.grade is Grade.FAULT
    assert "Check model.api_key" in finding.text
    assert "wrong-key" not in finding.text
    with pytest.raises(ModelError, match="api_key"):
        await model_names(settings_for(provider, api_key="wrong-key"))


async def test_the_stable_start_is_marked_only_where_caching_needs_that(endpoint, provider):
    await endpoint.complete(Request("reply", CHAT, 100, 0.5))

    body = provider.bodies[0]
    blocks = [*body.get("system", ()), *(part for each in body["messages"] for part in each["content"])]
    marked = [block["text"] for block in blocks if "cache" in json.dumps(block)]
    needs_marks = provider.key in ("openai", "anthropic", "openrouter")
    assert marked == (["You are Wren.", "Hello."] if needs_marks else [])


async def test_doctor_names_ollamas_small_context_and_how_to_raise_it():
    with Ollama() as server:
        server.key, server.context = "ollama", 4096
        findings = await check_model(settings_for(server, min_p=0.1))

    warnings = " ".join(each.text for each in findings if each.grade is Grade.WARNING)
    assert "only 4096 tokens" in warnings
    assert "OLLAMA_CONTEXT_LENGTH" in warnings
    assert "takes no min_p" in warnings


@pytest.mark.parametrize("key", [key for key, each in PROVIDERS.items() if not each.is_local])
def test_a_hosted_provider_is_known_by_its_address_or_its_title(key):
    assert provider_of(ModelSettings(base_url=PROVIDERS[key].url, name="m")) == key
    assert str(ModelSettings(provider=PROVIDERS[key].title, name="m").base_url) == PROVIDERS[key].url


@pytest.mark.parametrize(
    ("name", "tiny"),
    [
        ("qwen3:1.7b", True),
        ("gemma3:270m", True),
        ("/models/70b/Llama-3.2-1B-Instruct-Q4_K_M.gguf", True),
        ("HuggingFaceTB/SmolLM3-3B", False),
        ("qwen3-30b-a3b", False),
        ("qwen2.5-14b-instruct-1m", False),
        ("gpt-4o-mini", False),
    ],
)
def test_tiny_follows_the_size_of_the_model_unless_it_is_set(name, tiny):
    assert is_tiny(ModelSettings(name=name), Told()) is tiny
    assert is_tiny(ModelSettings(name=name, tiny=not tiny), Told()) is not tiny


async def test_doctor_finds_the_small_context_of_a_server_that_neither_tells_nor_refuses(model):
    status, body = completion("OK")
    model.reply = lambda asked: (status, body | {"usage": {"prompt_tokens": min(len(asked.text) // 4, 4096)}})

    findings = await check_model(ModelSettings(base_url=f"{model.url}/v1", name="m"))

    assert any("only 4096 tokens" in each.text for each in findings)


def body_at(provider, name, **more):
    settings = ModelSettings(provider=provider, name=name, **more)
    return body_for(Request("dream", CHAT, 100, 0.2), settings, abilities_of(settings, Told()))


def test_only_the_older_geminis_are_given_a_temperature():
    names = ("gemini-2.5-flash", "gemini-3.8-flash", "gemini-flash-latest")

    assert ["temperature" in body_at("gemini", name) for name in names] == [True, False, False]


def test_deepseek_is_told_not_to_reason_in_its_own_way():
    body = body_at("deepseek", "deepseek-flash", reasoning_effort="none")

    assert (body["thinking"], "reasoning_effort" in body) == ({"type": "disabled"}, False)


async def test_what_a_server_has_told_stands_while_it_is_too_busy_to_tell():
    with LlamaCpp() as server:
        server.key = "llamacpp"
        endpoint = Endpoint(settings_for(server))
        await endpoint.ready()
        told, later = endpoint.told, endpoint.quirks.clock() + timedelta(hours=1)
        server.answer, endpoint.quirks.clock = lambda *_: (503, {"error": "Loading model"}), lambda: later
        await endpoint.ready()
        await endpoint.close()

    assert endpoint.told == told != Told()
