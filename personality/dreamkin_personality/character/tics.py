"""Finds the phrases that a character overuses, or that its author has taken away, and takes them out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, chain

import regex

from dreamkin_memory import content_words

LATEST_REPLIES = 8
_TOO_OFTEN = 3
_HABITUAL = 0.15  # the share of replies past which a word from the sheet is a tic, and no topic
_LONGEST = 6  # words
_READ = 2000  # characters at each end of a reply
_BREAK = regex.compile(r"[,.!?;:…—–~*()\"“”\n，。！？]+| - ")
_WORD = regex.compile(r"[\w'’-]+|\p{Extended_Pictographic}")
_SPELT = regex.compile(r"[\w'’-]")
_QUOTED = regex.compile(r"[\"“「*]([^\"“”「」*\n]{1,60})[\"”」*]|(?<!\w)['‘]([^'‘’\n]{1,60})['’](?!\w)")


def overused(own: Sequence[str], others: Sequence[str]) -> list[str]:
    """Find phrases in three of a character's last eight replies. One that others use is only the topic."""
    counts = Counter(chain.from_iterable(_phrases(reply, shortest=3) for reply in own[-LATEST_REPLIES:]))
    heard = "\n".join(others)
    often = [each for each, times in counts.items() if times >= _TOO_OFTEN and not _holds(heard, each)]
    distinct: list[str] = []
    for phrase in sorted(often, key=lambda each: (-counts[each], -len(each), each)):
        if not any(_holds(kept, phrase) or len({*kept.split()} & {*phrase.split()}) > 1 for kept in distinct):
            distinct.append(phrase)
    return distinct[:3]


def retired(was: str, now: str, own: Sequence[str], others: Sequence[str]) -> list[str]:
    """Phrases that the character took from a text which no longer has them."""
    counts = Counter(phrase for reply in own for phrase in _phrases(reply, shortest=1))
    heard, spoken = "\n".join(others), "\n".join(own)
    often = max(2, len(own) * _HABITUAL)
    habitual = [each for each, times in counts.items() if times >= often and _holds(was, each)]
    quoted = [each for each in quoted_in(was) if _holds(spoken, each)]
    gone = {*quoted, *(each for each in habitual if not _holds(heard, each))}
    return sorted(each for each in gone if not _holds(now, each))


def quoted_in(text: str) -> list[str]:
    found = ((one or other).strip(" ,.!?~…").lower() for one, other in _QUOTED.findall(text))
    return [each for each in found if 0 < len(_WORD.findall(each)) <= _LONGEST]


def still_retired(phrases: Iterable[str], text: str) -> list[str]:
    """Keep the phrases that a text does not have. An author may put a phrase back."""
    return [each for each in dict.fromkeys(phrases) if not _holds(text, each)]


def without(text: str, phrases: Iterable[str]) -> str:
    for phrase in sorted(phrases, key=len, reverse=True):
        tic = rf"\*?{_pattern(phrase)}\*?~?"
        text = regex.sub(rf"(?im)(?<=^|[.!?] ){tic}[,.!?…:]* *|[,，]? ?{tic}", "", text)
    return text.strip() or "…"


def _phrases(reply: str, *, shortest: int) -> set[str]:
    """List a reply's short clauses, emoji and runs of words. A lone short clause is only an answer."""
    ends = reply if len(reply) <= 2 * _READ else f"{reply[:_READ]}\n{reply[-_READ:]}"
    clauses = [found for clause in _BREAK.split(ends.lower()) if (found := _WORD.findall(clause))]
    phrases = {" ".join(clause) for clause in clauses if len(clause) <= _LONGEST and len(clauses) > 1}
    for clause in clauses:
        phrases.update(word for word in clause if not word.isascii() and not _SPELT.match(word))
        weight = [0, *accumulate(map(_weight, clause))]
        phrases.update(
            " ".join(clause[start : start + length])
            for length in range(shortest, _LONGEST + 1)
            for start in range(len(clause) - length + 1)
            if weight[start + length] - weight[start] >= min(shortest, 2)
        )
    return phrases


@lru_cache(maxsize=16_384)
def _weight(word: str) -> int:
    return len(content_words(word))


def _holds(text: str, phrase: str) -> bool:
    return phrase in text.lower() and bool(regex.search(f"(?i){_pattern(phrase)}", text))


def _pattern(phrase: str) -> str:
    return rf"(?<!\p{{Latin}}){regex.escape(phrase)}(?!\p{{Latin}})"
