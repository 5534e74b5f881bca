"""Decides which lore bears on a conversation."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from dreamkin_memory import Embedder, Vectors, batches, clip, tokens
from dreamkin_personality.character.lore_keys import is_pattern, matches, occurs
from dreamkin_personality.character.world import Logic, Lore

_ROUNDS = 3  # of entries waking others
_SCANNED = 4000  # characters of each message
_PATTERN_SECONDS = 0.5  # for all the patterns of one reply

_SMALL_TALK = "Hello, how are you today?"
_CHUNK = 100
_TEXT_TOKENS = 200
_kept: WeakKeyDictionary[object, dict[str, Vectors]] = WeakKeyDictionary()


@dataclass
class Scan:
    """One search of the lore. A pattern that runs out of time matches nothing, and is counted."""

    lines: Sequence[str]  # the conversation, oldest first
    stalled: set[str] = field(default_factory=set)
    _spent: float = 0.0

    def awaken(self, lore: Sequence[Lore], budget: int, near: Collection[Lore] = ()) -> list[Lore]:
        """Choose the lore that bears on the conversation.

        `near` are close in meaning, which stands in for a key. The first entry may exceed the budget.
        """
        asleep = sorted(
            (each for each in lore if each.enabled), key=lambda each: (not each.always, -each.priority)
        )
        said = {
            depth: "\n".join(line[-_SCANNED:] for line in self.lines[-depth:])
            for depth in {each.depth for each in asleep}
        }
        awake: list[Lore] = []
        for round_ in range(1 + _ROUNDS):
            echo = "\n".join(each.text for each in awake if each.wakes_others)
            woken = [
                each
                for each in asleep
                if (not round_ or each.woken_by_others)
                and self._wakes(each, f"{said[each.depth]}\n{echo}".rstrip("\n"), meant=each in near)
            ]
            before = len(awake)
            for entry in woken:
                if tokens(entry.text) <= budget or (not awake and budget > 0):
                    awake.append(entry)
                    budget -= tokens(entry.text)
            if len(awake) == before:
                break
            done = set(map(id, woken))
            asleep = [each for each in asleep if id(each) not in done]
        return awake

    def _wakes(self, entry: Lore, text: str, *, meant: bool) -> bool:
        if entry.always:
            return True
        if not (meant or any(self._occurs(key, text, entry) for key in entry.keys)):
            return False
        found = [self._occurs(key, text, entry) for key in entry.secondary_keys]
        met = {
            Logic.ANY: any(found),
            Logic.ALL: all(found),
            Logic.NONE: not any(found),
            Logic.NOT_ALL: not all(found),
        }
        return not found or met[entry.logic]

    def _occurs(self, key: str, text: str, entry: Lore) -> bool:
        if not is_pattern(key):
            return occurs(key, text, case_sensitive=entry.case_sensitive, whole_words=entry.whole_words)
        began = time.thread_time()
        try:
            if key not in self.stalled and self._spent < _PATTERN_SECONDS:
                return matches(key, text)
        except TimeoutError:
            pass
        finally:
            self._spent += time.thread_time() - began
        self.stalled.add(key)
        return False


def likeness(embedder: Embedder, query: str, texts: Sequence[str], *, keeper: object) -> dict[str, float]:
    """How much nearer each text is to the query than to small talk, since embedders differ in their cosines.

    This blocks. The texts' vectors are kept for as long as `keeper` lives.
    """
    if not texts or not query.strip():
        return {}
    vectors = _kept.setdefault(keeper, {})
    for new in batches(
        (text for text in dict.fromkeys([_SMALL_TALK, *texts]) if text not in vectors), _CHUNK
    ):
        vectors.update(zip(new, embedder.embed([clip(text, _TEXT_TOKENS) for text in new]), strict=True))
    asked = embedder.embed([clip(query, _TEXT_TOKENS)])[0] - vectors[_SMALL_TALK]
    return {text: float(vectors[text] @ asked) for text in texts}
