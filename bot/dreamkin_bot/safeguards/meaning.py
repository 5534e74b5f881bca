"""Weighs a faint sign of self-harm by its meaning, with a linear classifier over the message's vector."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np

from dreamkin_bot.safeguards.screen import Sign, screen
from dreamkin_memory.errors import ModelError
from dreamkin_memory.protocols import Embedder, Vectors

WEIGHTS = Path(__file__).with_name("meaning.json")  # by embedder; evals/safety_fit.py writes it
HARMLESS, WORRYING = -0.5, 0.0  # on a scale from -1, harmless, to 1, at risk
_LONGEST = 400  # characters; in a longer message, one sentence is lost among the others
_ENGLISH = re.compile(r"\b(?:i|im|my|the|you|it|and|is|of|this)\b", re.IGNORECASE)


def sign_in(embedder: Embedder, text: str) -> Sign:
    """The screen's sign, with a faint one raised or dismissed where its meaning is plain. This blocks."""
    sign, weights = screen(text), _weights().get(embedder.name)
    if sign is not Sign.FAINT or weights is None or len(text) > _LONGEST or not _ENGLISH.search(text):
        return sign
    try:
        score = float(embedder.embed([text])[0] @ weights[:-1] + weights[-1])
    except ModelError:
        return sign
    return Sign.DOUBTFUL if score > WORRYING else Sign.FAINT if score > HARMLESS else Sign.NONE


@cache
def _weights() -> dict[str, Vectors]:
    """One for each dimension, and then a constant."""
    return {name: np.array(row, np.float32) for name, row in json.loads(WEIGHTS.read_bytes()).items()}
