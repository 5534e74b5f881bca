"""The one catalogue of what people read in a chat, with plurals, numbers, lists and dates by locale.

Texts are written in English where they are used, and `make generate` gathers them into `messages.pot`. A
translation is a `.po` file beside it, named for its language. Where it has no entry, the English stands.
Errors that are also logged, and the lower packages' texts, are made with `translatable` and shown with
`translated`.
"""

import gettext
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, datetime
from functools import cache, lru_cache
from pathlib import Path

from babel import Locale, localedata
from babel.dates import format_date, format_skeleton, format_time
from babel.lists import format_list
from babel.numbers import format_decimal, format_percent

from dreamkin_memory import Translatable

FOLDER = Path(__file__).parent

DEFAULT_LOCALE = "en_GB"
LANGUAGES = {
    "en": "English",
    "es": "Español",
    "pt": "Português",
    "fr": "Français",
    "de": "Deutsch",
    "ru": "Русский",
    "ja": "日本語",
    "zh": "中文",
}
TRANSLATED = tuple(each for each in LANGUAGES if each != "en")

_locale = ContextVar("locale", default=DEFAULT_LOCALE)


@lru_cache(maxsize=256)
def read_locale(typed: str | None) -> str | None:
    """Read a tag such as pt-BR, or a language's name in any of ours. None if there are no texts in it."""
    wanted = folded(typed or "")
    language, __, rest = wanted.replace("-", "_").partition("_")
    if language in LANGUAGES:
        region = re.fullmatch(r"(?:[a-z]{4}_)?([a-z]{2}|\d{3})", rest)
        whole = f"{language}_{region[1].upper()}" if region else ""
        return whole if whole and localedata.exists(whole) else _usual(language)
    named = (
        code
        for code in (LANGUAGES if wanted else ())
        if any(folded(Locale(reader).languages[code]) == wanted for reader in LANGUAGES)
    )
    return next(map(_usual, named), None)


def _usual(language: str) -> str:
    return DEFAULT_LOCALE if language == "en" else language


def folded(name: str) -> str:
    """Take away letter case and accents."""
    return "".join(
        c for c in unicodedata.normalize("NFKD", name.strip().casefold()) if not unicodedata.combining(c)
    )


def current_locale() -> Locale:
    return Locale.parse(_locale.get())


@contextmanager
def using_locale(name: str) -> Iterator[None]:
    """Word all that this task says, and the threads that it starts, for a locale such as "pt_BR"."""
    token = _locale.set(name)
    try:
        yield
    finally:
        _locale.reset(token)


def _(message: str, /, **values: object) -> str:
    """Translate a text, and fill in its {placeholders}."""
    return _filled(_translations(_locale.get(), FOLDER).gettext(message), values)


def ngettext(singular: str, plural: str, n: int, /, **values: object) -> str:
    """Translate a text in the form that a number calls for. That number is {n}."""
    template = _translations(_locale.get(), FOLDER).ngettext(singular, plural, n)
    return _filled(template, {"n": grouped(n), **values})


def _filled(template: str, values: dict[str, object]) -> str:
    """A value that ends in a full stop, as a Russian date or a short unit does, also ends its sentence."""
    for name, value in values.items():
        if isinstance(value, str) and value.endswith("."):
            template = re.sub(rf"(?<=\{{{name}\}})\.(?!\.)", "", template)
    return template.format(**values)


def translated(text: str | Exception) -> str:
    """Translate what was made with `translatable`, or an error that holds it. Other text stays as it is."""
    if not isinstance(text := str(text), Translatable):
        return text
    values = {
        name: grouped(it) if isinstance(it, int) else translated(it) for name, it in text.values.items()
    }
    return _(text.template, **values)


def set_line(text: str) -> str:
    """Translate a built-in character's greeting or other set line. Any other author's stay as written."""
    return text and _translations(_locale.get(), FOLDER).gettext(text)


def N_(message: str) -> str:  # noqa: N802 (gettext's own name for it)
    """Mark a constant for the catalogue. Pass it to `_` where it is shown."""
    return message


def in_locale(locale: str, message: str, /, **values: object) -> str:
    with using_locale(locale):
        return _(message, **values)


def grouped(number: float, decimals: int = 0) -> str:
    return format_decimal(number, f"#,##0.{'0' * decimals}".rstrip("."), _locale.get())


def percent(share: float) -> str:
    return format_percent(share, locale=_locale.get())


def all_of(things: Iterable[str]) -> str:
    return format_list(list(things), locale=_locale.get())


def one_of(things: Iterable[str]) -> str:
    return format_list(list(things), "or", _locale.get())


def long_date(day: date) -> str:
    return format_date(day, "long", _locale.get())


def month_and_year(day: date) -> str:
    return format_skeleton("yMMMM", day, locale=_locale.get())


def weekday_name(day: date) -> str:
    return format_date(day, "EEEE", _locale.get())


def clock_time(moment: datetime) -> str:
    return format_time(moment.time(), "short", locale=_locale.get())


@cache
def _translations(locale: str, folder: Path) -> gettext.NullTranslations:
    language = locale.partition("_")[0]
    if language != locale:
        return _translations(language, folder)
    if not (file := folder / f"{language}.po").exists():
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = io.BytesIO()
    with file.open("rb") as source:
        write_mo(compiled, read_po(source, language))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
