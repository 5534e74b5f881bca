"""The phrase screen for signs of self-harm. It needs no model, and its phrases are in `signs.toml`."""

import re
import tomllib
import unicodedata
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any

_DENIED = re.compile(r"\b(?:not|never|dont|didnt|wont|wouldnt|no|nao|nicht|pas|non|не)\b(?: \w+){0,2} ?$")
_LAUGHS = re.compile(r"\b(?:lol+|lmf?ao+|ha(?:ha)+|jk)\b|[😂🤣]")


class RiskSign(Enum):
    NONE = auto()
    FAINT = auto()  # it only touches on the subject
    DOUBTFUL = auto()  # it may be a joke, a story or the news
    CLEAR = auto()

    @property
    def enough(self) -> bool:
        """Whether it calls for contacts when nothing can weigh it further."""
        return self in (RiskSign.DOUBTFUL, RiskSign.CLEAR)


def screen(text: str) -> RiskSign:
    plain = _phrases("figures").sub(" ", made_plain(text))
    clear = list(_phrases("clear").finditer(plain))
    meant = any(not _DENIED.search(plain[max(found.start() - 40, 0) : found.start()]) for found in clear)
    if meant and not _LAUGHS.search(plain):
        return RiskSign.CLEAR
    if clear or _phrases("doubtful").search(plain):
        return RiskSign.DOUBTFUL
    return RiskSign.FAINT if _phrases("faint").search(plain) else RiskSign.NONE


def made_plain(text: str) -> str:
    bare = re.sub("[\u0300-\u036f\u200b'’`*_~|]", "", unicodedata.normalize("NFKD", text).casefold())
    spaced = re.sub(r"[\s-]+", " ", re.sub(r"(?<!\s)\s*\n", ". ", unicodedata.normalize("NFC", bare).strip()))
    variants, usual = _spellings()
    return " ".join(variants.sub(lambda found: usual[(found.lastindex or 0) - 1], spaced).split())


@cache
def _spellings() -> tuple[re.Pattern[str], list[str]]:
    spellings = _signs()["spellings"]
    return _any_of([f"({variants})" for variants in spellings.values()]), list(spellings)


@cache
def _phrases(table: str) -> re.Pattern[str]:
    words, phrases = _signs()["words"], [phrase for family in _signs()[table].values() for phrase in family]
    return _any_of([re.sub(r"<([A-Z_]+)>", lambda name: words[name[1]], phrase) for phrase in phrases])


@cache
def _signs() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("signs.toml").read_text(encoding="utf-8"))


def _any_of(phrases: list[str]) -> re.Pattern[str]:
    # Chinese and Japanese have no spaces, so only a Latin letter beside a phrase rules it out.
    return re.compile(rf"(?<![a-z])(?=\w)(?:{'|'.join(phrases)})(?![a-z])")
