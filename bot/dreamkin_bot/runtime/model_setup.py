"""The steps of choosing a chat model: list the providers, list their models, and test one.

`setup`, `doctor` and the studio share them, so nothing here asks or prints.
"""

import asyncio
import base64
import io
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from PIL import Image

from dreamkin_bot.chat.reply.tools.reminder_tools import SetReminder
from dreamkin_bot.chat.reply.tools.search_tools import LookUp, Present, Search
from dreamkin_bot.config.findings import Finding, fault, fine, warning
from dreamkin_bot.config.home import model_cache
from dreamkin_bot.config.model_sections import BUILT_IN_MODEL, LARGER_BUILT_IN_MODEL, ModelSettings, Tuning
from dreamkin_bot.config.providers import PROVIDERS
from dreamkin_bot.llm.abilities.discovery import list_models
from dreamkin_bot.llm.abilities.profiles import provider_of
from dreamkin_bot.llm.api_errors import FAILURES, error_for, title_of
from dreamkin_bot.llm.endpoint import Endpoint, connect
from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_bot.prompts import prompt
from dreamkin_memory import ModelError, Request, ToolCall, Turn, rehearse_dream, tokens

_AMPLE_CONTEXT = 8192
_LARGER_NEEDS_MEMORY, _LARGER_NEEDS_DISK = 7.5e9, 9e9  # bytes, to convert it
_MORE_CONTEXT = {
    "ollama": "Start Ollama with OLLAMA_CONTEXT_LENGTH=16384.",
    "lmstudio": "Load it in LM Studio with a Context Length of 16384.",
    "llamacpp": "Start llama-server with --ctx-size 16384.",
    "koboldcpp": "Start KoboldCpp with --contextsize 16384.",
    "vllm": "Start vLLM with --max-model-len 16384.",
}


@dataclass(frozen=True)
class Choice:
    """Where a model can come from."""

    key: str
    title: str
    settings: dict[str, str]  # for `[model]`. Without a `name`, one of `model_names` is still to be chosen
    needs_key: bool = False


def provider_choices() -> list[Choice]:
    """The larger built-in model is listed only on a machine that can carry it."""
    larger = "SmolLM3-3B on this machine: better, but takes minutes for a reply (a 6 GB download)"
    return [
        Choice("built-in", "A small model on this machine, for trying out", {"name": BUILT_IN_MODEL}),
        *([Choice("smollm3", larger, {"name": LARGER_BUILT_IN_MODEL})] if _can_carry_the_larger() else []),
        *(Choice(key, each.title, {"provider": key}, not each.is_local) for key, each in PROVIDERS.items()),
    ]


def source_of(current: ModelSettings, choices: Sequence[Choice]) -> str:
    """Say where the model comes from now: the key of a choice, or else its address or name."""
    if current.base_url is None:
        return next((each.key for each in choices if each.settings.get("name") == current.name), current.name)
    usual = current.provider and PROVIDERS[current.provider].url == str(current.base_url)
    return str(current.provider if usual else current.base_url)


async def model_names(settings: ModelSettings) -> list[str]:
    """List the models at an endpoint, or raise `ModelError`. The name in `settings` is not read."""
    connection = connect(settings)
    try:
        return sorted({each.id.removeprefix("models/") for each in await list_models(connection)})
    except FAILURES as error:
        raise error_for(error, connection.url, "model", connection.secrets) from error
    finally:
        await connection.close()


async def find_local_servers() -> dict[str, list[str]]:
    """Look on this machine, at each server's usual port, and give the models of those that have any."""

    async def at(provider: str) -> list[str]:
        with suppress(ModelError):
            return await model_names(ModelSettings(provider=provider, name="-"))
        return []

    local = [key for key, each in PROVIDERS.items() if each.is_local]
    return {
        key: names for key, names in zip(local, await asyncio.gather(*map(at, local)), strict=True) if names
    }


