"""A request as an OpenAI-compatible endpoint spells it, given what the model is able to take."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic_core import from_json

from dreamkin_bot.config.model_sections import ModelSettings
from dreamkin_bot.config.providers import Abilities
from dreamkin_bot.llm.wire.json_shape import shape_of
from dreamkin_bot.prompts import prompt
from dreamkin_memory import Request, ToolOffer, Turn

Body = dict[str, Any]

_SAMPLERS = (
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "stop",
)
_SHORTEST_ANSWER = 256  # to which a full context may squeeze one
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>|turn\|>)|\[(?=/?INST\])")


def body_for(request: Request, settings: ModelSettings, abilities: Abilities) -> Body:
    body: Body = {
        "model": settings.name,
        "messages": _messages(request, settings.name, abilities),
        abilities.cap_field: cap_for(request, abilities),
        "temperature": request.temperature,
    }
    if "stream" not in abilities.omitted and (abilities.streams_json or not request.answer_type):
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    for name in (*(_SAMPLERS if request.purpose == "reply" else ()), "reasoning_effort"):
        if (value := getattr(settings, name)) not in (None, ()):
            body[abilities.renamed.get(name, name)] = value
    if settings.reasoning_effort == "none" and abilities.no_thought:
        del body["reasoning_effort"]
        body |= abilities.no_thought
    if request.answer_type and abilities.json_mode == "schema":
        schema = {"name": request.answer_type.__name__, "schema": request.answer_type.model_json_schema()}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif request.answer_type and abilities.json_mode == "object":
        body["response_format"] = {"type": "json_object"}
    if request.tools and abilities.tools:
        body["tools"] = list(map(_tool, request.tools))
        body |= {"tool_choice": "required"} if request.must_call and abilities.forced_call else {}
        body |= {} if abilities.thinks_with_tools else {"reasoning_effort": "none"}
    return {key: value for key, value in (body | settings.extra_body).items() if key not in abilities.omitted}


def cap_for(request: Request, abilities: Abilities) -> int:
    """The most tokens to ask for: the answer's and the reasoning's, as far as the model has room."""
    cap = request.max_tokens + abilities.thinking_tokens
    if abilities.context:
        left = abilities.context - size_for(request, abilities)
        cap = min(cap, max(left, least_answer(request)))
    return min(cap, abilities.max_output or cap)


def size_for(request: Request, abilities: Abilities) -> int:
    """The prompt's tokens, with a twentieth more for the chat template."""
    return (request if abilities.tools else replace(request, tools=())).size * 21 // 20


def least_answer(request: Request) -> int:
    return min(request.max_tokens, _SHORTEST_ANSWER)


def _tool(offer: ToolOffer) -> Body:
    function = {"name": offer.name, "description": offer.description, "parameters": offer.parameters}
    return {"type": "function", "function": function}


def _messages(request: Request, model: str, abilities: Abilities) -> list[Body]:
    turns = list(request.turns)
    foreign = any(turn.verbatim and turn.verbatim.model != model for turn in turns)  # so it is not signed
    if any(turn.calls for turn in turns) and (foreign or not abilities.tools):
        turns = _without_calls(turns)
    if request.answer_type and abilities.json_mode != "schema":
        form = prompt("model.answer_form", shape=shape_of(request.answer_type.model_json_schema()))
        turns[0] = replace(turns[0], text=f"{turns[0].text}\n\n{form}")
    if not abilities.system_role:
        turns = _merged([replace(turn, role="user") if turn.role == "system" else turn for turn in turns])
    messages = [_message(turn, abilities, with_tools=bool(request.tools)) for turn in turns]
    if (
        request.purpose == "reply"
        and abilities.cache_mark
        and abilities.omitted.isdisjoint(abilities.cache_mark)
    ):
        latest = max((number for number, turn in enumerate(turns) if turn.role == "user"), default=0)
        for stable in (messages[number] for number in {0, latest - 1} if 0 <= number < latest):
            if isinstance(stable["content"], str) and stable["content"]:
                stable["content"] = [{"type": "text", "text": stable["content"], **abilities.cache_mark}]
    return messages


def _without_calls(turns: Sequence[Turn]) -> list[Turn]:
    """Give what tools found as notes, before the message that is being answered."""
    found = prompt("model.found", results=[turn.text for turn in turns if turn.role == "tool"])
    *earlier, last = (turn for turn in turns if turn.role != "tool" and not turn.calls)
    return [*earlier, replace(last, text=f"{found}\n\n{last.text}")]


def _merged(turns: Sequence[Turn]) -> list[Turn]:
    runs = [list(run) for _, run in groupby(turns, lambda turn: (turn.role, turn.answers))]
    return [replace(run[-1], text="\n\n".join(turn.text for turn in run)) for run in runs]


def _message(turn: Turn, abilities: Abilities, *, with_tools: bool) -> Body:
    # Local servers read `<|im_start|>` and its kin as the start of a new turn, wherever they stand.
    text = _CONTROL_TOKEN.sub(r"\g<0> ", turn.text)
    message: Body = {"role": turn.role, "content": text}
    if turn.image:
        message["content"] = [
            {"type": "text", "text": text},
            {"type": "image_url", "image_url": {"url": turn.image}},
        ]
    if turn.answers:
        message["tool_call_id"] = turn.answers
    if turn.role == "assistant" and with_tools and abilities.wants_reasoning_back:
        message["reasoning_content"] = ""
    if turn.calls:
        message["tool_calls"] = [
            {
                **(turn.verbatim.calls.get(call.id, {}) if turn.verbatim else {}),
                "id": call.id,
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": call.arguments if is_object(call.arguments) else "{}",
                },
            }
            for call in turn.calls
        ]
        message |= turn.verbatim.message if turn.verbatim else {}
    return {key: value for key, value in message.items() if key not in abilities.omitted}


def is_object(arguments: str) -> bool:
    """Whether a call's arguments can be sent back. Servers refuse a history in which they are broken."""
    try:
        return isinstance(from_json(arguments), dict)
    except ValueError:
        return False
