"""What follows any erasure, whoever asked for it: the index catches up, and they are told what went."""

import logging
from collections.abc import Iterable

from dreamkin_bot.console import count
from dreamkin_bot.installation import Installation
from dreamkin_memory.derivation import ItemKind
from dreamkin_memory.erasure import Erasure
from dreamkin_memory.errors import ModelError
from dreamkin_memory.ids import MindId

_NOUNS = {
    ItemKind.MESSAGE: ("message", "messages"),
    ItemKind.MEMORY: ("memory", "memories"),
    ItemKind.SUMMARY: ("summary", "summaries"),
    ItemKind.TRAIT: ("step of growth", "steps of growth"),
}

logger = logging.getLogger(__name__)


def drop_vectors(installation: Installation, minds: Iterable[MindId]) -> None:
    """Call this off the event loop, once the erasure is committed. That stands if the embedder is down."""
    for mind in minds:
        try:
            installation.index.after_erasure([mind])
        except ModelError as error:
            logger.warning("Erased vectors stay until their mind is next searched. %s", error)


def describe(erasure: Erasure) -> str:
    parts = [count(number, *nouns) for kind, nouns in _NOUNS.items() if (number := erasure.count(kind))]
    *others, last = parts or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last
