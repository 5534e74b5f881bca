"""Reads and spells a length of time in any of our languages, by CLDR's names for the units."""

import re
from datetime import timedelta
from functools import cache
from itertools import product
from unicodedata import normalize

from babel.units import format_unit

from dreamkin_bot.locales.catalogue import LANGUAGES, current_locale

_OTHER_NAMES = {  # which people type, and CLDR lacks
    "minute": "mins mn м минуту 分間",
    "hour": "hrs 个小时",
    "day": "tagen сутки суток 日間",
    "week": "неделю 星期 个星期",
}
_JOINING = re.compile(r"\b(?:for|por|durante|pendant|pour|für|на|and|y|e|et|und|и)\b|,(?!\d)")
_PART = re.compile(r"(\d{1,4}(?:[.,]\d{1,4})?(?!\d))?\s{0,9}([^\W\d]{0,12})\.?\s{0,9}")
_LONGEST = 100  # characters


def read_duration(typed: str) -> timedelta | None:
    """Read such as "1h30", "2 часа" or "2時間". A number with no unit is minutes. None if it is no length."""
    text = _JOINING.sub(" ", normalize("NFKC", typed).lower()).strip()
    if not text or text[_LONGEST:] or _PART.sub("", text):
        return None
    parts = [(number, unit) for number, unit in _PART.findall(text) if number or unit]
    if not parts or any(unit not in _units() or (parts[1:] and not number) for number, unit in parts):
        return None
    return sum((float(number.replace(",", ".") or 1) * _units()[unit] for number, unit in parts), timedelta())


def spell_duration(span: timedelta) -> str:
    """Spell a length of time to the minute. The units are short, so that no language need decline them."""
    parts = {"day": span.days, "hour": span.seconds // 3600, "minute": span.seconds // 60 % 60}
    given = {unit: number for unit, number in parts.items() if number} or {"minute": 0}
    return " ".join(
        format_unit(number, f"duration-{unit}", "short", locale=current_locale())
        for unit, number in given.items()
    )


@cache
def _units() -> dict[str, timedelta]:
    units = {"": timedelta(minutes=1)}
    for unit, others in _OTHER_NAMES.items():
        forms = product((1, 2, 5), ("long", "short", "narrow"), LANGUAGES)
        spelt = " ".join(format_unit(n, f"duration-{unit}", size, locale=code) for n, size, code in forms)  # type: ignore[arg-type]
        names = re.findall(r"[^\W\d]+", f"{spelt} {others}".lower())
        units |= dict.fromkeys(names, timedelta(**{f"{unit}s": 1}))
    return units
