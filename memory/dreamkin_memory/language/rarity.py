"""Splits a text into words that keep their places, and says how common each is in its language.

Frequencies are wordfreq's, for some forty languages, on the Zipf scale: 7 is "the", 5 is once in ten thousand
words, and a word that no list holds counts as 0.
"""

import gzip
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import msgpack
import regex
from py_rust_stemmers import SnowballStemmer

FILLER = 5.7  # a word this common says nothing of what a text is about
EVERYDAY = 5.0  # a word this common turns up by chance
_UNCOMMON = 4.7  # two rarer words that begin alike are seldom unrelated

_JOINED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}"  # cut into words by the lists
_UNLISTED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # no spaces and no list: overlapping runs of letters
_RUN = regex.compile(
    rf"(?V1)([{_JOINED}]+)|([{_UNLISTED}]+)|\p{{N}}+(?:[.,]\p{{N}}{{3}}\b)+"
    rf"|[[\p{{L}}\p{{N}}\p{{M}}]--[{_JOINED}{_UNLISTED}]]+"
)
_UNSPACED = regex.compile(rf"[{_JOINED}{_UNLISTED}]+")
_IGNORED = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+|[.,]")
_VOWEL = re.compile(r"[aeiou]$")  # left on a stem when its accent was not typed
_LONGEST_JOINED = 6
_UNLISTED_RUN = 4
_LISTED = 3.0  # the lists end here
_CLEAR_LEAD = 2.5  # of one language over another, summed over the words of a text
_NUMBERS = {1: 5.5, 2: 4.9}  # by their digits; a longer one is rare
_STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nb": "norwegian", "nl": "dutch",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip


class Word(NamedTuple):
    key: str  # without case or accents
    start: int
    end: int


def split(text: str) -> list[Word]:
    found: list[Word] = []
    for run in _RUN.finditer(text):
        start, end = run.span()
        if run[1]:
            found += _cut(run[1], start)
        elif run[2]:
            starts = range(start, max(end - _UNLISTED_RUN, start) + 1)
            found += [Word(text[at : (to := min(at + _UNLISTED_RUN, end))], at, to) for at in starts]
        else:
            found.append(Word(_fold(run[0]), start, end))
    return found


def is_unspaced(text: str) -> bool:
    """Whether a text has a script in which it is uncertain where words end."""
    return bool(_UNSPACED.search(text))


def spaced_chunks(text: str) -> list[str]:
    """What lies between a text's spaces, less its unspaced scripts. It is far quicker than `split`."""
    return (text if text.isascii() else _UNSPACED.sub(" ", text)).split()


def only_in(text: str, other: str) -> str:
    """The words of a text that another lacks, as they were written."""
    shared = {word.key for word in split(other)}
    return " ".join(text[word.start : word.end] for word in split(text) if word.key not in shared)


def shared_start(one: str, other: str) -> int:
    """How many letters two words begin with alike."""
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)


class Language:
    """How common words are in one language, and which of them are forms of each other."""

    def __init__(self, code: str | None) -> None:
        self.code = code
        self._stemmer = SnowballStemmer(_STEMMERS[code]) if code in _STEMMERS else None

    @classmethod
    def of(cls, texts: Iterable[str], usual: "Language | None" = None) -> "Language":
        """The language of some texts. It is the `usual` one unless another clearly fits them better."""
        fit: dict[str | None, float] = defaultdict(float)
        for key in sorted({word.key for text in texts for word in split(text)}):
            for code, zipf in _commonest().get(key, ()):
                fit[code] += zipf - EVERYDAY
        best = max(fit, key=lambda code: fit[code], default=None)
        return usual if usual and fit[best] - fit[usual.code] < _CLEAR_LEAD else cls(best)

    @property
    def capitalises_nouns(self) -> bool:
        return self.code == "de"

    def zipf(self, key: str) -> float:
        if key.isdecimal():
            return _NUMBERS.get(len(key), 0.0)
        if _is_joined(key):
            return _joined().get(key, 0.0)
        return _frequencies(self.code).get(key, 0.0) if self.code else 0.0

    def stem(self, key: str) -> str:
        return str(self._stemmer.stem_word(key)) if self._stemmer else key

    def related(self, one: str, other: str) -> bool:
        """Whether two words are forms of one: they have one stem, or differ only in how they end."""
        if one == other or any(map(str.isdigit, one + other)):
            return one == other
        shared, shorter = shared_start(one, other), min(len(one), len(other))
        if _is_joined(one):
            return shared == shorter > 1
        stems = sorted((self.stem(one), self.stem(other)), key=len)
        if stems[0] == stems[1] or (len(stems[0]) > 3 and _VOWEL.sub("", stems[1]) == stems[0]):
            return True
        loose = self._stemmer is None and abs(len(one) - len(other)) <= 3
        if not loose and max(self.zipf(one), self.zipf(other)) >= _UNCOMMON:
            return False
        return (
            shared >= max(shorter - 1, 4 if loose else 5)
            or shared >= max(shorter - 2, 6)
            or (loose and shared == shorter == 3)
        )

    def share_root(self, one: str, other: str) -> bool:
        """Whether two uncommon words may be of one family, as "adoptado" and "adopción" are."""
        stems = [self.stem(one), self.stem(other)]
        alike = shared_start(*stems) >= max(min(map(len, stems)) - 1, 4)
        return alike and max(self.zipf(one), self.zipf(other)) < _UNCOMMON


