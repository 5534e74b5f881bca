"""Puts an endpoint's answer together from the chunks of its stream. A whole answer is a single chunk."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field

from dreamkin_bot.llm.wire.visible_text import VisibleText
from dreamkin_memory import Completion, ToolCall

_Count = Annotated[int | None, Field(ge=0, lt=2**31)]


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _Call(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()


class _Part(BaseModel):
    type: str
    text: str = ""


class _Delta(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = Field(None, validation_alias=AliasChoices("delta", "message"))
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


@dataclass
class _PartialCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""


@dataclass
class Answer:
    visible: VisibleText = field(default_factory=VisibleText)
    begun: bool = False
    finish_reason: str | None = None
    _reasoning: str | None = None
    _calls: list[_PartialCall] = field(default_factory=list)
    _usage: _Usage = field(default_factory=_Usage)

    def add(self, data: str) -> str:
        """Take in a chunk, and return what may be shown of it. Raise `ValueError` if it is no chunk."""
        chunk = _Chunk.model_validate_json(data)
        self._usage = chunk.usage or self._usage
        if not chunk.choices:
            return ""
        self.finish_reason = chunk.choices[0].finish_reason or self.finish_reason
        if (delta := chunk.choices[0].delta) is None:
            return ""
        self.begun = True
        if delta.reasoning_content is not None:
            self._reasoning = (self._reasoning or "") + delta.reasoning_content
        for call in delta.tool_calls or []:
            self._add_call(call)
        if isinstance(delta.content, list):
            return self.visible.feed("".join(part.text for part in delta.content if part.type == "text"))
        return self.visible.feed(delta.content or "")

    def finish(self) -> str:
        return self.visible.finish(cut_off=self.finish_reason == "length")

    def completion(self, model: str) -> Completion:
        return Completion(
            text=self.visible.text,
            model=model,
            cut_off=self.finish_reason == "length",
            calls=tuple(
                ToolCall(call.id or f"call{number:05}", call.name, call.arguments or "{}")
                for number, call in enumerate(self._calls)
            ),
            reasoning=self._reasoning,
            tokens_read=self._usage.prompt_tokens,
            tokens_written=self._usage.completion_tokens,
        )

    def _add_call(self, piece: _Call) -> None:
        """Gemini numbers every call 0 or not at all, so a second name starts a call as a new number does."""
        call = next((each for each in reversed(self._calls) if piece.index in (each.index, None)), None)
        if call is None or (piece.function.name and call.name and not (piece.id and piece.id == call.id)):
            self._calls.append(call := _PartialCall(piece.index, piece.id))
        arguments = piece.function.arguments
        call.name = call.name or piece.function.name or ""
        call.arguments += json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""
