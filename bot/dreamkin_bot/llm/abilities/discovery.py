"""Asks an endpoint which models it has, what kind of server it is, and how much context a model has there."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from dreamkin_bot.config.model_sections import ModelSettings
from dreamkin_bot.config.providers import PROVIDERS, JsonMode
from dreamkin_bot.llm.abilities.profiles import Told, parameters_in, provider_of
from dreamkin_bot.llm.wire.connection import Connection
from dreamkin_bot.llm.wire.refusals import RefusedError

_LOADING_SECONDS = 60
_CONTEXT_FIELDS = (
    "context_length",
    "context_window",
    "max_context_length",
    "max_model_len",
    "max_input_tokens",
)


class Listed(BaseModel):
    """One of an endpoint's models. Each provider has its own names for the same things."""

    id: str
    owned_by: str | None = None
    context: int | None = Field(
        None, validation_alias=AliasChoices(AliasPath("meta", "n_ctx"), *_CONTEXT_FIELDS)
    )
    max_output: int | None = Field(
        None,
        validation_alias=AliasChoices(
            AliasPath("top_provider", "max_completion_tokens"), "max_completion_tokens", "max_tokens"
        ),
    )
    parameters: float | None = Field(None, validation_alias=AliasPath("meta", "n_params"))
    tools: bool | None = Field(None, validation_alias=AliasPath("capabilities", "function_calling"))
    supported_parameters: list[str] | None = None


class _Listing(BaseModel):
    data: list[Listed] | None


async def list_models(connection: Connection) -> list[Listed]:
    return _Listing.model_validate(await connection.fetch("models")).data or []


def server_kind(listed: list[Listed]) -> str | None:
    owners = {each.owned_by for each in listed}
    return next((key for key, each in PROVIDERS.items() if each.owner and each.owner in owners), None)


async def ask_about(connection: Connection, settings: ModelSettings) -> Told:
    """Whatever an endpoint will not say, or says in an unknown form, is left open."""
    listed: list[Listed] = []
    with suppress(RefusedError, ValueError):
        listed = await list_models(connection)
    provider = provider_of(settings, Told(server_kind(listed)))
    named = [
        each for each in listed if each.id.removeprefix("models/") == settings.name.removeprefix("models/")
    ]
    serves_one = len(listed) == 1 and provider in ("llamacpp", "koboldcpp")  # under any name
    found = listed if serves_one else named
    told = _from_listing(found[0], provider) if found else Told(provider)
    if (ask := _OWN_ROUTES.get(provider)) and not told.context:
        with suppress(RefusedError, ValueError, LookupError, TypeError, AttributeError):
            return await ask(connection, settings.name, told)
    return told


def _from_listing(model: Listed, provider: str | None) -> Told:
    told = Told(
        provider, model.context or None, model.max_output or None, model.tools, parameters=model.parameters
    )
    if not (takes := model.supported_parameters):
        return told
    loose: JsonMode = "object" if "response_format" in takes else "none"
    json_mode = "schema" if "structured_outputs" in takes else loose
    return replace(told, tools="tools" in takes, json_mode=json_mode, reasoning="reasoning" in takes)


async def _ollama(connection: Connection, name: str, told: Told) -> Told:
    """Only a loaded model tells its real context, which is far below what it was trained for."""
    context = await _loaded_in_ollama(connection, name)
    shown: dict[str, Any] = {}
    with suppress(RefusedError):
        shown = await connection.fetch("../api/show", {"model": name})
    if own := re.search(r"^num_ctx\s+(\d+)", shown.get("parameters", ""), re.MULTILINE):
        context = context or own[1]
    elif name.endswith("cloud") or connection.url.host == "ollama.com":
        trained = (
            value for key, value in shown.get("model_info", {}).items() if key.endswith(".context_length")
        )
        context = next(trained, None)
    if not context and shown:
        with suppress(RefusedError, TimeoutError):
            # With no prompt, this only loads the model.
            await connection.fetch("../api/generate", {"model": name}, seconds=_LOADING_SECONDS)
            context = await _loaded_in_ollama(connection, name)
    can = shown.get("capabilities")
    return Told(
        "ollama",
        int(context) if context else None,
        tools="tools" in can if can else None,
        reasoning="thinking" in can if can else None,
        parameters=parameters_in(shown.get("details", {}).get("parameter_size", "")),
    )


async def _loaded_in_ollama(connection: Connection, name: str) -> int | str | None:
    loaded = (await connection.fetch("../api/ps"))["models"] or []
    return next(
        (each.get("context_length") for each in loaded if each["name"] in (name, f"{name}:latest")), None
    )


async def _lm_studio(connection: Connection, name: str, told: Told) -> Told:
    models = (await connection.fetch("../api/v0/models"))["data"]
    context = next((each.get("loaded_context_length") for each in models if each["id"] == name), None)
    return replace(told, context=int(context) if context else None)


async def _llama_cpp(connection: Connection, name: str, told: Told) -> Told:
    props = await connection.fetch("../props")
    return replace(told, context=int(props["default_generation_settings"]["n_ctx"]) or None)


async def _kobold_cpp(connection: Connection, name: str, told: Told) -> Told:
    return replace(
        told, context=int((await connection.fetch("../api/extra/true_max_context_length"))["value"])
    )


_OWN_ROUTES = {
    "ollama": _ollama,
    "lmstudio": _lm_studio,
    "llamacpp": _llama_cpp,
    "koboldcpp": _kobold_cpp,
    None: _ollama,  # whose list does not give it away, if all its models are from other people
}
