"""Requests and answers as an OpenAI-compatible endpoint spells them, given what it is known not to accept."""

import re
from enum import Enum, auto
from typing import Any

from pydantic import BaseModel, Field

from dreamkin_memory import Completion, Request, ToolCall, ToolOffer, Turn

_THINKING_TOKENS = 4096
_THOUGHT = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL | re.IGNORECASE)
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?INST\])")


class Quirk(Enum):
    NEW_CAP_NAME = auto()
    NO_TEMPERATURE = auto()
    NO_SCHEMA = auto()
    NO_JSON_MODE = auto()
    NO_FORCED_CALL = auto()
    NO_TOOLS = auto()
    THINKS = auto()  # spends output tokens on reasoning before it answers


def quirk_behind(complaint: str, request: Request, known: frozenset[Quirk]) -> Quirk | None:
    """What to leave out next time, judging by the text of a refusal."""
    complaint = complaint.lower()
    format_refused = bool(request.answer_type) and ("response_format" in complaint or "json" in complaint)
    suspects = {
        Quirk.NEW_CAP_NAME: "max_completion_tokens" in complaint,
        Quirk.NO_TEMPERATURE: "temperature" in complaint,
        Quirk.NO_FORCED_CALL: request.must_call and "tool" in complaint,
        Quirk.NO_TOOLS: bool(request.tools) and ("tool" in complaint or "function" in complaint),
        Quirk.NO_SCHEMA: format_refused,
        Quirk.NO_JSON_MODE: format_refused,
    }
    return next((quirk for quirk, named in suspects.items() if named and quirk not in known), None)


def body_for(request: Request, model: str, quirks: frozenset[Quirk]) -> dict[str, Any]:
    cap = "max_completion_tokens" if Quirk.NEW_CAP_NAME in quirks else "max_tokens"
    body: dict[str, Any] = {
        "model": model,
        "messages": [_message(turn) for turn in request.turns],
        cap: request.max_tokens + (_THINKING_TOKENS if Quirk.THINKS in quirks else 0),
    }
    if Quirk.NO_TEMPERATURE not in quirks:
        body["temperature"] = request.temperature
    if request.answer_type and Quirk.NO_SCHEMA not in quirks:
        schema = {"name": request.answer_type.__name__, "schema": request.answer_type.model_json_schema()}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif request.answer_type and Quirk.NO_JSON_MODE not in quirks:
        body["response_format"] = {"type": "json_object"}
    if request.tools and Quirk.NO_TOOLS not in quirks:
        body["tools"] = list(map(_tool, request.tools))
        if request.must_call and Quirk.NO_FORCED_CALL not in quirks:
            body["tool_choice"] = "required"
    return body


def _tool(offer: ToolOffer) -> dict[str, Any]:
    function = {"name": offer.name, "description": offer.description, "parameters": offer.parameters}
    return {"type": "function", "function": function}


def _message(turn: Turn) -> dict[str, Any]:
    # Local servers read `<|im_start|>` and its kin as the start of a new turn, wherever they stand.
    text = _CONTROL_TOKEN.sub(r"\g<0> ", turn.text)
    message: dict[str, Any] = {"role": turn.role, "content": text}
    if turn.image:
        message["content"] = [
            {"type": "text", "text": text},
            {"type": "image_url", "image_url": {"url": turn.image}},
        ]
    if turn.answers:
        message["tool_call_id"] = turn.answers
    if turn.calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in turn.calls
        ]
    if turn.calls and turn.reasoning:  # DeepSeek refuses the results of calls without it
        message["reasoning_content"] = turn.reasoning
    return message


class _Function(BaseModel):
    name: str
    arguments: str = "{}"


class _Call(BaseModel):
    id: str | None = None
    function: _Function


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(None, ge=0, lt=2**31)
    completion_tokens: int | None = Field(None, ge=0, lt=2**31)


class _Answer(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def read_answer(body: str, model: str) -> Completion:
    """Read an endpoint's answer.

    Raise `ValueError` for what else comes with status 200: a web page, an error, or half an answer.
    """
    answer = _Answer.model_validate_json(body)
    choice, usage = answer.choices[0], answer.usage or _Usage()
    content = choice.message.content or ""
    text = (
        content if isinstance(content, str) else "".join(part.text for part in content if part.type == "text")
    )
    return Completion(
        text=_THOUGHT.sub("", text).strip(),
        model=model,
        cut_off=choice.finish_reason == "length",
        calls=tuple(
            ToolCall(call.id or f"call{number:05}", call.function.name, call.function.arguments)
            for number, call in enumerate(choice.message.tool_calls or [])
        ),
        reasoning=choice.message.reasoning_content,
        tokens_read=usage.prompt_tokens,
        tokens_written=usage.completion_tokens,
    )
