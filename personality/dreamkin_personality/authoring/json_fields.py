"""Reads JSON as card editors really write it: fields may be null, of another type or spelt another way."""

import math
import re
from dataclasses import dataclass
from typing import Self

_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True)
class Fields:
    """Each getter takes the names that a field goes by, and reads the first that is set."""

    values: dict[str, object]

    @classmethod
    def of(cls, value: object) -> Self:
        """Wrap a JSON value.

        `scanDepth` and `scan_depth` are one key. Anything but an object has no fields.
        """
        return cls({_key(key): each for key, each in value.items()} if isinstance(value, dict) else {})

    def __or__(self, other: "Fields") -> "Fields":
        """These fields, with the other's wherever these are absent or null."""
        return Fields(
            other.values | {k: v for k, v in self.values.items() if v is not None or k not in other}
        )

    def __contains__(self, name: str) -> bool:
        return _key(name) in self.values

    def get(self, *names: str) -> object:
        return next((value for name in names if _is_set(value := self.values.get(_key(name)))), None)

    def text(self, *names: str) -> str:
        return "\n".join(self.texts(*names))

    def texts(self, *names: str) -> list[str]:
        return [text for each in _members(self.get(*names)) if (text := _text(each))]

    def flag(self, *names: str, default: bool = False) -> bool:
        value = self.get(*names)
        return default if value is None else str(value).strip().lower() not in ("false", "0", "no")

    def number(self, *names: str, default: int) -> int:
        try:
            value = float(self.text(*names))
        except ValueError:
            return default
        return round(max(min(value, 1e9), -1e9)) if math.isfinite(value) else default

    def table(self, *names: str) -> "Fields":
        return Fields.of(self.get(*names))

    def tables(self, *names: str) -> list["Fields"]:
        return [Fields.of(each) for each in _members(self.get(*names)) if isinstance(each, dict)]


def _key(name: str) -> str:
    return name.strip().lower().replace("_", "")


def _is_set(value: object) -> bool:
    return value not in (None, "", [], {})


def _members(value: object) -> list[object]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    return _UNWRITABLE.sub("", str(value)).strip()
