"""Finds the lore and habits that are near a conversation in meaning."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from dreamkin_memory.protocols import Embedder, Vectors
from dreamkin_memory.quoting import clip
from dreamkin_memory.store import batches

_SMALL_TALK = "Hello, how are you today?"
_CHUNK = 100
_TEXT_TOKENS = 200
_kept: WeakKeyDictionary[object, dict[str, Vectors]] = WeakKeyDictionary()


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
