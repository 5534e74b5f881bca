"""Splits text into the words that keyword search and grounding compare."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import regex
from py_rust_stemmers import SnowballStemmer

from dreamkin_memory.language.rules import without_accents, word_lists

# Scripts written without spaces, or with particles joined on, are matched by characters and their pairs.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RUN = regex.compile(rf"(?V1)([{_UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+)")
_PLAIN_TEXT = re.compile(r"[\x00-\x7f‘’“”–—…\U0001F300-\U0001FAFF]*")
_ASCII_RUN = re.compile(r"[a-z0-9]+")
_ENGLISH, _RUSSIAN = SnowballStemmer("english"), SnowballStemmer("russian")


def words(text: str) -> list[str]:
    """Split a text into its words, in order, without case, Latin accents or common endings."""
    if _PLAIN_TEXT.fullmatch(text):  # the same result, several times sooner
        return list(map(_stem, _ASCII_RUN.findall(text.lower())))
    found: list[str] = []
    for unspaced, spaced in _RUN.findall(without_accents(text)):
        if spaced:
            found.append(_stem(spaced))
        else:
            found += [*unspaced, *(unspaced[i : i + 2] for i in range(len(unspaced) - 1))]
    return found


def content_words(text: str) -> list[str]:
    """The words that say what a text is about."""
    return without_common(words(text))


def without_common(said: Sequence[str]) -> list[str]:
    """Leave out the words that say nothing.

    One language's are another's nouns ("die", "war"), so they go only if the text seems to be in it.
    """
    rest = [word for word in said if word not in COMMON_WORDS]
    if len(_ANY_FOREIGN.intersection(rest)) < 2:
        return rest
    likeliest = max(_COMMON.values(), key=lambda common: len(common.intersection(said)))
    return [word for word in rest if word not in likeliest]


@cache
def listed_words(name: str) -> frozenset[str]:
    """All languages' words of one name, as `words` gives them."""
    return frozenset().union(*map(_whole_words, word_lists(name).values()))


def _whole_words(listed: str) -> frozenset[str]:
    return frozenset(words(each)[-1] for each in listed.split())  # of a pair of characters, only the pair


def distinctive_words(text: str) -> frozenset[str]:
    """The words whose presence in another text suggests that it drew on this one."""
    return frozenset(word for word in content_words(text) if len(word) > 1)


@lru_cache(maxsize=65_536)
def _stem(word: str) -> str:
    return str((_RUSSIAN if "а" <= word[0] <= "я" else _ENGLISH).stem_word(word))


_COMMON = {code: _whole_words(listed) for code, listed in word_lists("common").items()}
_ANY_FOREIGN = listed_words("common") - _COMMON["en"]
COMMON_WORDS = _COMMON["en"] | {word for word in _ANY_FOREIGN if not word.isascii()}


def is_other_language(text: str) -> bool:
    """Whether a text has more of some other language's commonest words than of English's."""
    said = set(words(text))
    return max(len(common & said) for common in _COMMON.values()) > max(len(_COMMON["en"] & said), 1)
