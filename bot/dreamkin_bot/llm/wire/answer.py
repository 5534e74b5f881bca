"""Puts an endpoint's answer together from the chunks of its stream. A whole answer is a single chunk."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from dreamkin_bot.llm.wire.refusals import RefusedError
from dreamkin_bot.llm.wire.visible_text import VisibleText
from dreamkin_memory import Completion, ToolCall, Verbatim

_Count = Annotated[int, Field(ge=0, lt=2**31)] | None
_REASONING = ("reasoning_content", "reasoning", "reasoning_details")
_SENT_BACK = (*_REASONING, "extra_content")
_GROWING = ("text", "summary", "thinking", "signature")  # the parts of reasoning that come in pieces
_FILTERED = ("content_filter", "refusal", "safety", "sensitive", "prohibited_content")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _Call(BaseModel, extra="allow"):
    index: int | None = None
    id: str | None = None
    type: str | None = None
    function: _Function = _Function()


class _Part(BaseModel):
    type: str
    text: str = ""


class _Delta(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None  # in the model's own words
    tool_calls: list[_Call] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    extra_content: dict[str, Any] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = Field(None, validation_alias=AliasChoices("delta", "message"))
    finish_reason: str | None = None
    error: Any = None


class _Usage(BaseModel):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    total_tokens: _Count = None
    cached: _Count = Field(
        None,
        validation_alias=AliasChoices(
            AliasPath("prompt_tokens_details", "cached_tokens"), "prompt_cache_hit_tokens"
        ),
    )
    stored: _Count = Field(None, validation_alias=AliasPath("prompt_tokens_details", "cache_write_tokens"))
    reasoning: _Count = Field(
        None, validation_alias=AliasPath("completion_tokens_details", "reasoning_tokens")
    )

    @property
    def written(self) -> int:
        """Gemini leaves its reasoning out of all but the total."""
        beyond = self.total_tokens - self.prompt_tokens if self.total_tokens and self.prompt_tokens else 0
        return max(self.completion_tokens or 0, beyond)


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = Field(None, validation_alias=AliasChoices(AliasPath("x_groq", "usage"), "usage"))


@dataclass
class _PartialCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""
    extras: dict[str, Any] = field(default_factory=dict)


@dataclass
class Answer:
    visible: VisibleText = field(default_factory=VisibleText)
    begun: bool = False
    finish_reason: str | None = None
    usage: _Usage = field(default_factory=_Usage)
    _extras: dict[str, Any] = field(default_factory=dict)
    _calls: list[_PartialCall] = field(default_factory=list)
    _thought_apart: bool = False

    @property
    def cut_off(self) -> bool:
        return self.finish_reason in ("length", "model_length")

    @property
    def reasoned(self) -> bool:
        return self._thought_apart or self.visible.reasoned or bool(self.usage.reasoning)

    @property
    def wrote_unseen(self) -> bool:
        """Whether it is charged for far more than it shows, as when reasoning is not reported."""
        return not self._calls and self.usage.written > 2 * len(self.visible.text.encode()) + 20

    def add(self, data: object) -> str:
        """Take in a chunk, and return what may be shown of it. Raise `ValueError` if it is no chunk."""
        first = data[0] if isinstance(data, list) and data else data
        if isinstance(first, dict) and (first.get("error") or first.get("object") == "error"):
            raise RefusedError(200, first)
        chunk = _Chunk.model_validate(data)
        if chunk.usage:
            self.usage = self.usage.model_copy(update=chunk.usage.model_dump(exclude_none=True))
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self.finish_reason = choice.finish_reason or self.finish_reason
        reason = (choice.finish_reason or "").lower()
        if choice.error or reason.startswith(_BROKEN_OFF) or "malformed" in reason:
            raise RefusedError(200, choice.error or f"it ended with {reason}")
        if reason.startswith(_FILTERED):
            raise RefusedError(200, "stopped by a content filter")
        return self._add_delta(choice.delta) if choice.delta else ""

    def finish(self) -> str:
        rest = self.visible.finish(cut_off=self.cut_off and not self._thought_apart)
        for written in [] if self._calls else self.visible.written_calls:  # which the server left unparsed
            with suppress(ValidationError):
                self._add_call(_Call(function=_Function.model_validate_json(written)))
        return rest

    def completion(self, model: str, *, with_calls: bool) -> Completion:
        named = [call for call in self._calls if call.name and with_calls]
        calls = {call.id or f"call{number:05}": call for number, call in enumerate(named)}
        return Completion(
            text=self.visible.text,
            model=model,
            cut_off=self.cut_off,
            calls=tuple(ToolCall(key, call.name, call.arguments or "{}") for key, call in calls.items()),
            verbatim=Verbatim(model, self._extras, {key: call.extras for key, call in calls.items()}),
            tokens_read=self.usage.prompt_tokens,
            tokens_written=self.usage.written or None,
            tokens_from_cache=self.usage.cached or 0,
            tokens_into_cache=self.usage.stored or 0,
        )

    def _add_delta(self, delta: _Delta) -> str:
        self.begun = True
        for key in _SENT_BACK:
            if (more := getattr(delta, key)) is not None:
                self._extras[key] = _joined(self._extras.get(key), more)
        for call in delta.tool_calls or []:
            self._add_call(call)
        parts = delta.content if isinstance(delta.content, list) else []
        if any(getattr(delta, key) for key in _REASONING) or any(part.type == "thinking" for part in parts):
            self._thought_apart, self.visible.holding = True, False
        text = delta.content if isinstance(delta.content, str) else delta.refusal
        return self.visible.feed(text or "".join(part.text for part in parts if part.type == "text"))

    def _add_call(self, piece: _Call) -> None:
        """Gemini numbers every call 0 or not at all, so a second name starts a call as a new number does."""
        call = next((each for each in reversed(self._calls) if piece.index in (each.index, None)), None)
        if call is None or (piece.function.name and call.name and not (piece.id and piece.id == call.id)):
            taken = piece.id in (each.id for each in self._calls)
            self._calls.append(call := _PartialCall(piece.index, None if taken else piece.id))
        arguments = piece.function.arguments
        call.name = call.name or piece.function.name or ""
        call.arguments += json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""
        call.extras |= piece.model_extra or {}


def _joined(so_far: Any, more: Any) -> Any:  # noqa: ANN401  (both are of one of three types)
    if isinstance(more, str):
        return (so_far or "") + more
    if isinstance(more, dict):
        return (so_far or {}) | more
    blocks = so_far or []
    for block in more:
        last = blocks[-1] if blocks else {}
        if (
            blocks
            and "data" not in block
            and all(block.get(key) == last.get(key) for key in ("type", "index"))
        ):
            last |= block | {
                key: f"{last.get(key) or ''}{block[key] or ''}" for key in _GROWING if key in block
            }
        else:
            blocks.append(dict(block))
    return blocks
