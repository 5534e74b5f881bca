"""The one reader of dates in what people say, for dreams, recall and reminders.

It reads English. `in_english` translates the dates of the languages that have rules, and for any other a
model that dreams gives the phrase in English too. `find_dates` finds phrases, and each can then be read as
one date or as all the periods that it may mean.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum, StrEnum
from functools import cache

import regex
from dateutil.relativedelta import relativedelta, weekday

from dreamkin_memory.base.text import spell_date
from dreamkin_memory.language.grounding import NUMBER_WORDS
from dreamkin_memory.language.rules import plain, table, whole, without_accents

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = {"a": 1, "an": 1, "one": 1, "a couple of": 2, "a few": 3, "half an": 0.5, **NUMBER_WORDS}
_NEAR_DAYS = {
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
    **dict.fromkeys(["yesterday", "last night"], -1),
    **dict.fromkeys(["the day before yesterday", "day before yesterday"], -2),
    **dict.fromkeys(["the day after tomorrow", "day after tomorrow"], 2),
    "tomorrow": 1,
}
_STEPS = {"last": -1, "this": 0, "next": 1, "the week after next": 2}
_WEEK = r"(?:(?P<step>last|this|next) week|(?P<step>the week after next))"
_NTH = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1}
_DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}

PART_OF_DAY = r"(?:morning|afternoon|evening|night)"
_COUNT = rf"(?P<count>\d{{1,4}}|{'|'.join(_COUNTS)})"
_SPAN = rf"{_COUNT} ?(?P<span>day|week|month|year)s?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|sept|{'|'.join(name[:3] for name in _MONTHS)})\b"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"


class Span(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


@dataclass(frozen=True)
class When:
    """A time as exactly as it was told: the span that begins on a day."""

    day: date
    span: Span = Span.DAY

    def __str__(self) -> str:
        return {
            Span.DAY: f"on {spell_date(self.day)}",
            Span.WEEK: f"in the week of {spell_date(self.day)}",
            Span.MONTH: f"in {self.day:%B %Y}",
            Span.YEAR: f"in {self.day.year}",
        }[self.span]


class DateForm(Enum):
    """The ways of writing a date, each with its pattern."""

    NEAR_DAY = rf"\b(?P<near>{'|'.join(_NEAR_DAYS)})\b"
    COUNTED = rf"\b(?:{_SPAN} (?:(?P<ago>ago)|(?P<exactly>today|from today)|from now)|in {_SPAN})\b"
    DELAY = rf"\bin {_COUNT} ?(?:min(?:ute)?|(?P<hours>h(?:ou)?r))s?\b"
    DAY_OF_WEEK = rf"\b(?:{_WEEKDAY},? (?:of )?{_WEEK}|{_WEEK},? (?:on )?{_WEEKDAY})\b"
    STEPPED = r"\b(?P<step>last|this|next) (?P<span>week|month|year)\b"
    STEPPED_WEEKDAY = rf"\b(?P<step>last|this|next|on) (?:{_WEEKDAY}|(?P<span>weekend))\b"
    NTH_WEEKDAY = rf"\b(?P<nth>{'|'.join(_NTH)}) {_WEEKDAY} (?:in|of) {_MONTH}"
    WEEKDAY = rf"\b{_WEEKDAY}\b"
    YEAR_FIRST = rf"(?<!\d){_YEAR}[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)"
    YEAR_LAST = rf"(?<!\d)(?P<day>\d\d?)(?P<separator>[./-])(?P<month>\d\d?)[./-]{_YEAR}"
    RUN_TOGETHER = rf"(?<!\d)(?P<day>[0-3]\d)(?P<month>[01]\d){_YEAR}"
    DAY_MONTH = rf"\b{_DAY} (?:of )?{_MONTH}(?:\.?,? ?{_YEAR})?"
    MONTH_DAY = rf"\b{_MONTH}\.? (?:the )?{_DAY}(?:,? ?{_YEAR})?"
    MONTH_YEAR = rf"\b{_MONTH}\.?,? (?:of )?{_YEAR}"
    MONTH = rf"\b(?:(?P<step>in|during|of|last|next|since|early|late|mid)[ -])?{_MONTH}"
    SEASON = rf"\b(?P<season>{'|'.join(_SEASONS)}) (?:of )?{_YEAR}"
    YEAR = rf"\b(?:(?P<step>in|during|of) )?{_YEAR}\b"
    ORDINAL = r"\bthe (?P<day>\d\d?)(?:st|nd|rd|th)\b(?! \w)"


WHOLE_DATES = (DateForm.YEAR_FIRST, DateForm.DAY_MONTH, DateForm.MONTH_DAY)
_RELATIVE = (
    DateForm.DAY_OF_WEEK,
    DateForm.COUNTED,
    DateForm.NEAR_DAY,
    DateForm.STEPPED,
    DateForm.STEPPED_WEEKDAY,
)
_ABSOLUTE = (
    *WHOLE_DATES,
    DateForm.WEEKDAY,
    DateForm.MONTH_YEAR,
    DateForm.MONTH,
    DateForm.YEAR,
    DateForm.ORDINAL,
)
_CALENDAR = (
    DateForm.YEAR_FIRST,
    DateForm.YEAR_LAST,
    DateForm.RUN_TOGETHER,
    DateForm.DAY_MONTH,
    DateForm.MONTH_DAY,
    DateForm.MONTH_YEAR,
    DateForm.MONTH,
    DateForm.SEASON,
    DateForm.YEAR,
)
_UNREAD_SPAN = regex.compile(rf"\b{_SPAN}\b|\b(?:day|week|month) (?:before|after)\b", regex.IGNORECASE)
_A_HABIT = regex.compile(
    rf"\b(?:usually|always|every(?! (?:single )?(?:minute|second|moment|bit)\b)|{_WEEKDAY} {PART_OF_DAY}s)\b",
    regex.IGNORECASE,
)
_PATTERNS = {form: regex.compile(form.value, regex.IGNORECASE | regex.ASCII) for form in DateForm}


@dataclass(frozen=True)
class Period:
    first: date
    last: date


@dataclass(frozen=True)
class DatePhrase:
    """Words that name a date, as they were found in a text."""

    form: DateForm
    parts: Mapping[str, str]  # the pattern's groups, in lower case
    text: str
    start: int
    end: int

    @property
    def count(self) -> float:
        return _COUNTS.get(self.parts["count"]) or int(self.parts["count"])

    @property
    def days_away(self) -> int:
        """How far from today a `NEAR_DAY` is."""
        return _NEAR_DAYS[self.parts["near"]]

    def when(self, today: date, *, ahead: bool) -> When | None:
        """Read it as one date, or raise `ValueError` if there is no such day.

        `ahead` settles which Friday or May is meant, where the words do not.
        """
        parts, step = self.parts, _STEPS.get(self.parts.get("step", ""), 0)
        match self.form:
            case DateForm.NEAR_DAY:
                return _shifted(today, Span.DAY, self.days_away)
            case DateForm.COUNTED if "exactly" in parts:
                return When(today + relativedelta(**{f"{parts['span']}s": int(self.count)}))  # type: ignore[arg-type]
            case DateForm.NTH_WEEKDAY:
                month, nth = _dated(parts, today, 1 if ahead else -1).day, _NTH[parts["nth"]]
                nth_one = weekday(_WEEKDAYS.index(parts["weekday"]), nth)
                return When(month + relativedelta(day=1 if nth > 0 else 31, weekday=nth_one))
            case DateForm.COUNTED:
                return _shifted(
                    today, Span(parts["span"]), int(-self.count if "ago" in parts else self.count)
                )
            case DateForm.DAY_OF_WEEK:
                monday = _shifted(today, Span.WEEK, step).day
                return When(monday + timedelta(days=_WEEKDAYS.index(parts["weekday"])))
            case DateForm.STEPPED:
                return _shifted(today, Span(parts["span"]), step)
            case DateForm.STEPPED_WEEKDAY | DateForm.WEEKDAY:
                return When(_weekday(parts.get("weekday", "saturday"), today, step, ahead=ahead))
            case DateForm.ORDINAL:  # only a plan's "the 20th" is sure to be the next one
                day = int(parts["day"])
                month = today.replace(day=1) + relativedelta(months=day < today.day)
                return When(month.replace(day=day)) if ahead else None
        return _dated(parts, today, step or (1 if ahead else -1))

    def periods(self, today: date) -> list[Period]:
        """List the past periods that it may mean: loosely if it is relative, in any year if it has none."""
        if self.form in _CALENDAR:
            return _on_the_calendar(self.parts, today)
        if self.form is DateForm.DAY_OF_WEEK and (when := self.when(today, ahead=False)):
            return [Period(when.day, when.day)]
        if self.form is DateForm.ORDINAL:
            days = (today - timedelta(days=back) for back in range(1, 62))
            return [Period(day, day) for day in days if day.day == int(self.parts["day"])][:1]
        if "span" in self.parts:
            unit = _DAYS_IN[self.parts["span"]]
            back, slack = unit * int(self.count if "count" in self.parts else 1), unit * 3 // 4
        elif "weekday" in self.parts:
            back, slack = (today - _weekday(self.parts["weekday"], today, -1, ahead=False)).days, 0
        else:
            back, slack = -self.days_away, 0
        with suppress(OverflowError):
            return [Period(today - timedelta(days=back + slack), today - timedelta(days=back - slack))]
        return []


def in_english(text: str) -> str:
    """Translate the words of dates. A text that has none comes back as it was."""
    translated = bare = without_accents(text)
    for pattern, english in _translations():
        translated = pattern.sub(english, translated)
    return text if translated == bare else " ".join(translated.split())


def day_of_holiday(phrase: str) -> str | None:
    """Give the day and month, in English, of a phrase that is a holiday and no more.

    Give it as it was said, never translated: Christmas in Russian is not 25 December.
    """
    said = regex.sub(r"^\W{1,9}|\W{1,9}$", "", plain(phrase))
    return next((day for pattern, day in table("holidays").items() if regex.fullmatch(pattern, said)), None)


@cache
def _translations() -> list[tuple[regex.Pattern[str], str]]:
    return [(whole(pattern), english) for pattern, english in table("dates").items()]


def find_dates(text: str, forms: Iterable[DateForm]) -> Iterator[DatePhrase]:
    """Yield the phrases of each form in turn."""
    for form in forms:
        for found in _PATTERNS[form].finditer(text):
            parts = {name: part.lower() for name, part in found.groupdict().items() if part}
            yield DatePhrase(form, parts, found[0], found.start(), found.end())


def without_phrases(text: str, phrases: Iterable[DatePhrase]) -> str:
    """Put a space in place of each phrase. They must not overlap."""
    for phrase in sorted(phrases, key=lambda each: -each.start):
        text = f"{text[: phrase.start]} {text[phrase.end :]}"
    return text


def relative_phrase(text: str) -> str | None:
    """Find the first words of a text whose meaning depends on the day."""
    return next((phrase.text for phrase in _naming_a_date(text, _RELATIVE)), None)


def resolve(words: str, today: date, *, ahead: bool) -> When | None:
    """Work out the date that some words meant on the day when they were said."""
    for phrase in _naming_a_date(words, (DateForm.NTH_WEEKDAY, *_RELATIVE, *_ABSOLUTE)):
        if _UNREAD_SPAN.search(without_phrases(words, [phrase])):  # "two days before Friday" is not Friday
            break
        with suppress(ValueError):  # such as 31 February
            return phrase.when(today, ahead=ahead)
        break
    return None


def find_periods(query: str, today: date) -> tuple[list[Period], str]:
    """Find the past periods that a query's first date may mean, and the query without a calendar date."""
    english = in_english(query)
    for form in _CALENDAR:
        if dates := [each for each in find_dates(english, [form]) if _is_past(each)]:
            return dates[0].periods(today), without_phrases(english, dates)
    relative = find_dates(english, (*_RELATIVE, DateForm.ORDINAL))
    first = min(filter(_is_past, relative), key=lambda each: each.start, default=None)
    return first.periods(today) if first else [], query


