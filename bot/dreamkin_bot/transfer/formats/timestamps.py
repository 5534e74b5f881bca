"""Reads a time however it is spelt, and refuses to guess where it could be two."""

import re
import warnings
from datetime import UTC, datetime, tzinfo

from dateutil import parser

from dreamkin_bot.config.cli_choices import DateOrder, either_date_order

_REMEDY = "Write it as 2024-05-31T18:30:00+02:00."
_EPOCH = re.compile(r"\d{9,10}(\.\d+)?|(?P<milliseconds>\d{12,13})")
_BUDDHIST_YEAR = re.compile(r"(?<!\d)(?<!:\d\d[.,])25[3-9]\d(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}")
# Two readings that differ in every default: what the text leaves out, or leaves open, makes them disagree.
_ONE_DAY, _ANOTHER_DAY = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC)


def common_era(year: int) -> int:
    """Convert a year of the Buddhist calendar, which phones in Thailand use. Any other stays as it is."""
    return year - 543 if 2500 <= year < 2600 else year


def read_time(text: str, zone: tzinfo, order: DateOrder | None = None) -> datetime:
    """Read a timestamp.

    Raise `ValueError` with a sentence on what is wrong. A time that names no zone is in `zone`.
    """
    text = text.strip()
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if epoch["milliseconds"] else 1), UTC)
    text = _BUDDHIST_YEAR.sub(lambda year: str(common_era(int(year[0]))), text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _read_loosely(text, order)
    if not 1900 <= moment.year <= 2200:
        raise ValueError(f'the time "{text[:40]}" is not between the years 1900 and 2200. Correct it.')
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _read_loosely(text: str, order: DateOrder | None) -> datetime:
    # dateutil reads UTC+2 as POSIX does, two hours behind; people mean ahead.
    plain = re.sub(r"(?:UTC|GMT)\s*(?=[+-]\d)", " ", text[:100], flags=re.IGNORECASE)
    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            one, other = (
                parser.parse(
                    plain,
                    default=default.replace(tzinfo=None),
                    dayfirst=(order or guess) is DateOrder.DAY_FIRST and not _YEAR_FIRST.match(text),
                    yearfirst=order is DateOrder.YEAR_FIRST,
                )
                for default, guess in ((_ONE_DAY, DateOrder.MONTH_FIRST), (_ANOTHER_DAY, DateOrder.DAY_FIRST))
            )
        one.utcoffset()  # raises if the offset is a day or more
    except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning):
        raise ValueError(f'the time "{text[:40]}" cannot be read. {_REMEDY}') from None
    if one != other:
        swapped = (one.year, one.month, one.day) == (other.year, other.day, other.month)
        remedy = f"Add {either_date_order()}." if swapped else _REMEDY
        raise ValueError(f'the time "{text[:40]}" is ambiguous: it could be more than one day. {remedy}')
    if str(one.year) not in text and one.year > datetime.now(UTC).year + 1:
        raise ValueError(f'the time "{text[:40]}" would be in {one.year}. Is its year Buddhist? {_REMEDY}')
    return one
