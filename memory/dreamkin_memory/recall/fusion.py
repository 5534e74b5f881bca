"""Merges keyword and vector matches into one order."""

from collections.abc import Sequence

from dreamkin_memory.ids import ItemId
from dreamkin_memory.index import Matches


def fuse(found: Sequence[Matches]) -> dict[ItemId, float]:
    """Best first. Half of a score is the cosine, and half is the share of the best keyword score."""
    by_keyword = {item: score for matches in found for item, score in matches.by_keyword.items()}
    by_meaning = {item: score for matches in found for item, score in matches.by_meaning.items()}
    best = max(by_keyword.values(), default=1.0)
    scores = {
        item: (by_keyword.get(item, 0.0) / best + by_meaning.get(item, 0.0)) / 2
        for item in by_keyword | by_meaning
    }
    return dict(sorted(scores.items(), key=lambda scored: (-scored[1], -scored[0])))
