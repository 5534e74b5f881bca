"""The settings that choose a model, say what it can do, and tune how it writes."""

import json
import re
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    HttpUrl,
    JsonValue,
    SecretStr,
    StringConstraints,
    field_validator,
    model_validator,
)
from pydantic_settings import NoDecode

from dreamkin_bot.config.providers import PROVIDERS, JsonMode, provider_key
from dreamkin_memory import Section, Token

BUILT_IN_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LARGER_BUILT_IN_MODEL = "HuggingFaceTB/SmolLM3-3B"
IN_PROCESS = "builtin"  # as a provider
DEFAULT_MODEL = "default"  # the chat model, among the named ones

_Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Tuning(Section):
    temperature: float | None = Field(None, ge=0, le=2, examples=[0.9])
    """In place of `reply.temperature`. This and the next seven apply to replies, not to dreams or review."""

    top_p: float | None = Field(None, ge=0, le=1, examples=[0.95])
    """Choose among the likeliest words that together have this probability."""

    top_k: int | None = Field(None, ge=0, examples=[40])
    """Choose among this many of the likeliest words."""

    min_p: float | None = Field(None, ge=0, le=1, examples=[0.05])
    """Leave out words with less than this share of the likeliest one's probability."""

    frequency_penalty: float | None = Field(None, ge=-2, le=2, examples=[0.3])
    """How much a word is held back each time it is used."""

    presence_penalty: float | None = Field(None, ge=-2, le=2, examples=[0.3])
    """How much a word is held back once it has been used."""

    repetition_penalty: float | None = Field(None, gt=0, examples=[1.1])
    """The same as a factor, which local servers take."""

    stop: Annotated[tuple[Annotated[str, StringConstraints(strip_whitespace=False)], ...], NoDecode] = Field(
        (), examples=[["\nUser:"]]
    )
    """Texts at which a reply ends."""

    reasoning_effort: Annotated[str, _Lower] | None = Field(None, examples=["low"])
    """How long the model reasons, in the provider's own word, such as none, low or high."""

    headers: dict[str, SecretStr] = Field({}, examples=[{"X-Title": "Dreamkin"}])
    """Further headers for every request."""

    extra_body: dict[str, JsonValue] = Field({}, examples=[{"seed": 7}])
    """Further fields for every request's body. Each replaces Dreamkin's, or the model's, whole."""

    @field_validator("stop", mode="before")
    @classmethod
    def _one_or_many(cls, given: object) -> object:
        if isinstance(given, str):
            return json.loads(given) if given.startswith('["') else (given,)
        return given

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not re.fullmatch(
                r"[ -~]*", value.get_secret_value()
            ):
                raise ValueError(
                    f"{name} cannot be sent. Use plain ASCII on one line, and no space in a name."
                )
        return headers


class _Address(Section):
    provider: str | None = Field(None, examples=["openrouter"])
    """One of openai, anthropic, gemini, openrouter, deepseek, mistral, groq, ollama, lmstudio, llamacpp,
    koboldcpp, vllm or built-in. It sets `base_url`, and is itself recognised from that where it can be."""

    base_url: HttpUrl | None = Field(None, examples=["http://localhost:11434/v1"])
    """Any OpenAI-compatible endpoint, usually ending in /v1."""

    api_key: Token | None = Field(None, examples=["..."])
    """The endpoint's key, if it needs one."""

    @field_validator("provider")
    @classmethod
    def _is_known(cls, typed: str | None) -> str | None:
        if typed and provider_key(typed) not in (*PROVIDERS, IN_PROCESS):
            raise ValueError(
                f"choose from {', '.join(PROVIDERS)} or built-in. For another, set only base_url."
            )
        return typed and provider_key(typed)

    @model_validator(mode="before")
    @classmethod
    def _at_its_usual_address(cls, given: Any) -> Any:  # noqa: ANN401  (whatever was written)
        if isinstance(given, dict) and (provider := PROVIDERS.get(provider_key(str(given.get("provider"))))):
            return {"base_url": provider.url} | given
        return given


