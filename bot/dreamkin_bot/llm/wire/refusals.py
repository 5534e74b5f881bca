"""Reads an endpoint's refusal, in whichever shape it comes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus

from pydantic_core import from_json

# Only these are read. Others, such as `input` and `failed_generation`, repeat what people have said.
_WORDS = ("error", "errors", "message", "detail", "loc", "msg", "metadata", "raw", "reasons")
_CODES = ("code", "type", "param", "status", "innererror", "error_type", "n_ctx")
_DEEPEST = 8
_LONGEST = 2000

_FILTER = (
    r"content.?(filter|policy|management|exists risk|moderation)|responsibleai|flagged|prohibited.content|"
    r"data.?inspection|(inappropriate|sensitive|unsafe) content|usage polic|safety (system|filter|reason)|"
    r"blocked.*(safety|guardrail)|guardrail.*block|moderation|violates .*(guideline|polic)|safety.check|"
    r"high risk|new_sensitive|敏感|不安全"
)
_OVERFLOW = (
    r"context.(length|size|window|limit)|(prompt|input) (is )?too long|too many (input )?tokens|n_ctx|"
    r"exceeds the maximum number of tokens|maximum model length|request too large|reduce the length|"
    r"token.limit.exceeded|max_model_len|`inputs` (tokens|must have less)"
)
_CONTEXT = (
    r"n_ctx\W+(\d+)",
    r"`inputs`.*?(?:<=|less than) (\d+)",
    r"max_model_len=(?:\w+=)?(\d+)",
    r"(?:context|model).(?:length|size|window) (?:is |of |\()(?:only )?(\d+)",
    r"(\d+) maximum",
    r"tokens allowed \(?(\d+)",
    r"limit:? (?:of )?(\d+)",
    r"\d+ > (\d+)",
)


class RefusedError(Exception):
    def __init__(self, status: int, body: object, retry_after: str = "") -> None:
        """`body` is the error as it came: text, or what JSON gave."""
        parts = list(_parts(body, "message", 0))
        codes = [text for key, text in parts if key == "code" and re.fullmatch(r"[45]\d\d", text)]
        self.status = int(codes[0]) if status == HTTPStatus.OK and codes else status
        self.said = " ".join(dict.fromkeys(text for key, text in parts if key in _WORDS))[:_LONGEST]
        self.codes = " ".join(f"{key}: {text}" for key, text in parts if key in _CODES)[:_LONGEST]
        self.retry_after = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else 0.0
        self._text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", f"{self.said} {self.codes}")
        super().__init__(self.status)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self._text, re.IGNORECASE | re.DOTALL) is not None

    @property
    def numbers(self) -> list[int]:
        return [int(number) for number in re.findall(r"\b\d{1,9}\b", self.said.replace(",", ""))]

    @property
    def is_filter(self) -> bool:
        return self.status not in (401, 402, 404, 429) and self.says(_FILTER)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or self.says(
            "request too large" if self.status in (402, 429) else _OVERFLOW
        )

    @property
    def context(self) -> int | None:
        """The context that an overflow states."""
        found = (re.search(pattern, self._text, re.IGNORECASE) for pattern in _CONTEXT)
        return next((int(each[1]) for each in found if each and 512 <= int(each[1]) < 2**31), None)


def _parts(body: object, key: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            body = from_json(body)
    if depth > _DEEPEST or body is None:
        return
    if isinstance(body, dict):
        for inner in (*_WORDS, *_CODES):
            yield from _parts(body.get(inner), inner, depth + 1)
    elif isinstance(body, list):
        for each in body[:10]:
            yield from _parts(each, key, depth + 1)
    elif not str(body).lstrip().startswith("<"):  # a proxy's web page says no more than its status
        yield key, str(body)
