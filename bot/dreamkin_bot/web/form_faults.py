"""Says in plain words what is wrong with a form, and with which of its fields."""

from collections.abc import Mapping
from typing import Any

from dreamkin_memory import DreamkinError

_WORDING = {
    "missing": "This cannot be empty.",
    "string_too_short": "This cannot be empty.",
    "string_too_long": "Keep this to {max_length:,} characters.",
    "too_long": "There can be {max_length:,} of these at most, and there are {actual_length:,}.",
    "int_parsing": "Give a whole number.",
    "greater_than_equal": "Give a number of {ge:,} or more.",
    "less_than_equal": "Give a number of {le:,} or less.",
    "string_pattern_mismatch": "Give an address that starts with https://, or leave this empty.",
    "url_parsing": "Give an address that starts with http:// or https://.",
    "literal_error": "Choose one of those on offer.",
    "enum": "Choose one of those on offer.",
    "value_error": "{error}",
}


class FieldError(DreamkinError):
    """A form was refused because of one field.

    `resend` holds new values for its hidden fields, with which the same form would be accepted.
    """

    def __init__(self, field: str, text: str, resend: Mapping[str, str] | None = None) -> None:
        super().__init__(text)
        self.field, self.resend = field, resend or {}


def field_error(fault: Mapping[str, Any]) -> FieldError:
    """Word one of pydantic's faults."""
    text = _WORDING.get(fault["type"], "That cannot be read.").format(**fault.get("ctx", {}))
    field = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "")
    return FieldError(field, text[:1].upper() + text[1:])
