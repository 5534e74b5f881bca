"""Finds the day, month or year that a query speaks of.

Dates in figures are read in any language. Dates in words are read in English only.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = {
    "a": 1,
    "one": 1,
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "a few": 3,
    "a couple of": 2,
}
_DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}

_MONTH = rf"(?P<month>{_MONTHS.replace(' ', '|')}|jan|feb|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_CALENDAR = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?<!\d){_YEAR}[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)",
        rf"(?<!\d)(?P<day>\d\d?)(?P<separator>[./-])(?P<month>\d\d?)[./-]{_YEAR}",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        rf"\b(?:in|during|of|last|since|early|late|mid)[ -]{_MONTH}",
        rf"\b(?P<season>{'|'.join(_SEASONS)}) (?:of )?{_YEAR}",
        rf"\b(?:in|during|of) {_YEAR}",
    )
]
_RELATIVE = re.compile(
    rf"\b(?:(?P<yesterday>yesterday|last night)|(?:last|on) (?P<weekday>{_WEEKDAYS.replace(' ', '|')})"
    rf"|last (?P<last>weekend|week|month|year)"
    rf"|(?P<count>\d{{1,2}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s? ago)\b",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Period:
    first: date
    last: date


def find_periods(text: str, today: date) -> tuple[list[Period], str]:
    """What the text's first date may mean, and the text without it. A date with no year may be in several."""
    for pattern in _CALENDAR:
        if found := pattern.search(text):
            return _on_the_calendar(found.groupdict(), today), pattern.sub(" ", text)
    if found := _RELATIVE.search(text):
        return [_counted_back(found, today)], text
    return [], text


def _on_the_calendar(parts: dict[str, str | None], today: date) -> list[Period]:
    years = [int(year)] if (year := parts.get("year")) else range(today.year - 9, today.year + 1)
    day, month, months = int(parts.get("day") or 0), 1, 12
    if season := parts.get("season"):
        month, months = _SEASONS[season.casefold()], 3
    elif named := parts.get("month"):
        month, months = int(named) if named.isdigit() else _month_number(named), 1
    readings = [(month, day), (day, month)] if parts.get("separator") in ("/", "-") else [(month, day)]
    periods = []
    for each in years:
        for month, day in readings:
            with suppress(ValueError):  # no such date
                first = date(each, month, day or 1)
                beyond = date(each + (month + months - 1) // 12, (month + months - 1) % 12 + 1, 1)
                periods.append(Period(first, first if day else beyond - timedelta(days=1)))
    return periods


def _month_number(name: str) -> int:
    return next((n for n, month in enumerate(_MONTHS.split(), 1) if month.startswith(name.casefold())), 0)


def _counted_back(found: re.Match[str], today: date) -> Period:
    if found["yesterday"]:
        back, slack = 1, 0
    elif found["weekday"]:
        weekday = _WEEKDAYS.split().index(found["weekday"].casefold())
        back, slack = (today.weekday() - weekday - 1) % 7 + 1, 0
    else:
        unit, count = (
            _DAYS_IN[(found["last"] or found["unit"]).casefold()],
            (found["count"] or "a").casefold(),
        )
        back, slack = unit * (_COUNTS.get(count) or int(count)), unit * 3 // 4
    return Period(today - timedelta(days=back + slack), today - timedelta(days=back - slack))
