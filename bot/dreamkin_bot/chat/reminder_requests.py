"""Reads a request for a reminder, and its time of day, from plain English. It needs no model."""

import re
from datetime import UTC, date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from dreamkin_memory import WHOLE_DATES, DateForm, find_dates, without_phrases

_PARTS_OF_DAY = {"morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "tonight": 20, "night": 20}

_REQUEST = re.compile(
    r"(?<!don't )(?<!not )(?<!never )\bremind me\b(?!,? (?:of|what|who|how|where|why|when|which|again)\b)"
)
_MATTER = re.compile(r"\b(?:to|that|about)\b")
_CLOCK = re.compile(r"\b(?:at |(?=\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b))(\d\d?)(?:[:.](\d\d))? ?(?:([ap])\.?m)?\b")
# A day that is named in a way not read here. Falling back on the hour alone would set the wrong day.
_UNREAD_DAY = re.compile(
    r"\d[/-]\d|\d(?:st|nd|rd|th)\b|\b(?:every|weekend|week|month|year|before|after|eve)\b"
)


def requested_matter(text: str) -> str:
    """What a request asks to be reminded of, or else all of it."""
    found = re.search(
        r"\bremind me\b[^.!?]*?\b(?:to|that|about) (.+?)(?:[.!?]\s|[.!?]?$)", text[:1000], re.IGNORECASE
    )
    return found[1] if found else text


def requested_time(text: str, now: datetime) -> datetime | None:
    """Read when a message asks to be reminded.

    `now` is on the person's clock. None if this asks for no reminder, or for none that can be read.
    """
    said = " ".join(text[:1000].lower().replace("’", "'").split())
    request = _REQUEST.search(said)
    if request is None:
        return None
    # In "remind me on Thursday to book Friday's table", the time is in the first part.
    when = _MATTER.split(said[request.end() :], maxsplit=1)[0]
    try:
        due = _read(when, now) or _read(said, now)
    except ValueError:  # such as 31 June, or 25 o'clock
        return None
    return due.astimezone(UTC) if due and due.astimezone(UTC) > now else None


def _read(said: str, now: datetime) -> datetime | None:
    exact = (each for each in find_dates(said, [DateForm.DELAY, DateForm.COUNTED]) if "ago" not in each.parts)
    later = next((each for each in exact if each.parts["count"] != "a few"), None)
    if later and later.form is DateForm.DELAY:
        return now.astimezone(UTC) + timedelta(minutes=later.count * (60 if "hours" in later.parts else 1))
    day = None
    if later:
        day = now.date() + relativedelta(**{f"{later.parts['span']}s": int(later.count)})  # type: ignore[arg-type]
        said = without_phrases(said, [later])
    unread = said.replace("day after tomorrow", "")
    for form in WHOLE_DATES:
        unread = without_phrases(unread, find_dates(unread, [form]))
    if _UNREAD_DAY.search(unread):
        raise ValueError("the day cannot be read")
    day, hours = day or _day(said, now.date()), _hours(said)
    if day is None and not hours:
        return None
    # A weekday or an hour that has passed means the next one.
    again = 7 if any(find_dates(said, [DateForm.WEEKDAY])) else 0 if day else 1
    days_in_turn = [day or now.date(), (day or now.date()) + timedelta(days=again)]
    times = [datetime.combine(each, hour, now.tzinfo) for each in days_in_turn for hour in hours or [time(9)]]
    if day:  # on a named day only the likelier hour is meant
        times = times[:: len(hours) or 1] if again else times
    return next((each for each in times if each > now), times[0])


def _day(said: str, today: date) -> date | None:
    """Choose the most exact of the days that are named."""
    near = list(find_dates(said, [DateForm.NEAR_DAY]))
    named = [
        *find_dates(said, WHOLE_DATES),
        *(each for each in near if each.days_away > 0),
        *(each for each in find_dates(said, [DateForm.STEPPED_WEEKDAY]) if each.parts["step"] == "next"),
        *find_dates(said, [DateForm.WEEKDAY]),
        *(each for each in near if each.text in ("today", "tonight")),
    ]
    when = named[0].when(today, ahead=True) if named else None
    return when.day if when else None


def _hours(said: str) -> list[time]:
    """The times of day that may be meant, the likelier first."""
    part = next((hour for name, hour in _PARTS_OF_DAY.items() if re.search(rf"\b{name}\b", said)), None)
    clock = _CLOCK.search(said)
    if clock is None:
        return [time(part)] if part else []
    hour, minute = int(clock[1]), int(clock[2] or 0)
    if hour > 12 or (clock[1].startswith("0") and not clock[3]):
        return [time(hour, minute)]
    if clock[3] or part:
        return [time(hour % 12 + (12 if (clock[3] == "p" if clock[3] else part != 9) else 0), minute)]
    return [time(hour, minute), time(hour + 12, minute)] if 7 <= hour < 12 else [time(hour % 12 + 12, minute)]
