"""The providers that are known by name, and what each one's own documentation says that it accepts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

JsonMode = Literal["schema", "object", "none"]

THINKING_TOKENS = 4096


@dataclass(frozen=True)
class Abilities:
    """How one model is asked. The defaults suit an endpoint of which nothing is known."""

    context: int | None = None
    max_output: int | None = None
    truncates: bool = False  # it cuts a prompt that is too long, and says nothing
    tools: bool = True
    forced_call: bool = True
    json_mode: JsonMode = "schema"
    streams_json: bool = True
    system_role: bool = True
    thinking_tokens: int = 0  # that reasoning may take, beyond the answer's own
    in_thought: bool = False  # its text begins as reasoning, of which only the end is marked
    thinks_with_tools: bool = True  # or else tools need a reasoning effort of "none"
    no_thought: Mapping[str, object] = field(default_factory=dict)  # to send in place of that effort
    wants_reasoning_back: bool = False  # with tools, on each of its earlier messages
    cap_field: str = "max_tokens"
    omitted: frozenset[str] = frozenset()
    renamed: Mapping[str, str] = field(default_factory=dict)
    cache_mark: Mapping[str, object] = field(default_factory=dict)  # for the end of a prompt's stable start
    messages_api: bool = False  # Anthropic's own format, since its OpenAI format has no caching


@dataclass(frozen=True)
class Provider:
    title: str
    url: str
    abilities: Abilities
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # exceptions, by a pattern of names
    owner: str | None = None  # the `owned_by` by which a server of one's own is told in its list of models

    @property
    def is_local(self) -> bool:
        return self.owner is not None


_LOCAL_SAMPLERS = frozenset({"top_k", "min_p", "repetition_penalty"})
_PENALTIES = frozenset({"frequency_penalty", "presence_penalty"})
_NO_SAMPLERS = _LOCAL_SAMPLERS | _PENALTIES | {"temperature", "top_p"}
_NOT_FOR_CLAUDE = _PENALTIES | {"min_p", "repetition_penalty", "stream_options"}
_CLAUDE_SAMPLERS = frozenset({"temperature", "top_p", "top_k"})  # which only the older ones take
_THINKS = {"thinking_tokens": THINKING_TOKENS}
_EPHEMERAL = {"cache_control": {"type": "ephemeral"}}
_REPEAT_PENALTY = {"repetition_penalty": "repeat_penalty"}

# Models that reason unless told not to, whoever serves them.
FAMILIES: Mapping[str, Mapping[str, Any]] = {
    r"(^|/)(o\d|gpt-([5-9]|oss))|gemini-(2\.5|[3-9]|.*latest)|magistral|reasoner|thinking": _THINKS,
    r"deepseek-r1|qwq|qwen3.*thinking": _THINKS | {"in_thought": True},
}

PROVIDERS = {
    "openai": Provider(
        "OpenAI",
        "https://api.openai.com/v1",
        Abilities(128_000, 16_384, cap_field="max_completion_tokens", omitted=_LOCAL_SAMPLERS),
        {
            r"^(o\d|gpt-[5-9])": {"omitted": _NO_SAMPLERS},
            r"^gpt-(5\.[6-9]|[6-9])": {"cache_mark": {"prompt_cache_breakpoint": {"mode": "explicit"}}},
            r"^gpt-(5\.[46]|6)": {"thinks_with_tools": False},
            # These always reason, so in this API they have no tools.
            r"^gpt-6(.*astra|\.\d-sol)": {"tools": False},
        },
    ),
    "anthropic": Provider(
        "Anthropic",
        "https://api.anthropic.com/v1",
        Abilities(
            200_000,
            32_000,
            json_mode="none",  # its own takes no schema that bounds a number
            omitted=_NOT_FOR_CLAUDE,
            cache_mark=_EPHEMERAL,
            messages_api=True,
        ),
        {
            r"opus-4-[7-9]\b": {"omitted": _NOT_FOR_CLAUDE | _CLAUDE_SAMPLERS},
            r"claude-[a-z]+-[5-9]": _THINKS
            | {"omitted": _NOT_FOR_CLAUDE | _CLAUDE_SAMPLERS, "forced_call": False},
        },
    ),
    "gemini": Provider(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        Abilities(1_048_576, 65_536, omitted=_LOCAL_SAMPLERS | _PENALTIES),
        {
            r"gemma-3": {"context": 131_072, "tools": False, "json_mode": "none", "system_role": False},
            # At a low temperature these can loop, and the newer ones ignore it.
            r"gemini-([3-9]|.*latest)": {"omitted": _NO_SAMPLERS},
        },
    ),
    "openrouter": Provider(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        Abilities(),
        {r"^~?(anthropic|qwen)/": {"cache_mark": _EPHEMERAL}},
    ),
    "deepseek": Provider(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        Abilities(
            1_000_000,
            forced_call=False,
            json_mode="object",
            thinking_tokens=THINKING_TOKENS,
            no_thought={"thinking": {"type": "disabled"}},
            wants_reasoning_back=True,
            omitted=_LOCAL_SAMPLERS | _PENALTIES,
        ),
    ),
    "mistral": Provider(
        "Mistral",
        "https://api.mistral.ai/v1",
        Abilities(32_768, omitted=frozenset({"min_p", "stream_options"})),
    ),
    "groq": Provider(
        "Groq",
        "https://api.groq.com/openai/v1",
        Abilities(
            131_072,
            json_mode="object",
            streams_json=False,
            cap_field="max_completion_tokens",
            omitted=_LOCAL_SAMPLERS | _PENALTIES,
        ),
        {r"gpt-oss": {"json_mode": "schema"}},
    ),
    "ollama": Provider(
        "Ollama",
        "http://localhost:11434/v1",
        Abilities(4096, truncates=True, forced_call=False, omitted=_LOCAL_SAMPLERS),
        owner="library",
    ),
    "lmstudio": Provider(
        "LM Studio",
        "http://localhost:1234/v1",
        Abilities(4096, truncates=True, renamed=_REPEAT_PENALTY),
        owner="organization_owner",
    ),
    "llamacpp": Provider(
        "llama.cpp", "http://localhost:8080/v1", Abilities(renamed=_REPEAT_PENALTY), owner="llamacpp"
    ),
    "koboldcpp": Provider(
        "KoboldCpp", "http://localhost:5001/v1", Abilities(truncates=True), owner="koboldcpp"
    ),
    "vllm": Provider("vLLM", "http://localhost:8000/v1", Abilities(), owner="vllm"),
}


def provider_key(typed: str) -> str:
    """Spell a provider's name as `PROVIDERS` does: "LM Studio" is "lmstudio"."""
    return "".join(filter(str.isalnum, typed.lower()))
