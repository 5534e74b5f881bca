"""Compares a model's sentence with the words that it claims to rest on."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

import regex

from dreamkin_memory.language.rules import has_phrase
from dreamkin_memory.language.words import content_words, distinctive_words, words

Said = TypeVar("Said", bound="_HasText")

_UNITS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    word: n for n, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split(), start=2)
} | {word: 10 * n for n, word in enumerate(_TENS.split(), start=2)}
_SPELT = regex.compile(
    rf"\b({'|'.join(NUMBER_WORDS)})(?:-(one|{'|'.join(NUMBER_WORDS)}))?\b", regex.IGNORECASE
)
_CAPITALISED = regex.compile(r"(?<!(?:^|[.!?…:\n])[^\p{L}\p{N}]*|[\"“„«¿¡]\s*)\b\p{Lu}\w*")
_NEXT_WORD = regex.compile(r"\b(\w+) (?=(\p{Lu}\w*))")
_SENTENCE = regex.compile(r"[^\n]+?(?:[.!?](?=\s|$)|[。！？]|$)", regex.MULTILINE)


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


def bare(text: str) -> str:
    """Keep only letters and digits, since models change case, spacing and quotation marks when they copy."""
    return "".join(regex.findall(r"\w", unicodedata.normalize("NFKC", text).casefold()))


def sentences(text: str) -> list[str]:
    return [each.strip() for each in _SENTENCE.findall(text)]


def calls(text: str, name: str) -> bool:
    """Whether a text uses a name, or a part of it such as the first name."""
    return bool(set(words(name)) & set(words(text))) or name in text


def inventions(claim: str, said: str, listed: Iterable[str] = ()) -> list[str]:
    """The names and numbers in a claim that were not said. `listed` finds names that no capital marks."""
    marked = _CAPITALISED.findall(claim.strip())
    if has_phrase(claim, "capitals_for_nouns"):
        marked = [name for before, name in _NEXT_WORD.findall(claim) if has_phrase(before, "before_a_name")]
    names, heard = [*marked, *(name for name in listed if bare(name) in bare(claim))], set(words(said))
    numerals = {int(unicodedata.numeric(c, 0)) for c in regex.findall(r"\p{Han}", said.replace("两", "二"))}
    return [
        *(name for name in names if not all(_among(word, heard) for word in content_words(name))),
        *map(str, sorted(_numbers(claim) - _numbers(said) - numerals)),
    ]


def draws_on(claim: str, said: str, *, besides: str = "") -> bool:
    """Whether a claim shares a telling word with what was said, apart from those in `besides`."""
    heard = distinctive_words(said)
    return any(_among(word, heard) for word in distinctive_words(claim) - distinctive_words(besides))


def lenders(claim: str, covered: str, others: Sequence[Said], *, fewest: bool = False) -> list[Said]:
    """Find what else a claim borrowed from.

    Those of the other items in a prompt whose words a claim uses, so that erasing them can reach it.
    With `fewest`, each word is put down only to the first item that has it.
    """
    loose, found = distinctive_words(claim) - distinctive_words(covered), []
    for each in others:
        if lent := loose & distinctive_words(each.text):
            found.append(each)
            if fewest:
                loose -= lent
    return found


def overlap(one: str, other: str, *, besides: str = "") -> float:
    """The share of their telling words that two texts have in common, or 0 if one denies the other."""
    first, second = (set(content_words(text)) - set(words(besides)) for text in (one, other))
    return len(first & second) / max(len(first | second), 1) if agree(one, other) else 0.0


def agree(one: str, other: str) -> bool:
    """Whether both are negative or neither is. Embeddings and word counts miss this."""
    return has_phrase(one, "negation") == has_phrase(other, "negation")


def _among(word: str, heard: Iterable[str]) -> bool:
    """Whether a word is among some others.

    Many languages inflect names, so a word may differ in its last letter or gain a short ending.
    """
    return any(
        word == each
        or (
            word.isalpha()
            and word[: (stem := max(min(len(word), len(each)) - 1, 4))] == each[:stem]
            and abs(len(word) - len(each)) <= 3
        )
        for each in heard
    )


def _numbers(text: str) -> set[int]:
    spelt = {
        NUMBER_WORDS[tens.lower()] + (NUMBER_WORDS.get(unit.lower(), 1) if unit else 0)
        for tens, unit in _SPELT.findall(text)
    }
    plain = regex.sub(r"(?<=\d)[,.](?=\d{3}\b)", "", text)
    return spelt | {int(digits) for digits in regex.findall(r"\d{1,30}", plain)}
