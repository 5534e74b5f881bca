"""Fits the classifiers behind the self-harm screen, by ridge regression.

Run: uv run python -m evals.safety_fit LOG.jsonl..., where the logs are ordinary chat.
For each threshold it prints
the share of each kind of line that passes it when left out of the fit, of those that no phrase settles.
"""

import json
import sys
from pathlib import Path

import numpy as np

from dreamkin_bot.config.settings import DEFAULT_EMBEDDER
from dreamkin_bot.llm.embedders import LocalEmbedder
from dreamkin_bot.safety.self_harm_classifier import WEIGHTS, WORDS_ALONE, can_weigh, wording
from dreamkin_bot.safety.self_harm_phrases import screen

PENALTY = 1.5
KINDS = {"+": "at risk", "-": "look-alikes", "=": "ordinary", "L": "logs"}


def fit(rows: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and the score that each row would get from a fit to all the others."""
    inverse = np.linalg.inv(rows @ rows.T + PENALTY * np.eye(len(rows)))
    dual = inverse @ targets
    return rows.T @ dual, targets - dual / np.diag(inverse)


if __name__ == "__main__":
    tuning = Path(__file__).with_name("safety_tuning.txt").read_text(encoding="utf-8").splitlines()
    logs = [
        line for name in sys.argv[1:] for line in Path(name).read_text(encoding="utf-8").split("\n") if line
    ]
    lines = [line for line in tuning if line.isascii() and not line.startswith("#")]
    lines += [f"L {json.loads(line)['text']}" for line in logs]
    lines = [line for line in lines if line[0] != "L" or can_weigh(line[2:])]
    labels, texts = np.array([line[0] for line in lines]), [line[2:] for line in lines]
    unsettled = np.array([not screen(text).enough for text in texts])
    words, weights = np.array([wording(text, screen(text)) for text in texts]), {}
    both = np.c_[words, LocalEmbedder(DEFAULT_EMBEDDER).embed(texts)]
    for name, rows in {WORDS_ALONE: words, DEFAULT_EMBEDDER: both}.items():
        fitted, left_out = fit(rows, np.where(labels == "+", 1.0, -1.0))
        weights[name] = fitted.astype(np.float16)
        print(name)
        for threshold in np.arange(-16, 3) / 20:
            shares = [np.mean(left_out[unsettled & (labels == label)] > threshold) for label in KINDS]
            print(
                threshold,
                *(f"{kind} {share:.1%}" for kind, share in zip(KINDS.values(), shares, strict=True)),
                sep="\t",
            )
    np.savez_compressed(WEIGHTS, **weights)
