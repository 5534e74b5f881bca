"""Decides which lore bears on a conversation."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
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
    """One search of the lore. A pattern that runs out of time matches nothing, and is counted.

    Nothing is stored. What is sticky or cooling down is worked out by going through the lines again, with
    chance seeded by each. So another take, a branch and an erasure all leave the lore as it should be.
    """

    lines: Sequence[str]  # the conversation, oldest first
    turns: Mapping[int, int] = field(default_factory=dict)  # each answered line's position, and its seed
    earlier: int = 0  # how many messages came before these
    stalled: set[str] = field(default_factory=set)
    left_out: list[Lore] = field(default_factory=list)  # they woke, and did not fit
    _spent: float = 0.0

    def awaken(self, lore: Sequence[Lore], budget: int, near: Collection[Lore] = ()) -> list[Lore]:
        """Choose the lore that bears on the conversation: first what the latest message asks for.

        `near` are close in meaning, which stands in for a key. The first entry may exceed the budget.
        """
        last = len(self.lines) - 1
        asleep = sorted((each for each in lore if each.enabled), key=lambda each: -each.priority)
        since = {id(each): self._since_woken(each) for each in asleep if each.sticky or each.cooldown}
        stuck = [each for each in asleep if 0 < since.get(id(each), 0) <= each.sticky]
        asleep = [each for each in asleep if not since.get(id(each)) and self._may_wake(each, last)]
        awake: list[Lore] = []
        for round_ in range(1 + _ROUNDS):
            echo = "\n".join(each.text for each in awake if each.wakes_others)
            said = {
                depth: f"{self._said(last, depth)}\n{echo}".rstrip("\n")
                for depth in {each.depth for each in asleep}
            }
            woken = [
                each
                for each in asleep
                if (not round_ or each.woken_by_others)
                and self._wakes(each, said[each.depth], meant=each in near)
            ]
            chosen = self._one_of_each_group(woken, [*stuck, *awake])
            before = len(awake)
            for entry in chosen if round_ else sorted([*chosen, *stuck], key=self._urgency):
                if tokens(entry.text) <= budget or (not awake and budget > 0):
                    awake.append(entry)
                    budget -= tokens(entry.text)
                else:
                    self.left_out.append(entry)
            if len(awake) == before:
                break
            done = set(map(id, woken))
            asleep = [each for each in asleep if id(each) not in done]
        return awake

    def _said(self, last: int, depth: int) -> str:
        return "\n".join(line[-_SCANNED:] for line in self.lines[max(last + 1 - depth, 0) : last + 1])

    def _chance(self, at: int, of: str) -> Random:
        return Random(f"{self.turns.get(at, at)} {of[:200]}")

    def _may_wake(self, entry: Lore, at: int) -> bool:
        lucky = entry.probability == 100 or self._chance(at, entry.text).random() * 100 < entry.probability
        return lucky and self.earlier + at + 1 >= entry.delay

    def _since_woken(self, entry: Lore) -> int:
        """Count the messages since an entry woke, if it is still sticky or cooling down. Otherwise 0."""
        last, span, woke = len(self.lines) - 1, entry.sticky + entry.cooldown, None
        for at in sorted(self.turns or range(last)):
            free = at < last and (woke is None or at - woke > span)
            if (
                free
                and self._may_wake(entry, at)
                and self._wakes(entry, self._said(at, entry.depth), meant=False)
            ):
                woke = at
        return last - woke if woke is not None and last - woke <= span else 0

    def _urgency(self, entry: Lore) -> tuple[int, int]:
        """Rank what the latest message names first, then what is constant, then the rest by how lately."""
        lines = self.lines[-entry.depth :][::-1]
        named = (back for back, line in enumerate(lines) if self._keys_in(entry, line[-_SCANNED:]))
        back = next(named, len(self.lines))
        return (0 if back == 0 else 1 if entry.always else 1 + back), -entry.priority

    def _keys_in(self, entry: Lore, text: str) -> int:
        return sum(self._occurs(key, text, entry) for key in entry.keys)

    def _one_of_each_group(self, woken: Sequence[Lore], awake: Sequence[Lore]) -> list[Lore]:
        last, taken = len(self.lines) - 1, {group for each in awake for group in each.groups}
        left = [each for each in woken if taken.isdisjoint(each.groups)]
        for group in dict.fromkeys(group for each in left for group in each.groups):
            if not (rivals := [each for each in left if group in each.groups]):
                continue
            if any(each.group_scoring for each in rivals):
                scores = [self._keys_in(each, self._said(last, each.depth)) for each in rivals]
                rivals = [
                    each
                    for each, score in zip(rivals, scores, strict=True)
                    if score == max(scores) or not each.group_scoring
                ]
            weights = [each.group_weight or 1e-9 for each in rivals]
            winner = (
                next((each for each in rivals if each.group_first), None)
                or self._chance(last, group).choices(rivals, weights)[0]
            )
            left = [each for each in left if each is winner or set(each.groups).isdisjoint(winner.groups)]
        return left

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
