"""What Dreamkin knows of each language: one TOML file for each, named by its code.

These rules only add to a prompt, weigh a search or ask for a second look, so a language with no file loses
no memory and no reply. `en.toml` explains each entry.
"""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import regex

_SPELT = r"[\p{Latin}\p{Cyrillic}]"  # scripts without spaces have no edges to their words
_EDGE = rf"(?:(?<!{_SPELT})|(?!{_SPELT}))"
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_ODD_SPACES = regex.compile(r"[^\S\n]{2,}|[^\S\n ]")
_QUICK = 1000  # characters; a search of fewer takes less time than letting another thread run meanwhile
_WORD = re.compile(r"([a-z]+)")


def without_accents(text: str) -> str:
    """Put a text in lower case, without the accents of Latin letters."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()))


@lru_cache(maxsize=16)  # one message is matched against many rules in a row
def plain(text: str) -> str:
    """Spell a text as the rules do: no capitals, accents or apostrophes, and short forms written out."""
    pieces = _WORD.split(_ODD_SPACES.sub(" ", without_accents(text).replace("'", "").replace("’", "")))
    said = pieces[1::2]
    pieces[1::2] = map(table("spellings").get, said, said)
    return "".join(pieces)


@lru_cache(maxsize=128)  # several steps of a reply ask the same of one message
def has_phrase(text: str, name: str) -> bool:
    """Whether a text has one of the named phrases, in any language and however it is typed."""
    return bool(phrases(name).search(plain(text), concurrent=len(text) > _QUICK))


@cache
def phrases(name: str) -> regex.Pattern[str]:
    """All languages' phrases of one name, as a pattern for `plain` text."""
    listed = [phrase for rules in _languages().values() for phrase in rules.get("phrases", {}).get(name, ())]
    return whole("|".join(listed))


def whole(pattern: str) -> regex.Pattern[str]:
    """Compile a pattern that matches no part of a longer word."""
    return regex.compile(rf"{_EDGE}(?:{pattern}){_EDGE}", regex.MULTILINE | regex.IGNORECASE)


def word_lists(name: str) -> dict[str, str]:
    """The words of one name, for each language that lists them."""
    return {code: rules["words"][name] for code, rules in _languages().items() if name in rules["words"]}


@cache
def table(name: str) -> Mapping[str, str]:
    """All languages' replacements of one name."""
    return {old: new for rules in _languages().values() for old, new in rules.get(name, {}).items()}


def tables(name: str) -> dict[str, Mapping[str, str]]:
    """The replacements of one name, for each language that has them."""
    return {code: rules[name] for code, rules in _languages().items() if name in rules}


@cache
def _languages() -> dict[str, dict[str, Any]]:
    found = sorted((file for file in files(__name__).iterdir() if file.name.endswith(".toml")), key=str)
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8")) for file in found
    }
