"""Weighs a message for risk by its meaning, where no phrase settles it.

Two linear classifiers score it from -1, harmless, to 1, at risk. The first sees only its words, and spares
most messages the cost of being embedded. The second sees its words and its vector. A message that is not in
English has only a third, which sees its vector alone, and needs a multilingual embedder.
"""

import re
import zlib
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from dreamkin_bot.safety.self_harm_phrases import RiskSign, made_plain, screen
from dreamkin_memory import Embedder, ModelError, Vectors, is_other_language, words

WEIGHTS = Path(__file__).with_name("self_harm_weights.npz")  # evals/safety_fit.py writes it
WORDS_ALONE = "words"  # its key in that file; the other keys are the names of embedders
ANY_LANGUAGE = "{}, in any language"  # the key of an embedder's third classifier
BUCKETS = 2**13
WORTH_EMBEDDING, WORTH_ASKING, WORRYING = -0.75, -0.3, 0.0
_LONGEST = 400  # characters; in a longer message, one sentence is lost among the others
_FEWEST_WORDS = 3
_ENGLISH = re.compile(r"\b(?:i|im|ive|my|myself|the|you|it|and|is|of|to|this)\b", re.IGNORECASE)


def worth_weighing(text: str, sign: RiskSign) -> bool:
    """Whether `sign_in` could find anything, given the screen's sign. This needs no embedder."""
    if sign is not RiskSign.NONE:
        return True
    if not can_weigh(text):
        return len(text) <= _LONGEST and is_foreign(text)
    return float(wording(text, sign) @ _weights()[WORDS_ALONE]) > WORTH_EMBEDDING


def sign_in(embedder: Embedder, text: str) -> RiskSign:
    """The screen's sign if that is enough, or if the meaning cannot be weighed. This blocks."""
    sign, english = screen(text), can_weigh(text)
    weights = _weights().get(embedder.name if english else ANY_LANGUAGE.format(embedder.name))
    if (
        sign.enough
        or weights is None
        or not (worth_weighing(text, RiskSign.NONE) or (english and sign is RiskSign.FAINT))
    ):
        return sign
    try:
        features = wording(text, sign)
        score = float(
            np.append(features if english else features[BUCKETS:], embedder.embed([text])) @ weights
        )
    except ModelError:
        return sign
    return (
        RiskSign.DOUBTFUL if score > WORRYING else RiskSign.FAINT if score > WORTH_ASKING else RiskSign.NONE
    )


def wording(text: str, sign: RiskSign) -> Vectors:
    """Turn a text into the classifier's features.

    Its words and pairs of words, hashed into a vector of unit length; then its sign, and a constant.
    """
    said = re.findall(r"\w+", made_plain(text))
    vector = np.zeros(BUCKETS + 2, np.float32)
    terms = [*said, *map(" ".join, pairwise([*said, "$"]))]
    buckets = list({zlib.crc32(term.encode()) % BUCKETS for term in terms})
    vector[buckets] = max(len(buckets), 1) ** -0.5
    vector[BUCKETS:] = 0 if sign is RiskSign.NONE else 0.5, 1
    return vector


def is_foreign(text: str) -> bool:
    """Whether a text that is not plainly English has enough in it to be weighed by its meaning alone."""
    return len(words(text)) >= _FEWEST_WORDS


def can_weigh(text: str) -> bool:
    """Whether a text is short and in English. Words such as "im" and "to" are other languages' too."""
    return len(text) <= _LONGEST and bool(_ENGLISH.search(text)) and not is_other_language(text)


@cache
def _weights() -> dict[str, Vectors]:
    with np.load(WEIGHTS) as file:
        return {name: file[name].astype(np.float32) for name in file.files}
