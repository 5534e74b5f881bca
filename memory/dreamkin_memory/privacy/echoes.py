"""Finds where a text repeats erased words, and blanks them.

A word gives an erased text away if it is rare, a name or a number; if it is the point of something short, as
in "im pregnant"; or if it comes with its neighbour, as in "lost my job". It is left alone where something
that stays could have supplied it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import regex

from dreamkin_memory.language.rarity import (
    EVERYDAY,
    FILLER,
    Language,
    Vocabulary,
    Word,
    is_unspaced,
    shared_start,
    spaced_chunks,
    split,
)

BLANK = "[…]"

Clue = tuple[str, ...]  # an erased word, or two that stood close together

_RARE = 4.0
_WORDY = 20  # words that are no filler, among which some rare ones turn up by chance
_RARE_AMONG_MANY = 3.7
_SPECIFIC = 4.3  # a rarer word means more than the others of its stem
_PLAIN = 5.45  # a commoner word is no clue by itself, even as a name or as all that was said
_BRIEF = 6  # words that are no filler, in a message of which each such word may be the point
_TERSE = 3  # likewise, in a message whose point may be an everyday word, or in one sentence of many
_SHORT = 5  # words of any kind, in a sentence that may be the point of a longer message
_CLOSE = 3  # words apart, in a phrase
_PHRASE = 8.4  # the most that its words' frequencies add up to, in a longer message
_ROOT = 4  # letters
_HABITUAL = 3  # lines that use a word, after which it is one of the conversation's own
_SENTENCE = regex.compile(r"[^\n.!?。！？]+(?:[.](?=\S)[^\n.!?。！？]+)*")
_OPENS = regex.compile(r"(?:^|[.!?…:\n\"“*])[^\p{L}\p{N}]*$", regex.REVERSE)
_LETTER = regex.compile(r"[\p{L}\p{N}\n]")


@dataclass(frozen=True)
class Supply:
    """Where else a text could have had a clue from."""

    at_hand: Callable[[Clue], bool]  # it was in front of whoever wrote the text
    uses: Callable[[Clue], int]  # how many earlier lines of the conversation hold it


@dataclass(frozen=True, order=True)
class Alias:
    """Another name for something that an erased text names."""

    position: int
    said: str
    other: str


class Secret:
    """The words of some erased texts. Each text comes with its place in the order of the log."""

    def __init__(
        self,
        texts: Iterable[tuple[int, str]],
        language: Language,
        names: Iterable[str] = (),
        aliases: Iterable[Alias] = (),
    ) -> None:
        self.language = language
        self._exempt = {word.key for name in names for word in split(name)}
        self._since: dict[Clue, int] = {}
        self._points: set[Clue] = set()
        self._marked: set[Clue] = set()
        self._stressed: set[Clue] = set()  # all that a short sentence said
        self._told_as_name: set[str] = set()
        self._aliases: dict[Clue, list[Alias]] = defaultdict(list)  # by each word that was not said
        for position, text in sorted(texts):
            self._learn(position, text)
        for alias in sorted(aliases):
            self._learn_alias(alias)
        self._vocabulary = Vocabulary((clue[0] for clue in self._since if len(clue) == 1), language)
        self._stressed |= self._points
        self._by_root: dict[str, list[str]] = defaultdict(list)
        for key, *pair in sorted(self._stressed):
            if not pair and key.isalpha():
                self._by_root[key[:_ROOT]].append(key)
        self._unspaced_openings = {clue[0][:2] for clue in self._since if is_unspaced(clue[0])}
        self._forms_of = cache(self._find_forms)
        self._chunk_holds = cache(lambda chunk: any(self._forms_of(word.key) for word in split(chunk)))

    def clues(self, text: str, *, made_at: int | None = None) -> set[Clue]:
        """The clues in a text. With `made_at`, only those that are older there than in what is erased."""
        words = self._words_worth_reading(text)
        found = {
            clue
            for clue, at in self._places(words)
            if len(clue) > 1 or clue not in self._stressed or self._is_same(clue[0], words[at[0]].key)
        }
        return found if made_at is None else {clue for clue in found if made_at < self._since[clue]}

    def blank(self, text: str, position: int, supply: Supply) -> str:
        """Give a text that was written at some position without the words that give the secret away."""
        words = self._words_worth_reading(text)
        places = [(clue, at) for clue, at in self._places(words) if self._since[clue] < position]
        if not any(self._may_tell(clue, text[words[at[0]].start]) for clue, at in places):
            return text
        own = Language.of([text], self.language)
        places = [
            (clue, at)
            for clue, at in places
            if all(
                max(own.zipf(words[each].key), self.language.zipf(words[each].key)) < FILLER for each in at
            )
        ]
        telling = [
            at
            for clue, at in places
            if self._tells(clue, text, words[at[0]], own) and not self._supplied(clue, supply)
        ]
        telling += [
            run
            for clue, at in places
            if clue in self._aliases and not self._supplied(clue, supply)
            for run in self._aliases_around(clue, text, words, at[0])
        ]
        going = {each for at in telling for each in range(at[0], at[-1] + 1)}
        beside = {
            at[0]
            for clue, at in places
            if len(clue) == 1
            and any(at[0] + step in going for step in range(-_CLOSE, _CLOSE + 1))
            and not supply.at_hand(clue)
        }
        return _without(text, [words[each] for each in sorted(going | beside)])

    def _words_worth_reading(self, text: str) -> list[Word]:
        """A text's words, or none if a glance shows no clue. An erasure looks at every later line."""
        holds = any(map(self._chunk_holds, spaced_chunks(text))) or any(
            opening in text for opening in self._unspaced_openings
        )
        return split(text) if holds else []

    def _learn(self, position: int, text: str) -> None:
        zipf, words = self.language.zipf, split(text)
        keys = self._content(words)
        for key in keys:
            self._since.setdefault((key,), position)
        rare = _RARE if len(keys) <= _WORDY else _RARE_AMONG_MANY
        self._marked |= {(key,) for key in keys if zipf(key) < rare}
        self._told_as_name |= {
            word.key for word in words if self._is_content(word.key) and _is_name(text, word, self.language)
        }
        if len(keys) <= _BRIEF:
            self._points |= {(key,) for key in keys if zipf(key) < EVERYDAY} | set(self._pairs(words))
        if len(keys) <= _TERSE:
            self._points |= {(key,) for key in keys[:1]}
        phrases = [
            pair for pair in self._pairs(words) if len(keys) <= _BRIEF or sum(map(zipf, pair)) <= _PHRASE
        ]
        for sentence in map(split, _SENTENCE.findall(text)):
            if len(said := self._content(sentence)) < _TERSE:
                self._marked |= {(key,) for key in said if zipf(key) < EVERYDAY}
            if len(said) <= _TERSE and len(sentence) <= _SHORT:
                self._marked |= {(key,) for key in said[:1] if zipf(key) < EVERYDAY}
                self._stressed |= {(key,) for key in said}
                phrases += self._pairs(sentence)
        for pair in phrases:
            self._since.setdefault(pair, position)

    def _learn_alias(self, alias: Alias) -> None:
        for key in self._content(split(alias.other)):
            if (clue := (key,)) in self._aliases or clue not in self._since:
                self._since.setdefault(clue, alias.position)
                self._aliases[clue].append(alias)
                if self.language.zipf(key) < _RARE:
                    self._marked.add(clue)

    def _aliases_around(
        self, clue: Clue, text: str, words: Sequence[Word], at: int
    ) -> Iterator[tuple[int, int]]:
        """The first and last words of each whole alias that a word is part of.

        Everyday words count only if written as a name: a dog that is called Good Boy is not every good boy.
        """
        for alias in self._aliases[clue]:
            keys = [word.key for word in split(alias.other)]
            start = at - keys.index(clue[0])
            whole = start >= 0 and [word.key for word in words[start : start + len(keys)]] == keys
            if whole and (clue in self._marked or not text[words[at].start].islower()):
                yield start, start + len(keys) - 1

    def _content(self, words: Iterable[Word]) -> list[str]:
        """The words that are no filler, rarest first."""
        keys = {word.key for word in words if self._is_content(word.key)}
        return sorted(keys, key=lambda key: (self.language.zipf(key), key))

    def _pairs(self, words: Sequence[Word]) -> Iterator[Clue]:
        for at, word in enumerate(words):
            for other in words[at + 1 : at + _CLOSE + 1] if self._is_content(word.key) else ():
                if other.key != word.key and self._is_content(other.key):
                    yield tuple(sorted((word.key, other.key)))

    def _is_content(self, key: str) -> bool:
        return (
            self.language.zipf(key) < FILLER
            and key not in self._exempt
            and (len(key) > 1 or not key.isascii())
        )

    def _places(self, words: Sequence[Word]) -> Iterator[tuple[Clue, tuple[int, ...]]]:
        """Each clue among some words, with the numbers of those that make it."""
        before: list[tuple[str, int]] = []
        for at, word in enumerate(words):
            if keys := self._forms_of(word.key):
                before = [each for each in before if at - each[1] <= _CLOSE]
                for key in keys:
                    yield (key,), (at,)
                    for other, earlier in before:
                        if (pair := (min(key, other), max(key, other))) in self._since:
                            yield pair, (earlier, at)
                before += [(key, at) for key in keys]

    def _find_forms(self, key: str) -> Collection[str]:
        """The erased words that a word may stand for. For the point of a sentence, one root is enough."""
        if key in self._exempt:
            return ()
        forms, near = self._vocabulary.forms_of(key), self._by_root.get(key[:_ROOT], ())
        return [*forms, *(each for each in near if each not in forms and self.language.share_root(each, key))]

    def _is_same(self, erased: str, key: str) -> bool:
        """Whether a word could have supplied the point of a sentence. "Alcohol" does not say "alcoholic"."""
        if self.language.zipf(erased) >= _SPECIFIC:
            return self.language.stem(erased) == self.language.stem(key)
        return shared_start(erased, key) >= max(len(erased), len(key)) - 1

    def _may_tell(self, clue: Clue, initial: str) -> bool:
        """Whether `_tells` could hold, known before the slow work of telling a text's language."""
        return len(clue) > 1 or clue in self._points or clue in self._marked or initial.istitle()

    def _tells(self, clue: Clue, text: str, word: Word, own: Language) -> bool:
        if len(clue) > 1:
            return True
        zipf = max(own.zipf(word.key), self.language.zipf(word.key))
        if zipf >= _PLAIN:
            return False
        if clue in self._points or (clue in self._marked and (zipf < EVERYDAY or clue in self._stressed)):
            return True
        if clue in self._aliases:
            return False
        return word.key.startswith(clue[0][:-1]) and (
            _is_name(text, word, own) or (clue[0] in self._told_as_name and text[word.start].isupper())
        )

    def _supplied(self, clue: Clue, supply: Supply) -> bool:
        """One stray use long ago excuses a detail, but not the point of what was erased."""
        names = [tuple(self._content(split(each.said))[:1]) for each in self._aliases.get(clue, ())]
        return any(
            supply.uses(each) >= (_HABITUAL if each in self._stressed else 1) or supply.at_hand(each)
            for each in (clue, *names)
        )


class Usage:
    """Which lines of a conversation, of those that stay, hold each clue."""

    def __init__(self, secret: Secret, lines: Iterable[tuple[int, str, bool]]) -> None:
        """Each line is its position, its text and whether a character said it, who may be echoing."""
        self._lines: dict[Clue, list[int]] = defaultdict(list)
        for position, text, echoing in lines:
            for clue in secret.clues(text, made_at=position if echoing else None):
                self._lines[clue].append(position)
        for positions in self._lines.values():
            positions.sort()

    def uses(self, clue: Clue, *, before: int) -> int:
        return bisect_left(self._lines.get(clue, ()), before)


def _is_name(text: str, word: Word, language: Language) -> bool:
    written = text[word.start : word.end]
    return (
        written.istitle()
        and not language.capitalises_nouns
        and not _OPENS.search(text[max(word.start - 12, 0) : word.start])
    )


def _without(text: str, words: Collection[Word]) -> str:
    """Put one blank for each run of these words."""
    parts, done = list[str](), 0
    for word in words:
        between = text[done : word.start]
        if not parts or _LETTER.search(between) or len(between) > 2:
            parts += [between, BLANK]
        done = word.end
    return "".join([*parts, text[done:]])
