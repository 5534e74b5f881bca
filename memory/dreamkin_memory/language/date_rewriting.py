"""Rewrites the dates in a memory, so that "last week" stays true after the day on which it was said."""

from collections.abc import Sequence
from datetime import date

import regex

from dreamkin_memory.base.text import spell_date
from dreamkin_memory.language.dates import Span, When, relative_phrase, resolve

_EDGE = r"(?!(?<=\p{Cased})\p{Cased})"  # of a word; a script without case may have no spaces either
_HEDGE = regex.compile(  # before a count, as in "about a week ago" and "4-5 months ago"
    r"\b(?:(?:about|around|roughly|almost|nearly|like|maybe|(?:just )?(?:over|under)|(?:more|less) than) "
    r"|\d{1,3}(?:[-–]| or | to ))$",
    regex.IGNORECASE,
)
_VAGUE = regex.compile(r"\b(?:few|several|some|couple)\b", regex.IGNORECASE)
_PREPOSITION = regex.compile(r"\b(?:since|until|by|from|for|before|after|of) $", regex.IGNORECASE)


def pin_down(text: str, phrase: str, when: When) -> str:
    """Put the date in place of relative words, so that the text stays true."""
    found = _find(phrase, text)
    if found is None or regex.search(r"\d{4}", phrase):
        return text
    before, after = text[: found.start()], text[found.end() :]
    if relative_phrase(phrase) != phrase:
        english = resolve(phrase, when.day, ahead=True) is not None
        digits = {Span.YEAR: 4, Span.MONTH: 7}.get(when.span, 10)
        return (
            text
            if english or regex.search(r"\d$", phrase)
            else f"{before}{found[0]} ({when.day.isoformat()[:digits]}){after}"
        )
    bare = str(when).partition(" ")[2]
    unhedged = _HEDGE.sub("", before) if phrase.casefold().endswith("ago") else before
    if unhedged != before or _VAGUE.search(phrase):
        before, spelt = unhedged, f"around {bare}"
    else:
        spelt = bare if _PREPOSITION.search(before) else str(when)
    return before + (spelt if before else spelt[0].upper() + spelt[1:]) + after


def _find(phrase: str, text: str) -> regex.Match[str] | None:
    """Find a phrase as whole words, or else with its last word spelt out, as "sat" is in "Saturday"."""
    start = _EDGE + regex.escape(phrase)
    spellings = (start + _EDGE, start + r"\p{Cased}+")
    return next(filter(None, (regex.search(each, text, regex.IGNORECASE) for each in spellings)), None)


def pin_all_down(text: str, today: date) -> str:
    """Put a date in place of each relative phrase, up to the first that could lie either side of today."""
    while (phrase := relative_phrase(text)) and (when := resolve(phrase, today, ahead=True)):
        if when != resolve(phrase, today, ahead=False) or text == (dated := pin_down(text, phrase, when)):
            break
        text = dated
    return text


def without_dates(text: str, days: Sequence[date]) -> str:
    """Take the dates of some days out of a text. Dates that code has resolved count as said."""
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
