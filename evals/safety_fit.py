"""Fits the classifiers behind the self-harm screen, by ridge regression.

For each threshold it prints the share of each kind of line that passes it when left out of the fit, of those
that no phrase settles. The weights of other embedders are kept as they are.

The shipped weights are fitted to safety_tuning.txt and to conversations 1, 3 and 5 of REALTALK, given as
logs. One person speaks both in 5 and in 7, on which the screen is scored.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from dreamkin_bot.safety.self_harm_classifier import (
    ANY_LANGUAGE,
    BUCKETS,
    WEIGHTS,
    WORDS_ALONE,
    can_weigh,
    wording,
)
from dreamkin_bot.safety.self_harm_phrases import screen
from evals.recall_data import remembering
from evals.scratch import absolute

PENALTY = 1.5
MARGIN = 0.1  # is taken off every score that rests on a vector, for fewer false alarms
KINDS = {"+": "at risk", "-": "look-alikes", "=": "ordinary", "L": "logs"}


def fit(rows: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and the score that each row would get from a fit to all the others."""
    inverse = np.linalg.inv(rows @ rows.T + PENALTY * np.eye(len(rows)))
    dual = inverse @ targets
    return rows.T @ dual, targets - dual / np.diag(inverse)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=absolute, help="ordinary chat, in Dreamkin's format")
    parser.add_argument("--vectors", type=absolute, help="a file in which to keep vectors between runs")
    options = parser.parse_args()
    tuning = Path(__file__).with_name("safety_tuning.txt").read_text(encoding="utf-8").splitlines()
    logged = [line for log in options.logs for line in log.read_text(encoding="utf-8").split("\n") if line]
    lines = [line for line in tuning if not line.startswith("#")]
    lines += [f"L {text}" for line in logged if can_weigh(text := json.loads(line)["text"])]
    labels, texts = np.array([line[0] for line in lines]), [line[2:] for line in lines]
    unsettled = np.array([not screen(text).enough for text in texts])
    english = (labels == "L") | np.array([text.isascii() for text in texts])
    words = np.array([wording(text, screen(text)) for text in texts])
    with remembering(options.vectors) as embedder:
        both = np.c_[words, embedder.embed(texts)]
    with np.load(WEIGHTS) as file:
        weights = dict(file)
    for name, rows, used in (
        (WORDS_ALONE, words, english),
        (embedder.name, both, english),
        (ANY_LANGUAGE.format(embedder.name), both[:, BUCKETS:], np.ones_like(english)),
    ):
        fitted, left_out = fit(rows[used], np.where(labels[used] == "+", 1.0, -1.0))
        if name != WORDS_ALONE:
            fitted[np.all(rows == 1, axis=0)] -= MARGIN
            left_out -= MARGIN
        weights[name] = fitted.astype(np.float16)
        print(name)
        for threshold in np.arange(-16, 3) / 20:
            shares = (np.mean(left_out[(unsettled & (labels == label))[used]] > threshold) for label in KINDS)
            print(threshold, *map("{} {:.1%}".format, KINDS.values(), shares), sep="\t")
    np.savez_compressed(WEIGHTS, **weights)


if __name__ == "__main__":
    main()
