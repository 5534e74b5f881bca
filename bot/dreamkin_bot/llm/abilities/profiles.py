"""What a model can do: its provider's profile, then what its endpoint tells, and then the settings."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from dreamkin_bot.config.model_sections import ModelSettings
from dreamkin_bot.config.providers import FAMILIES, PROVIDERS, THINKING_TOKENS, Abilities, JsonMode

_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+(?:\.\d+)?)b|([1-9]\d+(?:\.\d+)?)m)(?![a-z\d])")
_TINY_UNDER = 3e9


@dataclass(frozen=True)
class Told:
    """What an endpoint says of a model, where it says anything."""

    provider: str | None = None
    context: int | None = None
    max_output: int | None = None
    tools: bool | None = None
    json_mode: JsonMode | None = None
    reasoning: bool | None = None
    parameters: float | None = None

    def updated(self, later: "Told") -> "Told":
        """What is left unsaid stands, since a server that is busy or has unloaded the model says little."""
        return replace(self, **{key: value for key, value in vars(later).items() if value is not None})


def provider_of(settings: ModelSettings, told: Told | None = None) -> str | None:
    if settings.base_url is None:
        return "llamacpp"
    hosted = (
        key
        for key, each in PROVIDERS.items()
        if not each.is_local and each.url.startswith(f"https://{settings.base_url.host}/")
    )
    named = settings.provider if settings.provider in PROVIDERS else None
    return named or next(hosted, None) or (told.provider if told else None)


def abilities_of(settings: ModelSettings, told: Told) -> Abilities:
    provider = PROVIDERS.get(provider_of(settings, told) or "")
    abilities = provider.abilities if provider else Abilities()
    for pattern, changes in (*FAMILIES.items(), *(provider.models.items() if provider else ())):
        if re.search(pattern, settings.name, re.IGNORECASE):
            abilities = replace(abilities, **changes)
    for source in (told, settings):
        given = {
            key: getattr(source, key, None)
            for key in ("context", "max_output", "tools", "json_mode", "system_role")
        }
        abilities = replace(abilities, **{key: value for key, value in given.items() if value is not None})
    if settings.reasoning is False:
        return replace(abilities, thinking_tokens=0, in_thought=False)
    if settings.reasoning or told.reasoning or settings.reasoning_effort not in (None, "none"):
        return replace(abilities, thinking_tokens=THINKING_TOKENS)
    return abilities


def is_tiny(settings: ModelSettings, told: Told) -> bool:
    parameters = told.parameters or parameters_in(PurePath(settings.name).name)
    return bool(parameters and parameters < _TINY_UNDER) if settings.tiny is None else settings.tiny


def parameters_in(text: str) -> float | None:
    """Read a model's size from a name such as "qwen3:1.7b"."""
    sizes = _SIZE.findall(text.lower())
    return max((float(b) * 1e9 if b else float(m) * 1e6 for b, m in sizes), default=None)