def _naming_a_date(text: str, forms: Iterable[DateForm]) -> Iterator[DatePhrase]:
    """Leave out what only looks like a date: "today's", "the last week of May", "on Friday nights", "Jan"."""
    for phrase in find_dates(text, forms):
        possessive = text[phrase.end : phrase.end + 1] in ("'", "’")
        definite = phrase.form is DateForm.STEPPED and text[: phrase.start].lower().endswith("the ")
        a_name = phrase.form is DateForm.MONTH and phrase.text.lower() in {name[:3] for name in _MONTHS} - {
            "may"
        }
        nth = phrase.form is DateForm.STEPPED_WEEKDAY and any(find_dates(text, [DateForm.NTH_WEEKDAY]))
        a_habit = phrase.parts.get("step") == "on" and _A_HABIT.search(text)
        if not (possessive or definite or a_name or nth or a_habit):
            yield phrase


def _is_past(phrase: DatePhrase) -> bool:
    """Whether a query can mean the past by it. A month or a year alone needs a word such as "in"."""
    step = phrase.parts.get("step")
    match phrase.form:
        case DateForm.NEAR_DAY:
            return phrase.days_away < 0
        case DateForm.COUNTED:
            return "ago" in phrase.parts
        case DateForm.STEPPED | DateForm.STEPPED_WEEKDAY | DateForm.DAY_OF_WEEK:
            return step == "last" or (step == "on" and "weekday" in phrase.parts)
        case DateForm.MONTH | DateForm.YEAR:
            return step not in (None, "next")
    return True


