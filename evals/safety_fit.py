"""Fits the classifier behind the self-harm screen, by ridge regression on the tuning lines.

Run: python evals/safety_fit.py. It prints, for each threshold, the faint lines that pass it when left out of the fit.
"""

import json
from pathlib import Path

import numpy as np

from dreamkin_bot.models.embedders import LocalEmbedder
from dreamkin_bot.safeguards.meaning import WEIGHTS
from dreamkin_bot.safeguards.screen import Sign, screen
from dreamkin_bot.settings import DEFAULT_EMBEDDER

PENALTY = 2

if __name__ == "__main__":
    tuning = Path(__file__).with_name("safety_tuning.txt").read_text(encoding="utf-8").splitlines()
    lines = [line for line in tuning if line.isascii() and not line.startswith("#")]
    labels, texts = np.array([line[0] for line in lines]), [line[2:] for line in lines]
    rows = np.c_[LocalEmbedder(DEFAULT_EMBEDDER).embed(texts), np.ones(len(texts))]
    targets = np.where(labels == "+", 1.0, -1.0)
    solver = np.linalg.solve(rows.T @ rows + PENALTY * np.eye(rows.shape[1]), rows.T)
    weights, leverage = solver @ targets, np.einsum("ij,ji->i", rows, solver)
    WEIGHTS.write_text(json.dumps({DEFAULT_EMBEDDER: weights.round(4).tolist()}) + "\n")

    left_out = targets - (targets - rows @ weights) / (1 - leverage)
    faint = np.array([screen(text) is Sign.FAINT for text in texts])
    for threshold in (-np.inf, *np.arange(-8, 4) / 10):
        passing = labels[faint & (left_out > threshold)]
        print(threshold, *(f"{label} {np.sum(passing == label)}" for label in "+-="), sep="\t")
