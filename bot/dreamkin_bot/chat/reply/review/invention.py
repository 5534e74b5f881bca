"""Suspects, from its words, that a character that was asked to remember has made its answer up."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import regex

from dreamkin_bot.chat.reply.review.faults import Fault
from dreamkin_bot.locales.catalogue import N_
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    NUMBER_WORDS,
    content_words,
    has_phrase,
    inventions,
    listed_words,
    phrases,
    plain,
    word_lists,
    words,
)

_DIGITS = {words(word)[0]: str(number) for word, number in NUMBER_WORDS.items()}
_SHORT_ANSWER = 6  # words that say something; a longer answer is not judged by its words alone
_BARE_ANSWER = 3
_ALIKE = [
    frozenset(words(kind)) for listed in word_lists("relatives").values() for kind in listed.splitlines()
]
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_FIGURE = re.compile(r"\d{1,9}(?:,\d{3}){0,3}")
_QUOTED = re.compile(r'"([^\n]{0,2000})"')
_OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_SENTENCE = regex.compile(r"[^.!?]+[.!?]*")


@dataclass(frozen=True)
class Known:
    lines: str
    called: frozenset[str]  # the words for what they are
    names: frozenset[str]  # that stand beside the word for them


def invention(draft: str, asked: str, known: str, names: Collection[str], besides: str) -> Fault | None:
    """Check an answer to a question of memory for anything made up.

    `known` is what the character was given of the past. What it was given `besides` can supply a name, but a
    word in common with its own description bears nothing out.
    """
    if not has_phrase(asked, "asks_for_a_fact"):
        return None
    given, question = _vocabulary(known), _vocabulary(" ".join([asked, *names]))
    sentences = [each for each in _SENTENCE.findall(draft) if "?" not in each]  # a question claims nothing
    statements, everything = " ".join(sentences), " ".join([known, besides, asked, "AI", *names])
    claims = [each for each in sentences if not has_phrase(each, "hedged")]
    answer = _said(" ".join(claims)) - question
    unknown = inventions(statements, everything)
    if unknown or not has_phrase(draft, "admits"):
        matter = _said(asked) - _vocabulary(" ".join(names))
        theirs = said_of_them(asked, known, names)
        if (
            unknown
            or any(_said(claim) and not _said(claim) & given for claim in _shared_past(sentences))
            or (0 < len(answer) <= _SHORT_ANSWER and not answer & given)
            or (theirs and _misattributes(claims, question, theirs))
            or (not answer and matter & _said(" ".join(claims)) and not matter & given)  # "Your name is Sam."
        ):
            return Fault(
                N_("invents a memory"),
                prompt("faults.invented", unknown=unknown[:3]),
                invention=True,
                dimensions=("no_invention", "witnessed", "consistency"),
                sure=len(answer) <= _BARE_ANSWER and _from_nowhere(" ".join(claims), asked, everything),
            )
    return None


def _from_nowhere(claim: str, asked: str, everything: str) -> bool:
    """Whether a claim gives a name or a figure that nothing in the prompt is like, in any spelling."""
    lone_word = len(words(claim)) == 1
    there, other_script = _vocabulary(everything), _OTHER_SCRIPT.search(everything)
    for unknown in inventions(f"is {claim.strip()}" if lone_word else claim, everything):
        if unknown.isdigit():
            counted = has_phrase(asked, "wants_time") or has_phrase(asked, "counting")
            if not (counted or _can_be_worked_out(int(unknown), everything)):
                return True
        elif not other_script and not any(word[:3] in there or word in there for word in words(unknown)):
            return True
    return False


def _can_be_worked_out(figure: int, known: str) -> bool:
    """Whether a figure too large to be so by chance is a sum, difference or multiple of those known."""
    given = {int(each.replace(",", "")) for each in _FIGURE.findall(known)}
    return figure >= 100 and any(
        figure - each in given or figure + each in given or (each > 31 and figure % each == 0)
        for each in given
    )


def _shared_past(sentences: Sequence[str]) -> list[str]:
    """List what a draft says was said or done together."""
    found = (phrases("shared_past").search(plain(each)) for each in sentences)
    return [each.string[each.end() :] for each in found if each]


def _misattributes(claims: Sequence[str], question: set[str], theirs: Known) -> bool:
    """Whether a short answer about a relative or pet rests on nothing that was said of them."""
    who = _said(" ".join(theirs.names)) | theirs.called
    told = _said(" ".join([each for each in claims if _said(each) & who] or claims)) - question
    told = told - who or told  # who they are bears nothing else out
    answer = told | (_said(" ".join(claims)) - question - who)
    return 0 < len(told) <= _SHORT_ANSWER and not answer & _vocabulary(theirs.lines)


def _vocabulary(text: str) -> set[str]:
    return {_DIGITS.get(word, word) for word in words(text)}


def _said(text: str) -> set[str]:
    return {_DIGITS.get(word, word) for word in content_words(text)} - listed_words("generic")


def said_of_them(asked: str, known: str, speakers: Collection[str]) -> Known | None:
    """Find what is known of the relative or pet in a question.

    None if the question names no relative or pet.
    """
    whom = set(words(" ".join(phrases("whose").findall(plain(asked)))))
    called = frozenset().union(*(alike for alike in _ALIKE if alike & whom))
    if not called:
        return None
    lines = [(line, set(words(line))) for line in known.splitlines()]
    naming = (" ".join(_QUOTED.findall(line)) or line for line, its_words in lines if its_words & called)
    names = frozenset(name for line in naming for name in _NAME.findall(line)).difference(speakers)
    signs = called | listed_words("someone") | set(words(" ".join(names)))
    return Known("\n".join(line for line, its_words in lines if its_words & signs), called, names)
