"""Requests as an OpenAI-compatible endpoint spells them, given what it is known not to accept."""

import re
from enum import Enum, auto
from typing import Any

from dreamkin_memory import Request, ToolOffer, Turn

_THINKING_TOKENS = 4096
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?INST\])")


class Quirk(Enum):
    NEW_CAP_NAME = auto()
    NO_TEMPERATURE = auto()
    NO_USAGE = auto()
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
        Quirk.NO_USAGE: "stream_options" in complaint,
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
        "stream": True,
        "messages": [_message(turn) for turn in request.turns],
        cap: request.max_tokens + (_THINKING_TOKENS if Quirk.THINKS in quirks else 0),
    }
    if Quirk.NO_USAGE not in quirks:
        body["stream_options"] = {"include_usage": True}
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