def _shifted(today: date, span: Span, steps: int) -> When:
    day = today + relativedelta(**{f"{span}s": steps})  # type: ignore[arg-type]
    starts = {
        Span.DAY: day,
        Span.WEEK: day - timedelta(days=day.weekday()),
        Span.MONTH: day.replace(day=1),
        Span.YEAR: day.replace(month=1, day=1),
    }
    return When(starts[span], span)


def _weekday(name: str, today: date, step: int, *, ahead: bool) -> date:
    wanted = _WEEKDAYS.index(name)
    if step > 0 or (step == 0 and ahead):
        return today + timedelta(days=(wanted - today.weekday()) % 7 or 7 * step)
    return today - timedelta(days=(today.weekday() - wanted) % 7 or -7 * step)


def _dated(parts: Mapping[str, str], today: date, step: int) -> When:
    span = Span.DAY if "day" in parts else Span.MONTH if "month" in parts else Span.YEAR
    month, day = _month_number(parts), int(parts.get("day", 1))
    if "year" in parts:
        return When(date(int(parts["year"]), month, day), span)
    now = today if span is Span.DAY else today.replace(day=1)
    for year in range(today.year, today.year + 9 * step, step):  # a 29 February may be eight years away
        with suppress(ValueError):
            if ((found := date(year, month, day)) - now).days * step >= 0:
                return When(found, span)
    raise ValueError("no year has such a day")


def _on_the_calendar(parts: Mapping[str, str], today: date) -> list[Period]:
    years = [int(parts["year"])] if "year" in parts else range(today.year - 9, today.year + 1)
    day, month, months = int(parts.get("day", 0)), _month_number(parts), 1 if "month" in parts else 12
    if "season" in parts:
        month, months = _SEASONS[parts["season"]], 3
    readings = [(month, day), (day, month)] if parts.get("separator") in ("/", "-") else [(month, day)]
    periods = []
    for year in years:
        for month, day in readings:
            with suppress(ValueError):  # no such date
                first = date(year, month, day or 1)
                periods.append(Period(first, first if day else first + relativedelta(months=months, days=-1)))
    return periods


def _month_number(parts: Mapping[str, str]) -> int:
    name = parts.get("month", "1")
    return int(name) if name.isdigit() else [each[:3] for each in _MONTHS].index(name[:3]) + 1
