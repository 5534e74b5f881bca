"""Reads what a line means for the moment, in any language that the embedder knows, with no model call.

A line is weighed against the labelled examples in `meanings.toml`, by a regression that is fitted to
whichever embedder is in use.
"""

import threading
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dreamkin_bot.llm.embedders import embed_fixed
from dreamkin_memory import Embedder, ModelError, Vectors

# The other labels are the emotions that a line may stir.
ASKS_IF_HUMAN, ASKS_TO_RECALL = "asks_if_human", "asks_to_recall"
_NOTHING = "nothing"
_PENALTY = 0.6
_SURE = 0.42  # the least score, out of about 1
_NEAR = 0.35  # how far from the usual cosine towards 1 the nearest example of that label must be

_fitting = threading.Lock()
_fitted: dict[str, "_Regression"] = {}


@dataclass(frozen=True)
class _Regression:
    labels: list[str]
    examples: Vectors
    belongs: Vectors  # for each example, 1 under its label
    weights: Vectors
    usual: float  # the cosine between two examples

    def read(self, vector: Vectors) -> str | None:
        cosines = self.examples @ vector
        scores = _likeness(cosines, self.usual) @ self.weights
        best = int(scores.argmax())
        nearest = (cosines[self.belongs[:, best] > 0].max() - self.usual) / (1 - self.usual)
        found = scores[best] >= _SURE and nearest >= _NEAR and self.labels[best] != _NOTHING
        return self.labels[best] if found else None


def read_meanings(embedder: Embedder, texts: Sequence[str]) -> list[str | None]:
    """Give each text its label, or None if it has none or the embedder is down. This blocks."""
    try:
        regression = _regression(embedder)
        return [regression.read(vector) for vector in embedder.embed(texts)] if texts else []
    except ModelError:
        return [None] * len(texts)


def _regression(embedder: Embedder) -> _Regression:
    with _fitting:
        if embedder.name not in _fitted:
            listed = tomllib.loads(Path(__file__).with_name("meanings.toml").read_text(encoding="utf-8"))
            lines = [(label, line) for label, text in listed.items() for line in text.strip().splitlines()]
            examples = embed_fixed(embedder, [line for _, line in lines])
            belongs = np.array([[label == each for each in listed] for label, _ in lines], np.float32)
            cosines = examples @ examples.T
            usual = min(float(np.median(cosines)), 0.95)
            weights = np.linalg.solve(_likeness(cosines, usual) + _PENALTY * np.eye(len(lines)), belongs)
            _fitted[embedder.name] = _Regression(
                list(listed), examples, belongs, weights.astype(np.float32), usual
            )
        return _fitted[embedder.name]


def _likeness(cosines: Vectors, usual: float) -> Vectors:
    """Scale cosines so that near examples count most, whatever the embedder's usual cosine."""
    return np.asarray(np.exp(2 * (cosines - 1) / (1 - usual)), np.float32)
