"""Reads a request for a reminder, with its time and how it repeats. It needs no model.

It reads English, into which the languages that have rules are put first. Whatever it cannot read for certain
is left to the chat model, which has a tool for it.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import regex
from dateutil.relativedelta import relativedelta

from dreamkin_memory import (
    WHOLE_DATES,
    DateForm,
    Every,
    Repeat,
    find_dates,
    in_english,
    phrases,
    tables,
    whole,
    without_accents,
    without_phrases,
)

_READ = 1000  # characters
_PARTS_OF_DAY = {name: time.fromisoformat(at).hour for name, at in tables("parts_of_day")["en"].items()}
_RULES = {
    code: [(whole(pattern), english) for pattern, english in rules.items()]
    for code, rules in tables("reminders").items()
}
_CLOCK = re.compile(r"\b(?:at |(?=\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b))(\d\d?)(?:[:.](\d\d))? ?(?:([ap])\.?m)?\b")
_EVERY = re.compile(
    rf"\bevery (?:(?P<count>[1-9]\d?) )?(?:(?P<every>{'|'.join(Every)})s?|(?P<day>\w+day)s?|"
    rf"(?P<part>{'|'.join(_PARTS_OF_DAY)}))\b"
)
_PART_OF_DAY = re.compile(rf"\b(?:{'|'.join(_PARTS_OF_DAY)})\b")
_DAYS = (DateForm.COUNTED, *WHOLE_DATES, DateForm.NEAR_DAY, DateForm.WEEKDAY)
_DAY_OF_MONTH = re.compile(r"\bthe (\d\d?)(?:st|nd|rd|th)\b")


@dataclass(frozen=True)
class Requested:
    due: datetime
    repeat: Repeat | None = None


def mentions_reminding(text: str) -> bool:
    return _in_english(text) is not None


def requested_matter(text: str) -> str:
    """What an English request asks to be reminded of, or else all of it."""
    request = phrases("reminder").search(text[:_READ])
    opening = request and phrases("reminder_matter").search(text, request.end())
    if not (request and opening) or regex.search(r"[.!?]\s", text[request.end() : opening.start()]):
        return text
    return regex.split(r"[.!?]?\]$|[.!?](?:\s|$)", text[opening.end() : _READ])[0].strip() or text


def requested_reminder(text: str, now: datetime) -> Requested | None:
    """Read when a message asks to be reminded.

    `now` is on the person's clock. None if this asks for no reminder, or for none that can be read.
    """
    said, translated = _in_english(text) or ("", False)
    request = phrases("reminder").search(said)
    if request is None or (translated and not _wholly_read(said, now.date())):
        return None
    # In "remind me on Thursday to book Friday's table", the time is in the first part.
    when, *matter = phrases("reminder_matter").split(said[request.end() :], maxsplit=1)
    several = phrases("reminder").search(said, request.end())
    if several or (matter and not translated and _has_unread_word(when)):
        return None
    try:
        dated = _names_a_day(when, now.date())
        if _EVERY.search(when) or (_EVERY.search(said) and not dated):
            if _has_unread_number(_DAY_OF_MONTH.sub("", when)):  # such as "from 9 to 5" or "for 5 days"
                return None
            return _repeating(when if _EVERY.search(when) and _hours(when) else said, now)
        if _hours(when) and not dated and _names_a_day(said, now.date()):
            return None  # in "at 5 to call Jo tomorrow", that may be the day of the reminder or of the call
        due = _read(when, now) or _read(said, now)
    except ValueError:  # such as 31 June, or 25 o'clock
        return None
    return Requested(due.astimezone(UTC)) if due and due.astimezone(UTC) > now else None


def _in_english(text: str) -> tuple[str, bool] | None:
    """Put a request into English, and say whether it was in another language. None if it is no request."""
    said = " ".join(without_accents(text[:_READ]).replace("’", "'").split())
    code = next((code for code, rules in _RULES.items() if rules[0][0].search(said)), None)
    if code is None:
        return None
    for pattern, english in _RULES[code]:
        said = pattern.sub(english, said)
    said = " ".join((said if code == "en" else in_english(said)).split())
    return (said, code != "en") if phrases("reminder").search(said) else None


def _wholly_read(said: str, today: date) -> bool:
    """Whether a translation has a day or a delay, and no number left over.

    Rules miss words, and what is left of a time would set the wrong one.
    """
    every = _EVERY.search(said)
    hourly = any(find_dates(said, [DateForm.DELAY])) or bool(every and every["every"] == Every.HOUR)
    try:
        dated = bool(every) or _names_a_day(said, today)
    except ValueError:
        return False
    timed = hourly or (dated and bool(_CLOCK.search(said) or _is_for_the_day(said)))
    return timed and not _has_unread_number(said)


def _is_for_the_day(said: str) -> bool:
    """Whether a day with no hour is the reminder's own, as it is not in "remind me what I said on Friday".

    It is if there is something to be done, which a language's last rule marks with "remind me to", or if the
    day stands beside the request. A weekday there is not enough, since it may as well be the one gone by.
    """
    if phrases("doubtful_day").search(said):
        return False
    marked = _EVERY.sub("DAY", said)
    for day in find_dates(said, [DateForm.COUNTED, *WHOLE_DATES, DateForm.NEAR_DAY]):
        marked = marked.replace(day.text, "DAY")
    bare = " ".join(phrases("time_filler").sub("", _PART_OF_DAY.sub("", marked)).split())
    return bool(re.search(r"remind me (?:to|DAY)\b|DAY remind me", bare))


def _has_unread_number(said: str) -> bool:
    return bool(re.search(r"\d", _unread(said)))


def _has_unread_word(when: str) -> bool:
    """Whether a time holds more than is read here, such as a zone or a misspelt "every"."""
    rest = _PART_OF_DAY.sub("", _DAY_OF_MONTH.sub("", _unread(when)))
    return bool(re.search(r"\w", phrases("time_filler").sub("", rest)))


def _unread(said: str) -> str:
    """What is left of a text without its rhythm, its first time on the clock and its days."""
    rest = _EVERY.sub("", _CLOCK.sub("", said, count=1))
    for form in (DateForm.DELAY, *_DAYS):
        rest = without_phrases(rest, find_dates(rest, [form]))
    return rest


def _names_a_day(said: str, today: date) -> bool:
    return bool(_day(said, today) or any(find_dates(said, [DateForm.DELAY, DateForm.COUNTED])))


def _repeating(said: str, now: datetime) -> Requested:
    """Raise `ValueError` unless it names one plain rhythm."""
    found = _EVERY.search(said)
    assert found is not None
    every = Every(found["every"] or ("week" if found["day"] else "day"))
    rest = f"{said[: found.start()]} {found['day'] or found['part'] or ''} {said[found.end() :]}"
    day, hours = _day(rest, now.date()), _hours(rest)
    if every is Every.MONTH and (ordinal := _DAY_OF_MONTH.search(rest)):
        day, rest = now.date().replace(day=int(ordinal[1])), rest.replace(ordinal[0], "")
    _require_readable(rest)
    if found["day"] and not any(find_dates(rest, [DateForm.WEEKDAY])):
        raise ValueError("it is no day of the week")
    repeat = Repeat(every, int(found["count"] or 1))
    first = datetime.combine(day or now.date(), hours[0] if hours else time(9), now.tzinfo)
    if every is Every.HOUR:
        return Requested(repeat.next_after(first if day or hours else now, now), repeat)
    return Requested(Repeat(every).next_after(first, now), repeat)  # every other Monday starts with the next


def _require_readable(said: str) -> None:
    """Raise `ValueError` if several times are named, or one in a way not read here."""
    dates, weekdays, near = (
        {each.text for each in find_dates(said, forms)}
        for forms in (WHOLE_DATES, [DateForm.WEEKDAY], [DateForm.NEAR_DAY])
    )
    if len(dates or weekdays) + len(near) > 1 or len(_CLOCK.findall(said)) > 1:
        raise ValueError("it has several times")
    unread = said.replace("day after tomorrow", "")
    for form in WHOLE_DATES:
        unread = without_phrases(unread, find_dates(unread, [form]))
    if phrases("unread_time").search(unread):
        raise ValueError("the day cannot be read")


def _read(said: str, now: datetime) -> datetime | None:
    exact = (each for each in find_dates(said, [DateForm.DELAY, DateForm.COUNTED]) if "ago" not in each.parts)
    later = next((each for each in exact if each.parts["count"] != "a few"), None)
    if later and later.form is DateForm.DELAY:
        return now.astimezone(UTC) + timedelta(minutes=later.count * (60 if "hours" in later.parts else 1))
    day = None
    if later:
        day = now.date() + relativedelta(**{f"{later.parts['span']}s": int(later.count)})  # type: ignore[arg-type]
        said = without_phrases(said, [later])
    _require_readable(said)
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
