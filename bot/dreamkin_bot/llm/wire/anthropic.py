"""Translates to and from Anthropic's Messages API, so that the rest knows only the OpenAI format."""

from itertools import groupby

from pydantic_core import from_json

from dreamkin_bot.llm.wire.request_body import Body

_FINISHES = {"max_tokens": "length", "model_context_window_exceeded": "length"}


def as_messages(body: Body) -> Body:
    rest = dict(body)
    messages = rest.pop("messages")
    turns = groupby(
        (each for each in messages if each["role"] != "system"), lambda each: each["role"] == "assistant"
    )
    rest["messages"] = [
        {
            "role": "assistant" if own else "user",
            "content": [block for each in run for block in _blocks(each)],
        }
        for own, run in turns
    ]
    if system := [block for each in messages if each["role"] == "system" for block in _blocks(each)]:
        rest["system"] = system
    if "tools" in rest:
        offers = (tool["function"] for tool in rest["tools"])
        rest["tools"] = [
            {"name": each["name"], "description": each["description"], "input_schema": each["parameters"]}
            for each in offers
        ]
    if rest.get("tool_choice") == "required":
        rest["tool_choice"] = {"type": "any"}
    if "stop" in rest:
        rest["stop_sequences"] = rest.pop("stop")
    if "temperature" in rest:
        rest["temperature"] = min(rest["temperature"], 1)
    if (effort := rest.pop("reasoning_effort", "none")) != "none":
        rest.setdefault("output_config", {"effort": effort})
    return rest


def _blocks(message: Body) -> list[Body]:
    content = message["content"]
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}]
    blocks = [
        {key: value for key, value in thought.items() if key != "index"}
        for thought in message.get("reasoning_details", ())
    ]
    parts: list[Body] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for part in parts:
        if part["type"] == "image_url":
            kind, _, data = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
            blocks.append({"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}})
        elif part["text"].strip():
            blocks.append(part)
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], from_json(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return blocks


def as_chunks(event: Body) -> list[Body]:
    """Translate one event of a stream, or a whole message."""
    match event:
        case {"type": "message", "content": list(blocks)}:
            return [*(_delta(number, block) for number, block in enumerate(blocks)), _ending(event, event)]
        case {"type": "message_start", "message": dict(message)}:
            return [_ending(message, message)]
        case {"type": "content_block_start", "index": int(index), "content_block": dict(block)}:
            return [_delta(index, block)]
        case {"type": "content_block_delta", "index": int(index), "delta": dict(block)}:
            return [_delta(index, block)]
        case {"type": "message_delta", "delta": dict(delta)}:
            return [_ending(delta, event)]
    return [event]


def _delta(index: int, block: Body) -> Body:
    delta: Body = {"content": block.get("text")}
    if block.get("type") in ("tool_use", "input_json_delta"):
        function = {"name": block.get("name"), "arguments": block.get("input") or block.get("partial_json")}
        delta["tool_calls"] = [{"index": index, "id": block.get("id"), "function": function}]
    elif block.get("type") in ("thinking", "thinking_delta", "signature_delta", "redacted_thinking"):
        kind = "redacted_thinking" if "data" in block else "thinking"
        delta["reasoning_details"] = [block | {"type": kind, "index": index}]
    return {"choices": [{"delta": delta}]}


def _ending(stopped: Body, counted: Body) -> Body:
    reason, usage = stopped.get("stop_reason"), counted.get("usage") or {}
    counts: Body = {"completion_tokens": usage.get("output_tokens")}
    if usage.get("input_tokens") is not None:  # which leaves out those that met the cache
        cached, stored = (usage.get(f"cache_{way}_input_tokens") or 0 for way in ("read", "creation"))
        counts["prompt_tokens"] = usage["input_tokens"] + cached + stored
        counts["prompt_tokens_details"] = {"cached_tokens": cached, "cache_write_tokens": stored}
    return {"choices": [{"delta": {}, "finish_reason": _FINISHES.get(reason or "", reason)}], "usage": counts}
