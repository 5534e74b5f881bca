"""Reads the words beside a 12-hour time, such as "PM", "abends" or "下午", from Babel's CLDR data."""

import re
from functools import lru_cache

from babel import Locale

# Those in which phones commonly run WhatsApp. Each takes a megabyte, and is loaded only if those before fail.
_LANGUAGES = """
    en es de pt zh zh_Hant ko ja ar tr el fr fr_CA hi ru th vi id fa he af az bg bn ca cs da et fi fil ga gu
    hr hu it kk kn lo lt lv mk ml mr ms nb nl pa pl pt_PT ro sk sl sq sr sv sw ta te uk ur uz
"""
_AM, _PM = frozenset(range(12)), frozenset(range(12, 24))
_NOT_IN_CLDR = {"傍晚": _PM, "半夜": frozenset({21, 22, 23, 0, 1, 2, 3, 4})}


def hour_of_day(hour: int, period: str) -> int | None:
    """Turn an hour and its period into one of 24. None if the period is unknown, or does not settle it."""
    fitting = _hours_called(_key(period)) & ({hour} if hour > 12 else {hour % 12, hour % 12 + 12})
    return min(fitting) if len(fitting) == 1 else None


@lru_cache(maxsize=256)
def _hours_called(key: str) -> frozenset[int]:
    if key in _NOT_IN_CLDR:
        return _NOT_IN_CLDR[key]
    for locale in map(Locale.parse, _LANGUAGES.split()):
        names, rules = locale.day_periods["format"], locale.day_period_rules.get(None, {})
        spans = {"am": _AM, "pm": _PM} | {period: _hours(rule[0]) for period, rule in rules.items()}
        if hours := frozenset(
            hour
            for period, word in (*names["abbreviated"].items(), *names["wide"].items())
            if _key(word) == key
            for hour in spans.get(period, ())
        ):
            return hours
    return frozenset()


def _hours(rule: dict[str, int]) -> frozenset[int]:
    """A period within one half of the day stands for all of that half, since phones draw its edges apart."""
    first = rule.get("from", rule.get("at", 0)) // 3600
    length = (rule["before"] // 3600 - first) % 24 if "before" in rule else 1
    hours = frozenset((first + step) % 24 for step in range(length))
    return next((half for half in (_AM, _PM) if hours <= half), hours)


def _key(word: str) -> str:
    return re.sub(r"[.\s]", "", word).casefold()
