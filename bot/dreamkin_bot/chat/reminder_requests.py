"""Reads when someone wants to be reminded, from plain English. It is pure, and needs no model."""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = [name[:3].lower() for name in calendar.month_name[1:]]
_MONTH = r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
_MONTH += r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "five": 5, "ten": 10, "half an": 0.5}
_PARTS_OF_DAY = {"morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "tonight": 20, "night": 20}

_REQUEST = re.compile(
    r"(?<!don't )(?<!not )(?<!never )\bremind me\b(?!,? (?:of|what|who|how|where|why|when|which|again)\b)"
)
_MATTER = re.compile(r"\b(?:to|that|about)\b")
_IN = re.compile(rf"\bin (\d{{1,4}}|{'|'.join(_COUNTS)}) ?(min(?:ute)?|h(?:ou)?r|day|week|month)s?\b")
_CLOCK = re.compile(r"\b(?:at |(?=\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b))(\d\d?)(?:[:.](\d\d))? ?(?:([ap])\.?m)?\b")
_DAY = re.compile(
    rf"\b(?:(?P<iso>\d{{4}}-\d\d-\d\d)|(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?{_MONTH}"
    rf"|{_MONTH} (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)(?:,? (?P<year>20\d\d))?"
)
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
    """`now` is on the person's clock. None if this asks for no reminder, or for none that can be read."""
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
    day = None
    if later := _IN.search(said):
        count, unit = _COUNTS.get(later[1]) or int(later[1]), later[2]
        if unit[0] == "h" or unit.startswith("min"):
            return now.astimezone(UTC) + timedelta(minutes=count * (60 if unit[0] == "h" else 1))
        days = int(count) * {"day": 1, "week": 7}.get(unit, 0)
        day = now.date() + relativedelta(days=days, months=0 if days else int(count))
        said = said.replace(later[0], "")
    if _UNREAD_DAY.search(_DAY.sub("", said).replace("day after tomorrow", "")):
        raise ValueError("the day cannot be read")
    day, hours = day or _day(said, now.date()), _hours(said)
    if day is None and not hours:
        return None
    # A weekday or an hour that has passed means the next one.
    again = 7 if any(name in said for name in _WEEKDAYS) else 0 if day else 1
    days_in_turn = [day or now.date(), (day or now.date()) + timedelta(days=again)]
    times = [datetime.combine(each, hour, now.tzinfo) for each in days_in_turn for hour in hours or [time(9)]]
    if day:  # on a named day only the likelier hour is meant
        times = times[:: len(hours) or 1] if again else times
    return next((each for each in times if each > now), times[0])


def _day(said: str, today: date) -> date | None:
    if named := _DAY.search(said):
        if named["iso"]:
            return date.fromisoformat(named["iso"])
        month = _MONTHS.index((named[3] or named[4])[:3]) + 1
        day = date(int(named["year"] or today.year), month, int(named["day"] or named["day_after"]))
        return day if named["year"] or day >= today else day + relativedelta(years=1)
    if "tomorrow" in said:
        return today + timedelta(days=2 if "day after tomorrow" in said else 1)
    for number, name in enumerate(_WEEKDAYS):
        if name in said:
            return today + timedelta(
                days=(number - today.weekday()) % 7 or (7 if f"next {name}" in said else 0)
            )
    return today if re.search(r"\b(?:today|tonight)\b", said) else None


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
