"""Tells what a line is doing: asking, remarking, following up, or passing the time.

No answer depends on a capital, an apostrophe or a question mark. A wrong one changes only how much is
recalled, and in what order.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from dreamkin_memory.index.features import terms
from dreamkin_memory.language.rules import has_phrase, phrases, plain
from dreamkin_memory.language.words import listed_words, words

_LOOKUP_WORDS = 5
_FOLLOW_UP_TERMS = 2
_LONGEST_WORD = 30
_LONG_RUN = 100  # characters without a stop, after which a question is only a part of the sentence

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\w))+[.!?。！？]*")
_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”')
_NOISE = re.compile(r"a?(?:[hj]+[aei]+){2,}h?|l+o+l+|o+h+|x+d*|z+|w+|(?=[a-z]*?([a-z])\1\1)[a-z]+|\W+")


@lru_cache(maxsize=16)  # several steps of a reply ask this of one message
def is_question(text: str) -> bool:
    """Whether a message is a question.

    A question at the end of a story leaves it a remark: the story is what calls something to mind.
    """
    sentences = _SENTENCE.findall(_QUOTED.sub("…", text))
    asked = sum(_asking_part(sentence.strip()) for sentence in sentences)
    return asked > 0 and 2 * asked >= sum(len(sentence.strip()) for sentence in sentences)


def _asking_part(sentence: str) -> int:
    if sentence.endswith(("?", "？")):
        return len(sentence)
    found = phrases("asking").search(plain(sentence))
    return 0 if not found else len(sentence) if not found.start() else min(len(sentence), _LONG_RUN // 2)


def is_lookup(text: str) -> bool:
    """Whether a message is a bare search. A few words, as one types them into a search box."""
    said = words(text)
    return len(said) <= _LOOKUP_WORDS and listed_words("self").isdisjoint(said)


def asks_to_remember(text: str) -> bool:
    if has_phrase(text, "of_the_past") and ("?" in text or "？" in text or has_phrase(text, "asking")):
        return True
    return asks_for_own_words(text)


def asks_for_own_words(text: str) -> bool:
    """Whether the listener is asked about what they themselves said."""
    return has_phrase(text, "own_words")


def without_address(text: str) -> str:
    """Strip the words that only address the listener.

    "Do you remember my dog?" is about the dog, and not about the listener or remembering.
    """
    return phrases("address").sub(" ", plain(text)) if has_phrase(text, "address") else text


def topics(text: str, names: Iterable[str] = ()) -> list[str]:
    """The terms that are left once pleasantries and the names of those talking are taken out."""
    idle, named = listed_words("pleasantries"), {term for name in names for term in terms(name)}
    said = dict.fromkeys(terms(phrases("greeting").sub(" ", without_address(text))))
    return [
        term for term in said if not (term in idle or term in named or _NOISE.fullmatch(term[:_LONGEST_WORD]))
    ]


def follows_up(text: str) -> bool:
    """Whether a line makes sense only after the turns before it, as "and what did she say?" does."""
    about = len(topics(text))
    return has_phrase(text, "points_back") and about <= _FOLLOW_UP_TERMS and (about > 0 or is_question(text))


def is_small_talk(text: str, names: Iterable[str]) -> bool:
    return not (topics(text, names) or follows_up(text) or asks_to_remember(text))
