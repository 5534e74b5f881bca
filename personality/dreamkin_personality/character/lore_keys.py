"""Matches the keys of lore, which may be strangers' patterns, within limits of size and time."""

import math
import unicodedata
from functools import lru_cache

import regex

from dreamkin_memory import translatable

PATTERN_LIMIT = 1000  # characters
MATCH_SECONDS = 0.05
_REPEAT_LIMIT = 100_000  # counted repeats are unrolled when a pattern is compiled
_TRIAL_SECONDS = 0.25
_TRIAL_LENGTH = 400

_SLASHED = regex.compile(r"/(.+)/([dgimsuvy]*)", regex.DOTALL)
_COUNT = regex.compile(r"\{\s*(\d+)")
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
_SPACED = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"  # other scripts do not mark where a word ends


def is_pattern(key: str) -> bool:
    return bool(_SLASHED.fullmatch(key))


def check_key(key: str) -> None:
    """Check a lore key. Raise `ValueError` for a pattern that is broken or too large."""
    if is_pattern(key):
        _pattern(key)


def is_broken(key: str) -> bool:
    """Whether a key is a pattern that cannot be compiled. One that is only too large is not."""
    try:
        check_key(key)
    except ValueError as error:
        return error.__cause__ is not None
    return False


def runs_away(key: str) -> bool:
    """Whether a pattern stalls on long runs of its own characters, as those that backtrack badly do."""
    if not is_pattern(key):
        return False
    letters = [*dict.fromkeys(regex.findall(r"(?<!\\)\w", key))][:8]
    runs = [*letters, "".join(letters), "a", "1", " ", "a "]
    try:
        for run in runs:
            _pattern(key).search(f"{(run * _TRIAL_LENGTH)[:_TRIAL_LENGTH]}\0!", timeout=_TRIAL_SECONDS)
    except TimeoutError:
        return True
    return False


def matches(pattern: str, text: str) -> bool:
    """Whether a key matches a text. Raise `TimeoutError` if it takes too long."""
    return bool(_pattern(pattern).search(text, timeout=MATCH_SECONDS))


def occurs(key: str, text: str, *, case_sensitive: bool, whole_words: bool) -> bool:
    """Whether a key that is plain words, or its English plural, is in a text."""
    key, text = _plain(key, case_sensitive), _plain(text, case_sensitive)
    if key not in text or not whole_words:
        return key in text
    edge = rf"(?:(?<!{_SPACED})|(?!{_SPACED}))"
    return bool(regex.search(rf"{edge}{regex.escape(key)}(?:e?s)?{edge}", text))


@lru_cache(maxsize=8)
def _plain(text: str, keep_case: bool) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("’", "'")
    return plain if keep_case else plain.casefold()


@lru_cache(maxsize=4096)
def _pattern(key: str) -> regex.Pattern[str]:
    body, _, flags = key[1:].rpartition("/")
    if len(body) > PATTERN_LIMIT or math.prod(int(n) or 1 for n in _COUNT.findall(body)) > _REPEAT_LIMIT:
        raise ValueError(
            translatable(
                "the pattern {key} is over {length} characters or {repeats} repeats. Simplify it.",
                key=key[:40],
                length=PATTERN_LIMIT,
                repeats=_REPEAT_LIMIT,
            )
        )
    try:
        return regex.compile(body, sum(_FLAGS.get(flag, 0) for flag in set(flags)))
    except (regex.error, RecursionError) as error:
        raise ValueError(
            translatable("the pattern {key} is not valid ({cause}). Correct it.", key=key[:40], cause=error)
        ) from error
