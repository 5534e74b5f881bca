"""The one way to declare a tool, and to run a model's call of it."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cache
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.config.chat_sections import SafetySettings
from dreamkin_bot.prompts import prompt
from dreamkin_memory import MemoryService, ToolCall, ToolOffer


@dataclass(frozen=True)
class ToolContext:
    """What a tool may use."""

    memory: MemoryService
    situation: Situation
    safety: SafetySettings
    default_zone: tzinfo


class Tool(BaseModel):
    """The fields are its arguments, and the docstring is what the model is told of it."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=500)

    called: ClassVar[str]

    @abstractmethod
    def run(self, context: ToolContext) -> Briefing:
        """Carry out the call. The result is in the notes. This blocks."""

    @classmethod
    @cache
    def offer(cls) -> ToolOffer:
        schema = cls.model_json_schema()
        properties = {name: _plain(field) for name, field in schema["properties"].items()}
        parameters = {"type": "object", "properties": properties, "required": schema.get("required", [])}
        return ToolOffer(cls.called, schema["description"], parameters)


def use(tools: Mapping[str, type[Tool]], call: ToolCall, context: ToolContext) -> Briefing:
    """Run a model's call of a tool. A bad call gets an error that the model can correct itself by."""
    if call.name not in tools:
        return Briefing(notes=[prompt("tool_results.unknown_tool", names=list(tools))])
    try:
        tool = tools[call.name].model_validate_json(call.arguments or "{}")
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, e['loc'])) or 'arguments'}: {e['msg']}" for e in error.errors()[:3]
        )
        return Briefing(notes=[prompt("tool_results.bad_call", faults=faults)])
    found = tool.run(context)
    asked = ", ".join(map(str, tool.model_dump(exclude_defaults=True).values()))
    return replace(found, tool=call.name, asked=asked)


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """Simplify an argument's schema.

    An optional argument is just left out: some providers refuse `anyOf`, and each word is paid for.
    """
    merged = field | next(iter(field.get("anyOf", ())), {})
    return {key: merged[key] for key in ("type", "enum", "description") if key in merged}
