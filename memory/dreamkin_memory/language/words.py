"""Splits text into the words that keyword search and grounding compare."""

import re
import unicodedata
from functools import lru_cache

import regex
from py_rust_stemmers import SnowballStemmer

# Scripts written without spaces, or with particles joined on, are matched by characters and their pairs.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RUN = regex.compile(rf"(?V1)([{_UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+)")
_PLAIN_TEXT = re.compile(r"[\x00-\x7f‘’“”–—…\U0001F300-\U0001FAFF]*")
_ASCII_RUN = re.compile(r"[a-z0-9]+")
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_STEMMER = SnowballStemmer("english")

_COMMON = """
a about above actually after again ah all also always am an and any anything are aren around as at back be
because been before being both but by bye can could couldn d did didn do does doesn doing don done down each
even ever for from get go going good got great had haha has hasn have haven having he hello her here hers hey
hi him his how i if in into is isn it its just know let like ll lol m many may maybe me might more most much
must my myself n nice no nor not now of off oh ok okay on once one only or other our ours out over own please
pretty quite re really right s said same say see she should shouldn so some something sounds still such sure
t tell than thank thanks that the their theirs them then there these they thing think this those though
through to told too u under until up us ve very want was wasn way we well were weren what when where which
while who whom why will with would wouldn wow yeah yep yes yet you your yours yourself
"""


def words(text: str) -> list[str]:
    """Split a text into words. Every word, in order, without case, Latin accents or English endings."""
    if _PLAIN_TEXT.fullmatch(text):  # the same result, several times sooner
        return list(map(_stem, _ASCII_RUN.findall(text.lower())))
    plain = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    found: list[str] = []
    for unspaced, spaced in _RUN.findall(unicodedata.normalize("NFC", plain)):
        if spaced:
            found.append(_stem(spaced))
        else:
            found += [*unspaced, *(unspaced[i : i + 2] for i in range(len(unspaced) - 1))]
    return found


def content_words(text: str) -> list[str]:
    """The words that say what a text is about."""
    return [word for word in words(text) if word not in COMMON_WORDS]


def distinctive_words(text: str) -> frozenset[str]:
    """The words whose presence in another text suggests that it drew on this one."""
    return frozenset(word for word in content_words(text) if len(word) > 1)


@lru_cache(maxsize=65_536)
def _stem(word: str) -> str:
    return str(_STEMMER.stem_word(word))


COMMON_WORDS = frozenset(words(_COMMON))
