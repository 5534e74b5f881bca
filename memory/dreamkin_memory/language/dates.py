"""Resolves words such as "last week" against the day on which they were said.

It reads English only: a model that dreams in another language gives the phrase in English too.
"""

import calendar
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta

import regex
from dateutil.relativedelta import relativedelta

from dreamkin_memory.base.text import spell_date
from dreamkin_memory.language.grounding import NUMBER_WORDS
from dreamkin_memory.log.records import Span, When

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTHS = [name.lower() for name in calendar.month_name[1:]]
_COUNTS = {"a": 1, "an": 1, "one": 1, "a couple of": 2, "a few": 3, **NUMBER_WORDS}
_NEAR_DAYS = {
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
    **dict.fromkeys(["yesterday", "last night"], -1),
    "tomorrow": 1,
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
}
_STEPS = {"last": -1, "this": 0, "next": 1}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<span>day|week|month|year)s?"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"

Parts = dict[str, str]


def _shifted(today: date, span: Span, steps: int) -> When:
    day = today + relativedelta(**{f"{span}s": steps})  # type: ignore[arg-type]
    starts = {
        Span.DAY: day,
        Span.WEEK: day - timedelta(days=day.weekday()),
        Span.MONTH: day.replace(day=1),
        Span.YEAR: day.replace(month=1, day=1),
    }
    return When(starts[span], span)


def _near(parts: Parts, today: date, ahead: bool) -> When:
    return _shifted(today, Span.DAY, _NEAR_DAYS[parts["near"]])


def _counted(parts: Parts, today: date, ahead: bool) -> When:
    steps = _COUNTS.get(parts["count"]) or int(parts["count"])
    return _shifted(today, Span(parts["span"]), -steps if parts.get("ago") else steps)


def _stepped(parts: Parts, today: date, ahead: bool) -> When:
    return _shifted(today, Span(parts["span"]), _STEPS[parts["step"]])


def _weekday(parts: Parts, today: date, ahead: bool) -> When:
    wanted = _WEEKDAYS.index(parts.get("weekday", "saturday"))
    step = _STEPS.get(parts.get("step", ""), 0)
    if step > 0 or (step == 0 and ahead):
        return When(today + timedelta(days=(wanted - today.weekday()) % 7 or 7 * step))
    return When(today - timedelta(days=(today.weekday() - wanted) % 7 or -7 * step))


def _dated(parts: Parts, today: date, ahead: bool) -> When:
    span = Span.DAY if "day" in parts else Span.MONTH if "month" in parts else Span.YEAR
    month = int(parts.get("number") or _MONTHS.index(parts.get("month", "january")) + 1)
    day = date(int(parts.get("year", today.year)), month, int(parts.get("day", 1)))
    now = today if span is Span.DAY else today.replace(day=1)
    step = _STEPS.get(parts.get("step", "")) or (1 if ahead else -1)
    if "year" not in parts and (day < now if step > 0 else day > now):
        day += relativedelta(years=step)
    return When(day, span)


def _coming(parts: Parts, today: date, ahead: bool) -> When | None:
    """Only a plan's "the 20th" is sure to be the next one."""
    day = int(parts["day"])
    month = today.replace(day=1) + relativedelta(months=day < today.day)
    return When(month.replace(day=day)) if ahead else None


Reader = Callable[[Parts, date, bool], When | None]
Rule = tuple[regex.Pattern[str], Reader]


def _rule(pattern: str, reader: Reader) -> Rule:
    return regex.compile(rf"\b(?:{pattern})\b(?!['’])", regex.IGNORECASE), reader


_RELATIVE = (
    _rule(rf"(?P<near>{'|'.join(_NEAR_DAYS)})", _near),
    _rule(rf"{_COUNT} (?P<ago>ago)|in {_COUNT}", _counted),
    _rule(r"(?<!the )(?P<step>last|this|next) (?P<span>week|month|year)", _stepped),
    _rule(rf"(?P<step>last|this|next|on) (?:(?P<weekday>{'|'.join(_WEEKDAYS)})|weekend)", _weekday),
)
_ABSOLUTE = (
    _rule(rf"(?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
    _rule(rf"{_YEAR}-(?P<number>\d\d)-(?P<day>\d\d)", _dated),
    _rule(rf"(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})(?:,? {_YEAR})?", _dated),
    _rule(rf"(?:(?P<step>last|next) )?{_MONTH}(?: {_YEAR})?|{_YEAR}", _dated),
    _rule(r"the (?P<day>\d{1,2})(?:st|nd|rd|th)(?! \w)", _coming),
)
_PREPOSITION = regex.compile(r"\b(?:since|until|by|from|for|before|after|of) $", regex.IGNORECASE)


def relative_phrase(text: str) -> str | None:
    """The first words of a text whose meaning depends on the day."""
    return next((found[0] for pattern, _ in _RELATIVE if (found := pattern.search(text))), None)


def resolve(phrase: str, today: date, *, ahead: bool) -> When | None:
    """`ahead` settles which Friday or May is meant, where the words do not."""
    for pattern, read in (*_RELATIVE, *_ABSOLUTE):
        if found := pattern.search(phrase):
            with suppress(ValueError):  # such as 31 February
                return read({k: v.lower() for k, v in found.groupdict().items() if v}, today, ahead)
            return None
    return None


def pin_down(text: str, phrase: str, when: When) -> str:
    """Put the date in place of relative words, so that the text stays true."""
    found = regex.search(regex.escape(phrase), text, regex.IGNORECASE)
    if found is None or regex.search(r"\d{4}", phrase):
        return text
    before, after = text[: found.start()], text[found.end() :]
    if relative_phrase(phrase) != phrase:
        english = resolve(phrase, when.day, ahead=True) is not None
        digits = {Span.YEAR: 4, Span.MONTH: 7}.get(when.span, 10)
        return text if english else f"{before}{found[0]} ({when.day.isoformat()[:digits]}){after}"
    spelt = str(when).partition(" ")[2] if _PREPOSITION.search(before) else str(when)
    return before + (spelt if before else spelt[0].upper() + spelt[1:]) + after


def pin_all_down(text: str, today: date) -> str:
    """With a date for each relative phrase, up to any that could lie either side of today."""
    while (phrase := relative_phrase(text)) and (when := resolve(phrase, today, ahead=True)):
        if when != resolve(phrase, today, ahead=False) or text == (dated := pin_down(text, phrase, when)):
            break
        text = dated
    return text


def without_dates(text: str, days: Sequence[date]) -> str:
    """Dates that code has resolved count as said."""
    for day in set(days):
        spellings = (
            spell_date(day),
            f"{day:%B} {day.day}, {day.year}",
            day.isoformat(),
            f"{day.day} {day:%B}",
        )
        for spelling in (*spellings, f"{day:%B %Y}", str(day.year)):
            text = regex.sub(rf"\b{spelling}\b", "then", text)
    return text
