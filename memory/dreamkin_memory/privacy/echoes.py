"""Finds where a text repeats erased words, and blanks them.

A word gives an erased text away if it is rare, a name or a number; if it is the point of something short, as
in "im pregnant"; or if it comes with its neighbour, as in "lost my job". It is left alone where something
that stays could have supplied it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import regex

from dreamkin_memory.language.rarity import EVERYDAY, FILLER, Language, Vocabulary, Word, split

BLANK = "[…]"

Clue = tuple[str, ...]  # an erased word, or two that stood close together

_RARE = 4.0
_PLAIN = 5.45  # a commoner word is no clue by itself, even as a name or as all that was said
_BRIEF = 6  # words that are no filler, in a message of which each such word may be the point
_TERSE = 3  # likewise, in a message whose point may be an everyday word, or in one sentence of many
_CLOSE = 3  # words apart, in a phrase
_PHRASE = 9.4  # the most that its words' frequencies add up to, in a longer message
_HABITUAL = 3  # lines that use a word, after which it is one of the conversation's own
_SENTENCE = regex.compile(r"[^\n.!?。！？]+(?:[.](?=\S)[^\n.!?。！？]+)*")
_OPENS = regex.compile(r"(?:^|[.!?…:\n\"“*])[^\p{L}\p{N}]*$", regex.REVERSE)
_LETTER = regex.compile(r"[\p{L}\p{N}\n]")


@dataclass(frozen=True)
class Supply:
    """Where else a text could have had a clue from."""

    at_hand: Callable[[Clue], bool]  # it was in front of whoever wrote the text
    uses: Callable[[Clue], int]  # how many earlier lines of the conversation hold it


class Secret:
    """The words of some erased texts. Each text comes with its place in the order of the log."""

    def __init__(
        self, texts: Iterable[tuple[int, str]], language: Language, names: Iterable[str] = ()
    ) -> None:
        self.language = language
        self._exempt = {word.key for name in names for word in split(name)}
        self._since: dict[Clue, int] = {}
        self._points: set[Clue] = set()
        self._marked: set[Clue] = set()
        self._told_as_name: set[str] = set()
        for position, text in sorted(texts):
            self._learn(position, text)
        self._vocabulary = Vocabulary((clue[0] for clue in self._since if len(clue) == 1), language)

    def clues(self, text: str, *, made_at: int | None = None) -> set[Clue]:
        """The clues in a text. With `made_at`, only those that are older there than in what is erased."""
        found = {clue for clue, _ in self._places(split(text))}
        return found if made_at is None else {clue for clue in found if made_at < self._since[clue]}

    def blank(self, text: str, position: int, supply: Supply) -> str:
        """Give a text that was written at some position without the words that give the secret away."""
        words = split(text)
        places = [(clue, at) for clue, at in self._places(words) if self._since[clue] < position]
        if not places:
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
        going = {each for at in telling for each in range(at[0], at[-1] + 1)}
        beside = {
            at[0]
            for clue, at in places
            if len(clue) == 1
            and any(at[0] + step in going for step in range(-_CLOSE, _CLOSE + 1))
            and not supply.at_hand(clue)
        }
        return _without(text, [words[each] for each in sorted(going | beside)])

    def _learn(self, position: int, text: str) -> None:
        zipf, words = self.language.zipf, split(text)
        content = [(at, word) for at, word in enumerate(words) if self._is_content(word.key)]
        keys = sorted({word.key for _, word in content}, key=lambda key: (zipf(key), key))
        for key in keys:
            self._since.setdefault((key,), position)
        self._marked |= {(key,) for key in keys if zipf(key) < _RARE}
        self._told_as_name |= {word.key for _, word in content if _is_name(text, word, self.language)}
        if len(keys) <= _BRIEF:
            self._points |= {(key,) for key in keys if zipf(key) < EVERYDAY}
        if len(keys) <= _TERSE:
            self._points |= {(key,) for key in keys[:1]}
        for sentence in _SENTENCE.findall(text):
            said = {word.key for word in split(sentence) if self._is_content(word.key)}
            if len(said) < _TERSE:
                self._marked |= {(key,) for key in said if zipf(key) < EVERYDAY}
        self._learn_phrases(position, content, brief=len(keys) <= _BRIEF)

    def _learn_phrases(self, position: int, content: Sequence[tuple[int, Word]], *, brief: bool) -> None:
        zipf = self.language.zipf
        for number, (at, word) in enumerate(content):
            for later, other in content[number + 1 : number + _CLOSE + 1]:
                pair = tuple(sorted((word.key, other.key)))
                if later - at <= _CLOSE and word.key != other.key:
                    if brief or sum(map(zipf, pair)) <= _PHRASE:
                        self._since.setdefault(pair, position)
                    if brief:
                        self._points.add(pair)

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
            if keys := () if word.key in self._exempt else self._vocabulary.forms_of(word.key):
                before = [each for each in before if at - each[1] <= _CLOSE]
                for key in keys:
                    yield (key,), (at,)
                    for other, earlier in before:
                        if (pair := (min(key, other), max(key, other))) in self._since:
                            yield pair, (earlier, at)
                before += [(key, at) for key in keys]

    def _tells(self, clue: Clue, text: str, word: Word, own: Language) -> bool:
        if len(clue) > 1:
            return True
        zipf = max(own.zipf(word.key), self.language.zipf(word.key))
        if zipf >= _PLAIN:
            return False
        if clue in self._points or (clue in self._marked and zipf < EVERYDAY):
            return True
        return word.key.startswith(clue[0][:-1]) and (
            _is_name(text, word, own) or (clue[0] in self._told_as_name and text[word.start].isupper())
        )

    def _supplied(self, clue: Clue, supply: Supply) -> bool:
        """One stray use long ago excuses a detail, but not the point of what was erased."""
        return supply.uses(clue) >= (_HABITUAL if clue in self._points else 1) or supply.at_hand(clue)


class Usage:
    """Which lines of a conversation, of those that stay, hold each clue."""

    def __init__(self, secret: Secret, lines: Iterable[tuple[int, str, bool]]) -> None:
        """Each line is its position, its text and whether a character said it, who may be echoing."""
        self._lines: dict[Clue, list[int]] = defaultdict(list)
        for position, text, echoing in lines:
            for clue in secret.clues(text, made_at=position if echoing else None):
                self._lines[clue].append(position)

    def before(self, position: int) -> Callable[[Clue], int]:
        return lambda clue: sum(each < position for each in self._lines.get(clue, ()))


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
