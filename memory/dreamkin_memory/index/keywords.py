"""BM25 over one mind's items, kept in memory and updated one item at a time."""

import heapq
import math
from collections import Counter, defaultdict

from dreamkin_memory.ids import ItemId
from dreamkin_memory.words import content_words

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.5


class Keywords:
    def __init__(self) -> None:
        self._postings: dict[str, dict[ItemId, int]] = defaultdict(dict)
        self._words: dict[ItemId, list[str]] = {}
        self._total_length = 0

    def add(self, item: ItemId, text: str) -> None:
        self.remove(item)
        self._words[item] = found = content_words(text)
        self._total_length += len(found)
        for word, count in Counter(found).items():
            self._postings[word][item] = count

    def remove(self, item: ItemId) -> None:
        found = self._words.pop(item, [])
        self._total_length -= len(found)
        for word in set(found):
            del self._postings[word][item]
            if not self._postings[word]:
                del self._postings[word]

    def search(self, query: str, limit: int) -> dict[ItemId, float]:
        scores: dict[ItemId, float] = defaultdict(float)
        for word in sorted(set(content_words(query)) & self._postings.keys()):
            holders = self._postings[word]
            rarity = math.log(1 + (len(self._words) - len(holders) + 0.5) / (len(holders) + 0.5))
            for item, count in holders.items():
                length = len(self._words[item]) * len(self._words) / self._total_length
                damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length)
                scores[item] += rarity * count * (_SATURATION + 1) / (count + damping)
        return dict(heapq.nlargest(limit, scores.items(), key=lambda scored: scored[1]))
