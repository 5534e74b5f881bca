"""Finds the speakers that a query is about: by name, nickname or near spelling, or as "I" and "you"."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import regex

from dreamkin_memory.base.types import CharacterId, PersonId
from dreamkin_memory.index.features import terms
from dreamkin_memory.log.records import Speaker

Names = Sequence[tuple[Speaker, str]]

_SELF = frozenset({"i", "my", "me", "mine", "myself"})
_LISTENER = frozenset({"you", "your", "yours", "yourself"})
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_SPELLING = 0.8  # how alike a misspelt name must be


@dataclass(frozen=True)
class Mention:
    word: str
    speakers: frozenset[Speaker]


def find_mentions(text: str, names: Names, asker: PersonId | None, character: CharacterId) -> list[Mention]:
    """Find the speakers that a query names. In the order of the text."""
    called: dict[str, set[Speaker]] = defaultdict(set)
    for speaker, name in names:
        for part in _WORD.findall(name.casefold()):
            if terms(part):
                called[part].add(speaker)
    proper = list(called)
    for speaker, _ in names:
        pronouns = (
            _LISTENER
            if speaker.character == character
            else _SELF
            if asker and speaker.person == asker
            else ()
        )
        for pronoun in pronouns:
            called[pronoun].add(speaker)
    mentions = []
    for at, word in enumerate(_WORD.findall(text)):
        key = word.casefold()
        if key not in called and at and word.istitle() and len(word) > 2 and terms(word):
            longer = [name for name in proper if name.startswith(key)]
            key = next(iter(longer or get_close_matches(key, proper, 1, _SPELLING)), key)
        if key in called:
            mentions.append(Mention(word, frozenset(called[key])))
    return mentions


def in_their_own_words(text: str, mentions: Sequence[Mention]) -> str:
    """Reword a query as its subject would say it.

    People seldom say their own names, so "where is Ana's flat?" is nearer its answer as "my flat".
    """
    theirs = {mention.word for mention in mentions if mention.word.casefold() not in _SELF}
    if not theirs:
        return text
    word = "|".join(map(regex.escape, sorted(theirs)))
    return regex.sub(
        rf"\b(?:{word})(?: (?:{word}))*\b( ?['’]s\b)?",
        lambda found: "my" if found[1] or found[0].casefold() == "your" else "I",
        text,
    )