class Vocabulary:
    """Some words, among which others are looked up in any of their forms."""

    def __init__(self, keys: Iterable[str], language: Language) -> None:
        self._keys, self._language = dict.fromkeys(keys), language
        self._by_opening: dict[str, list[str]] = defaultdict(list)
        self._found: dict[str, tuple[str, ...]] = {}
        for key in self._keys:
            self._by_opening[language.stem(key)[:2]].append(key)

    def forms_of(self, key: str) -> tuple[str, ...]:
        """Those of the words that a word is a form of or, if it is a rare compound, ends in."""
        if key not in self._found:
            language = self._language
            near = self._by_opening.get(language.stem(key)[:2], ())
            found = [each for each in near if language.related(key, each)]
            if key.isalpha() and language.zipf(key) < 4:
                found += [key[at:] for at in range(3, min(len(key) - 4, 30)) if key[at:] in self._keys]
            self._found[key] = tuple(found)
        return self._found[key]


def _is_joined(key: str) -> bool:
    return not key.isascii() and bool((run := _RUN.match(key)) and run[1])


@lru_cache(maxsize=65_536)
def _fold(word: str) -> str:
    return unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", word).casefold()))


def _cut(run: str, offset: int) -> Iterator[Word]:
    """Cut a run of characters into the likeliest words."""
    best = {len(run): (0.0, len(run))}  # for each place: how unlikely the rest is, and its first word's end
    for at in reversed(range(len(run))):
        best[at] = min(
            (best[end][0] + 9 - _joined().get(run[at:end], 0), end)
            for end in range(at + 1, min(at + _LONGEST_JOINED, len(run)) + 1)
            if end == at + 1 or run[at:end] in _joined()
        )
    at = 0
    while at < len(run):
        end = best[at][1]
        yield Word(run[at:end], offset + at, offset + end)
        at = end


def load_word_lists() -> None:
    """Read now the largest list, which the first erasure or edit would read while every other write waits.

    That of Chinese, Japanese and Korean takes a fifth of a second and 21 MB, and waits until it is needed.
    """
    _commonest()


@cache
def _lists() -> dict[str, str]:
    import wordfreq  # it takes half a second, and most commands erase nothing

    return dict(wordfreq.available_languages("small"))


def _listed(code: str, least: float) -> Iterator[tuple[str, float]]:
    """Read a list from its commonest word down to `least`, and no further: all of them would take 150 MB.

    A word with an apostrophe stands for its parts too, and for itself as people type it without one.
    """
    with gzip.open(_lists()[code]) as file:
        packed = msgpack.Unpacker(file, read_size=4096)
        bands = packed.read_array_header() - 1
        packed.skip()  # the header; each band after it is a hundredth of a step rarer than the last
        for band in range(min(bands, round((9 - least) * 100))):
            for word in packed.unpack():
                for form in {word.replace("'", ""), *word.split("'")}:
                    yield form if form.isascii() else _fold.__wrapped__(form), 9 - band / 100


@lru_cache(maxsize=8)
def _frequencies(code: str) -> dict[str, float]:
    return dict(reversed(list(_listed(code, _LISTED))))


@cache
def _joined() -> dict[str, float]:
    listed = (each for code in ("zh", "ja", "ko") for each in _listed(code, _LISTED))
    return dict(sorted(listed, key=lambda each: each[1]))


@cache
def _commonest() -> dict[str, tuple[tuple[str, float], ...]]:
    """For each everyday word, the languages that have it."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for code in sorted(_lists()):
        for key, zipf in _listed(code, EVERYDAY):
            found[key].setdefault(code, zipf)
    return {key: tuple(each.items()) for key, each in found.items()}
