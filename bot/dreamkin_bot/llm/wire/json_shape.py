"""Shows a JSON schema as the answer that it asks for. Given the schema itself, smaller models copy it."""

import json
from typing import Any

_BLANKS = {"string": "text", "integer": "whole number", "boolean": "true or false"}
_BOUNDS = {"minimum": "at least {}", "maximum": "at most {}", "format": "as an ISO {}", "description": "{}"}


def shape_of(schema: dict[str, Any]) -> str:
    def shape(part: dict[str, Any]) -> str:
        if "$ref" in part:
            return shape(schema["$defs"][part["$ref"].rpartition("/")[2]])
        if "anyOf" in part:
            said_of_all = {key: value for key, value in part.items() if key != "anyOf"}
            return " or ".join(shape(said_of_all | each) for each in part["anyOf"])
        if "enum" in part:
            return " or ".join(json.dumps(each, ensure_ascii=False) for each in part["enum"])
        if "properties" in part:
            return (
                "{" + ", ".join(f'"{key}": {shape(each)}' for key, each in part["properties"].items()) + "}"
            )
        if (kind := part.get("type", "any value")) == "array":
            return f"[{shape(part.get('items', {}))}, …]"
        notes = (wording.format(part[key]) for key, wording in _BOUNDS.items() if key in part)
        return "null" if kind == "null" else f"<{', '.join((_BLANKS.get(kind, kind), *notes))}>"

    return shape(schema)
