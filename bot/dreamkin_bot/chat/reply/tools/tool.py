"""The one way to declare a tool, and to run a model's call of it."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.types import ToolCall, ToolOffer


class Tool(BaseModel):
    """The fields are its arguments, and the docstring is what the model is told of it."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=500)

    called: ClassVar[str]

    @abstractmethod
    def run(self, installation: Installation, situation: Situation) -> Briefing:
        """The result is in the notes. This blocks."""

    @classmethod
    @cache
    def offer(cls) -> ToolOffer:
        schema = cls.model_json_schema()
        properties = {name: _plain(field) for name, field in schema["properties"].items()}
        parameters = {"type": "object", "properties": properties, "required": schema.get("required", [])}
        return ToolOffer(cls.called, schema["description"], parameters)


def use(
    tools: Mapping[str, type[Tool]], call: ToolCall, installation: Installation, situation: Situation
) -> Briefing:
    """A bad call gets an error that the model can correct itself by."""
    if call.name not in tools:
        return Briefing(notes=[f"Error: there is no such tool. Use one of {', '.join(tools)}."])
    try:
        tool = tools[call.name].model_validate_json(call.arguments or "{}")
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, e['loc'])) or 'arguments'}: {e['msg']}" for e in error.errors()[:3]
        )
        return Briefing(notes=[f"Error: {faults}. Correct the call, and make it again."])
    found = tool.run(installation, situation)
    return replace(found, remarks=[f"Used {call.name}.", *found.remarks])


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """An optional argument is just left out: some providers refuse `anyOf`, and each word is paid for."""
    merged = field | next(iter(field.get("anyOf", ())), {})
    return {key: merged[key] for key in ("type", "description") if key in merged}
