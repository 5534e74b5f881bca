"""Finds what is known of the relative or pet that a question is about. The words are English."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from dreamkin_memory.words import words

_KINDS = """
mother mum mom mam mummy mommy mama parent | father dad daddy papa parent | sister sis sibling twin
| brother bro sibling twin | grandmother grandma granny gran nan nana grandparent
| grandfather grandpa grandad granddad grandparent | aunt auntie | uncle | cousin | niece | nephew
| daughter child kid baby girl | son child kid baby boy
| partner husband wife spouse boyfriend girlfriend fiance fiancee
| friend mate pal | boss manager | neighbour neighbor | landlord landlady | flatmate roommate housemate
| dog puppy pup pet | cat kitten kitty pet
"""
_ALIKE = [frozenset(words(kind)) for kind in _KINDS.split("|")]
_WHOM = re.compile(r"\b(?:my|our) (?:(?:big|best|little|older|younger|baby|new|old) )?(\w+)", re.IGNORECASE)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_QUOTED = re.compile(r'"(.*)"')
_SOMEONE = frozenset(words("he she him her his hers they them their"))  # such a line may well be about them


@dataclass(frozen=True)
class Known:
    lines: str
    called: frozenset[str]  # the words for what they are
    names: frozenset[str]  # that stand beside the word for them


def said_of_them(asked: str, known: str, speakers: Collection[str]) -> Known | None:
    """None if the question names no relative or pet."""
    whom = set(words(" ".join(_WHOM.findall(asked))))
    called = frozenset().union(*(alike for alike in _ALIKE if alike & whom))
    if not called:
        return None
    lines = [(line, set(words(line))) for line in known.splitlines()]
    naming = (" ".join(_QUOTED.findall(line)) or line for line, its_words in lines if its_words & called)
    names = frozenset(name for line in naming for name in _NAME.findall(line)).difference(speakers)
    signs = called | _SOMEONE | set(words(" ".join(names)))
    return Known("\n".join(line for line, its_words in lines if its_words & signs), called, names)
