"""Rewrites the dates in a memory, so that "last week" stays true after the day on which it was said."""

from collections.abc import Sequence
from datetime import date

import regex

from dreamkin_memory.base.text import spell_date
from dreamkin_memory.language.dates import (
    PART_OF_DAY,
    DateForm,
    Span,
    When,
    find_dates,
    in_english,
    relative_phrase,
    resolve,
)
from dreamkin_memory.language.rules import without_accents

_EDGE = r"(?!(?<=\p{Cased})\p{Cased})"  # of a word; a script without case may have no spaces either
_PREPOSITION = regex.compile(r"\b(?:since|until|by|from|for|before|after|of) $", regex.IGNORECASE)
_ON = regex.compile(r"\bon $", regex.IGNORECASE)
_FOLLOWING_PART = regex.compile(rf" {PART_OF_DAY}\b")
_DATE_IN_BRACKETS = regex.compile(r" \(\d{4}(?:-\d\d){0,2}\)")
_VAGUE = regex.compile(r"\b(?:few|several|some|couple)\b", regex.IGNORECASE)
_QUALIFIES_A_COUNT = regex.compile(  # as in "about a week ago" and "4-5 months ago"
    r"(?:\b(?:about|around|roughly|almost|nearly|like|maybe|over|under|than|or|to) |\w[-–.,/])$",
    regex.IGNORECASE,
)


def pin_down(text: str, phrase: str, when: When, today: date) -> str:
    """Put the date in place of relative words that were said `today`, so that the text stays true."""
    return "".join(_pinned(text, phrase, when, today))


def as_written(text: str, said: str, english: str, when: When, today: date) -> str:
    """Find a text's own words for a time that was typed short: "yesterday" for "yday", "heute" for "heut".

    If there is any doubt which words they are, give those that were said.
    """
    if own := relative_phrase(text):
        alone = not any(find_dates(text.replace(own, " ", 1), DateForm))
        if alone and when in {resolve(own, today, ahead=side) for side in (True, False)}:
            return own
    elif _is_relative(english) and not _shortens(said, english) and not _is_relative(in_english(said)):
        words, count = regex.findall(r"\w+", text), len(said.split())
        runs = {" ".join(words[at : at + count]) for at in range(len(words) - count + 1)}
        alike = [run for run in runs if _shortens(said, run) and len(said) >= max(3, len(run) / 2)]
        if len(alike) == 1:
            return alike[0]
    return relative_phrase(said) or said


def _is_relative(english: str) -> bool:
    return relative_phrase(f"on {english}") is not None  # "on" lets a bare weekday count


def _shortens(short: str, whole: str) -> bool:
    """Whether some words begin as others do, and have only their letters, in order."""
    short, whole = without_accents(short), without_accents(whole)
    letters = iter(whole)
    return short[:1] == whole[:1] and all(letter in letters for letter in short)


def pin_all_down(text: str, today: date) -> str:
    """Put a date in place of each relative phrase, up to the first that could lie either side of today."""
    done = ""
    while (phrase := relative_phrase(text)) and (when := resolve(phrase, today, ahead=True)):
        dated, rest = _pinned(text, phrase, when, today)
        if when != resolve(phrase, today, ahead=False) or not dated:
            break
        done, text = done + dated, rest
    return done + text


def _pinned(text: str, phrase: str, when: When, today: date) -> tuple[str, str]:
    """Return the text up to the end of the phrase, now dated, and the rest.

    Words that a date would make too exact stay, with the day on which they were said.
    """
    found = regex.search(_EDGE + regex.escape(phrase) + _EDGE, text, regex.IGNORECASE)
    if found is None or regex.search(r"\d{4}", phrase):
        return "", text
    before, after = text[: found.start()], text[found.end() :]
    if _VAGUE.search(phrase) or (phrase.casefold().endswith("ago") and _QUALIFIES_A_COUNT.search(before)):
        return f"{before}{found[0]} (as of {spell_date(today)})", after
    if relative_phrase(phrase) != phrase:
        if resolve(phrase, when.day, ahead=True) is not None or regex.search(r"\d$", phrase):
            return "", text
        return _with_date_at(text, found.end(), when)
    if part := _FOLLOWING_PART.match(text, found.end()):
        return _with_date_at(text, part.end(), when)
    if when.day > today and before.endswith(" to "):  # "moved to on 5 March" would be no English
        return _with_date_at(text, found.end(), when)
    is_subject = not before and after.startswith((" is ", " was "))
    on_a_weekday = _ON.search(before) and any(find_dates(phrase, [DateForm.DAY_OF_WEEK]))
    bare = is_subject or on_a_weekday or _PREPOSITION.search(before)
    spelt = str(when).partition(" ")[2] if bare else str(when)
    return before + (spelt if before else spelt[0].upper() + spelt[1:]), after


def _with_date_at(text: str, end: int, when: When) -> tuple[str, str]:
    if dated := _DATE_IN_BRACKETS.match(text, end):
        return text[: dated.end()], text[dated.end() :]
    digits = when.day.isoformat()[: {Span.YEAR: 4, Span.MONTH: 7}.get(when.span, 10)]
    return f"{text[:end]} ({digits})", text[end:]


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
