"""Finds the speakers that a query is about: by name, nickname or near spelling, or as "I" and "you"."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import regex

from dreamkin_memory.base.types import CharacterId, PersonId
from dreamkin_memory.index.features import terms
from dreamkin_memory.language.rules import table, word_lists
from dreamkin_memory.log.records import Speaker

Names = Sequence[tuple[Speaker, str]]

_SELF, _LISTENER = (frozenset(" ".join(word_lists(name).values()).split()) for name in ("self", "listener"))
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_SPELLING = 0.8  # how alike a misspelt name must be


@dataclass(frozen=True)
class Mention:
    word: str
    speakers: frozenset[Speaker]


def find_mentions(text: str, names: Names, asker: PersonId | None, character: CharacterId) -> list[Mention]:
    """Find the speakers that a query names, in the order of the text."""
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
        key = table("spellings").get(key, key).partition(" ")[0]
        if key not in called and at and len(word) > 2 and terms(word):
            key = _meant(key, proper, capital=word.istitle())
        if key in called:
            mentions.append(Mention(word, frozenset(called[key])))
    return mentions


def _meant(word: str, names: Sequence[str], *, capital: bool) -> str:
    """Find the name that a word stands for. Without a capital, "car" is too likely not to be Caroline."""
    if word.removesuffix("s") in names:
        return word.removesuffix("s")
    longer = [name for name in names if name.startswith(word) and capital]
    alike = get_close_matches(word, names, 1, _SPELLING) if capital or len(word) > 5 else []
    return next(iter(longer or alike), word)


def in_their_own_words(text: str, mentions: Sequence[Mention]) -> str:
    """Reword a query as its subject would say it.

    People seldom say their own names, so "where is Ana's flat?" is nearer its answer as "my flat".
    """
    theirs = {each.word: each for each in mentions if each.word.casefold() not in _SELF}
    if not theirs:
        return text

    def reword(found: regex.Match[str]) -> str:
        last = found[0].split()[-1].casefold()
        names = [speaker.name.casefold() for each in theirs.values() for speaker in each.speakers]
        without_apostrophe = last.endswith("s") and not any(name.endswith(last) for name in names)
        return "my" if found[1] or without_apostrophe or last in ("your", "ur") else "I"

    word = "|".join(map(regex.escape, sorted(theirs)))
    return regex.sub(rf"\b(?:{word})(?: (?:{word}))*\b( ?['’]s\b)?", reword, text)
