"""Reads a command's own words, such as "off" or "everything", in whichever language they are typed."""

import tomllib
from collections.abc import Sequence
from functools import cache

from dreamkin_bot.locales.catalogue import FOLDER, TRANSLATED, folded, in_locale


def read_word(typed: str, words: Sequence[str]) -> str | None:
    """Say which of some English words a text means, if it is one of them and no more."""
    wanted = folded(typed).strip(' .!:。«»「」“”"')
    if not wanted:
        return None
    exact = [word for word in words if folded(word) == wanted]
    return exact[0] if exact else next((word for word in words if wanted in map(folded, _forms(word))), None)


def _forms(word: str) -> list[str]:
    alike = next(([key, *rest] for key, rest in _synonyms().items() if word in (key, *rest)), [])
    return [*alike, *(in_locale(language, word) for language in TRANSLATED)]


@cache
def _synonyms() -> dict[str, list[str]]:
    return tomllib.loads((FOLDER / "option_words.toml").read_text(encoding="utf-8"))