async def check_model(settings: ModelSettings, section: str = "model") -> list[Finding]:
    """Send a model the kinds of request that it will get, and say what came of them.

    A built-in model is not tried, since that would download gigabytes.
    """
    if settings.base_url is None and settings.name in (BUILT_IN_MODEL, LARGER_BUILT_IN_MODEL):
        small = settings.name == BUILT_IN_MODEL
        what = "small, and only for trying out" if small else "slow, and not tested here"
        return [warning(f"The built-in model is {what}. Choose a provider for a better one.")]
    model, title = ModelClient(Endpoint(settings, section)), f"The {title_of(section)} {settings.name}"
    done, findings = [], []
    try:
        await model.ready()
        if section == "vision_model":
            done.append(await _describe(model))
        elif section not in ("dream_model", "review_model"):
            done.append(await _reply(model))
        if section != "vision_model" and not section.startswith("models."):
            if await rehearse_dream(model):
                done.append("dreams" if section != "review_model" else "answers in JSON")
            else:
                done.append("answers in JSON")
                findings.append(
                    warning(f"{title} missed a plain fact in a trial dream, so it may remember little.")
                )
        if model.endpoint.abilities.context is None and not (model.profile.tiny or model.profile.in_process):
            findings += await _try_a_long_prompt(model, title)
    except ModelError as error:
        return [fault(error)]
    finally:
        await model.close()
    return [fine(f"{title} {' and '.join(done)}."), *findings, *_limits(model.endpoint, title)]


async def _reply(model: ModelClient) -> str:
    """A model that calls no tool is shown a call all the same, since it may make one later."""
    turns = (Turn("system", prompt("model.trial_system")), Turn("user", prompt("model.trial_question")))
    request = Request("reply", turns, max_tokens=200, temperature=0.8)
    if model.profile.tiny:
        await model.complete(request)
        return "replies"
    request = replace(request, tools=tuple(tool.offer() for tool in (Search, LookUp, Present, SetReminder)))
    first = await model.complete(replace(request, must_call=True))
    calls = first.calls or (ToolCall("call00000", Search.called, '{"query": "dog"}'),)
    results = (Turn("tool", prompt("model.trial_result"), answers=call.id) for call in calls)
    called = Turn("assistant", first.text, calls=calls, verbatim=first.verbatim)
    await model.complete(replace(request, turns=(*turns, called, *results)))
    return "replies, uses tools" if first.calls else "replies"


async def _try_a_long_prompt(model: ModelClient, title: str) -> list[Finding]:
    """An endpoint that does not tell its context shows a small one by refusing a prompt, or by cutting it."""
    filler = prompt("model.trial_result")
    text = prompt("model.filter_probe", lines=[filler] * (_AMPLE_CONTEXT // tokens(filler)))
    try:
        await model.complete(Request("check", (Turn("user", text),), 16, 0))
    except ModelError as error:
        if model.endpoint.abilities.context is None:
            return [warning(f"{title} failed on a long prompt, so set its context. {error}")]
    return []


async def _describe(model: ModelClient) -> str:
    Image.new("RGB", (64, 64), "red").save(picture := io.BytesIO(), "PNG")
    image = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    await model.complete(Request("describe", (Turn("user", prompt("describe_image.user"), image),), 300, 0.2))
    return "takes images"


def _limits(endpoint: Endpoint, title: str) -> list[Finding]:
    settings, profile = endpoint.settings, endpoint.profile
    texts = [quirk.describe(settings.name) for quirk in endpoint.quirks.current()]
    if profile.tiny:
        texts.append(f"{title} counts as tiny, and gets short prompts. If it is not, set tiny = false.")
    elif profile.context < _AMPLE_CONTEXT:
        remedy = _MORE_CONTEXT.get(
            provider_of(settings, endpoint.told) or "", "Give it 16384 or more, if you can."
        )
        texts.append(
            f"{title} has a context of only {profile.context} tokens, so prompts are cut to fit. {remedy}"
        )
    if not endpoint.declared.tools and not profile.tiny:
        texts.append(f"{title} has no tools, so it looks nothing up while it writes.")
    if unsent := sorted(settings.model_fields_set & Tuning.model_fields.keys() & endpoint.declared.omitted):
        texts.append(f"{title} takes no {' or '.join(unsent)}, so that is not sent.")
    return list(map(warning, texts))


def _can_carry_the_larger() -> bool:
    folder = next(each for each in (model_cache(), *model_cache().parents) if each.exists())
    memory = (
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if hasattr(os, "sysconf")
        else _LARGER_NEEDS_MEMORY
    )
    return memory >= _LARGER_NEEDS_MEMORY and shutil.disk_usage(folder).free >= _LARGER_NEEDS_DISK