class _Profile(Section):
    context: int | None = Field(None, ge=512, examples=[32_768])
    """How many tokens it reads and writes in one call. This and the next six overrule its profile."""

    max_output: int | None = Field(None, ge=16, examples=[8192])
    """The most tokens that it writes in one call."""

    tools: bool | None = Field(None, examples=[False])
    """Whether it can call tools."""

    json_mode: Annotated[JsonMode, _Lower] | None = Field(None, examples=["object"])
    """How it is held to JSON: by a "schema", as any "object", or by "none" but the prompt."""

    system_role: bool | None = Field(None, examples=[False])
    """Whether it takes a system message."""

    reasoning: bool | None = Field(None, examples=[True])
    """Whether it reasons before it answers, and so needs room for that."""

    tiny: bool | None = Field(None, examples=[False])
    """Whether it gets short, plain prompts and no tools. By default, if it has under 3B parameters."""

    sees: bool | None = Field(None, examples=[True])
    """Whether it is shown the picture that it answers. By default, if it is also the `vision_model`."""

    timeout_seconds: float = Field(120, gt=0)
    """How long an endpoint has for its whole answer. A model in this process has no limit."""

    retry_seconds: float = Field(30, ge=0)
    """For how long a timeout, a rate limit or a server's error may be tried again, twice at most."""

    input_price: float | None = Field(None, ge=0, examples=[0.4])
    """What a million tokens cost to read, in any one currency. With prices, usage is shown in money."""

    output_price: float | None = Field(None, ge=0, examples=[1.6])
    """What a million tokens cost to write."""

    cached_price: float | None = Field(None, ge=0, examples=[0.04])
    """What a million tokens cost to read from the provider's cache, if that is not `input_price`."""

    cache_write_price: float | None = Field(None, ge=0, examples=[0.5])
    """What a million tokens cost to put into that cache, likewise."""


class _ChatName(Section):
    name: str = BUILT_IN_MODEL
    """The model's name at its endpoint. With no endpoint: a SmolLM2 or SmolLM3 model on Hugging Face, a GGUF
    file there (owner/repository/file.gguf), or the path of a GGUF file."""


class ModelSettings(Tuning, _Profile, _Address, _ChatName):
    """The chat model. With no `provider` or `base_url`, it is downloaded and runs on this machine."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.base_url and "name" not in self.model_fields_set:
            chosen = "provider" if self.provider else "base_url"
            raise ValueError(f"{chosen} is set but name is not. Set model.name to the model that it serves.")
        if self.api_key and not self.base_url:
            raise ValueError("api_key is set but base_url is not. Set model.base_url to the endpoint.")
        return self

    def tuned(self, tuning: Tuning) -> Self:
        changes = {key: getattr(tuning, key) for key in tuning.model_fields_set & set(Tuning.model_fields)}
        both = {"headers": self.headers | tuning.headers, "extra_body": self.extra_body | tuning.extra_body}
        return self.model_copy(update=changes | both)


class OtherModelSettings(Tuning, _Profile, _Address):
    name: str | None = Field(None, examples=["..."])
    """The model's name. Any other setting of `[model]` may stand beside it. With no `provider` or `base_url`,
    it is at the chat model's endpoint."""

    def beside(self, chat: ModelSettings) -> ModelSettings | None:
        """This model's settings in full. The chat model's key goes only to the chat model's endpoint."""
        if self.name is None:
            return None
        inherited = ["timeout_seconds", "retry_seconds"]
        if not self.base_url and not self.provider:
            inherited += ["provider", "base_url", "api_key", "headers"]
        own = {key: getattr(self, key) for key in self.model_fields_set}
        return ModelSettings().model_copy(update={key: getattr(chat, key) for key in inherited} | own)


class DreamModelSettings(OtherModelSettings):
    """Another model for dreams, which nobody waits for, in place of the chat model."""


class ReviewModelSettings(OtherModelSettings):
    """Another model for the critic and for judging signs of self-harm, in place of the chat model."""


class FallbackModelSettings(OtherModelSettings):
    """The model to use when another has failed."""


class VisionModelSettings(OtherModelSettings):
    """The model that describes images for the log. It may be the chat model, if that can see."""


class TranscriptionModelSettings(OtherModelSettings):
    """The model that writes down voice notes, such as whisper-1."""


class SpeechModelSettings(OtherModelSettings):
    """The model that reads a reply aloud when it answers a voice note, such as gpt-4o-mini-tts or kokoro."""

    voice: str = "alloy"
    """The endpoint's name for the voice of any character that has none under `[characters]`."""


class NamedModelSettings(OtherModelSettings):
    """A further model, to which the operator can switch a place or a character with `/admin model`."""


class CharacterModelSettings(Tuning):
    """One character's own way of writing. It takes the settings of `[model]` from `temperature` on."""

    model: Annotated[str, _Lower] | None = Field(None, examples=["default"])
    """Which of `[models]` it speaks with, until `/admin model` chooses another."""

    voice: str | None = Field(None, examples=["onyx"])
    """Its voice at `speech_model`."""
