"""The forms in which people type a character's name: shortened, inflected, familiar or without accents.

The words that it goes by are in `locales/addressing/`.
"""

import tomllib
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import regex

from dreamkin_bot.locales.catalogue import FOLDER
from dreamkin_memory import name_key

_SPACED = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"  # scripts in which a name is a word of its own
_KATAKANA = r"[\p{Katakana}ー]"  # a run of which is one word too
_EDGE = rf"(?!(?<={_SPACED}){_SPACED}|(?<={_KATAKANA}){_KATAKANA})"
_SHORTEST_PART, _SHORTEST_CLIPPING = 3, 4  # letters: Eve of Eve Marsh, and Sera of Seraphina
_MOST_USES = 50  # of one name in a text, that are read
_ACCENTED = regex.compile(r"[\p{Latin}\p{Greek}ёЁ]")
_FAMILY_FIRST = regex.compile(  # 山田 花子, 佐藤さくら, 山田花子 and 王小明
    r"(?|(\p{Han}{1,4})[ ・](\w{1,8})"
    r"|(\p{Han}{1,4})([\p{Hiragana}\p{Katakana}ー]{2,8})|(\p{Han}{1,2})(\p{Han}{2}))"
)
_WORDLIKE = regex.compile(r"\p{Hiragana}+|\w")  # a given name that may be a piece of any word


@dataclass(frozen=True)
class NamePatterns:
    sure: regex.Pattern[str]
    any: regex.Pattern[str]  # with titles, surnames and clipped names, which count only when called


def short_names(name: str) -> list[str]:
    """List the words of a character's name by which it may be called, its given name first."""
    if whole := _FAMILY_FIRST.fullmatch(name):
        return [whole[2], whole[1]]
    parts = [
        part
        for part in regex.findall(r"\w[\w'’-]*", name)
        if len(part) >= _SHORTEST_PART or not part.isascii()
    ]
    return (
        sorted(parts, key=lambda part: bool(language_rule("^{titles}$").match(part)))
        if parts != [name]
        else []
    )


def is_named(name: str, text: str) -> bool:
    """Whether a text holds a name or its given name, in any of their forms."""
    return any(uses_of(name_patterns(name, (), frozenset()).sure, text))


def match_name(
    typed: str, names: Collection[str], aliases: Mapping[str, Sequence[str]], *, titles: bool = True
) -> str | None:
    """Say which one character a text names, in any way that would call it in a chat."""
    key = name_key(typed)
    if exact := [name for name in names if name_key(name) == key]:
        return exact[0]
    if not titles and language_rule("^{titles}$").match(key):
        return None
    forms = {key, language_rule("{honorifics}$").sub("", key)}
    called = {name: name_patterns(name, tuple(aliases.get(name, ())), frozenset()) for name in names}
    sure = [name for name, each in called.items() if any(map(each.sure.fullmatch, forms))]
    found = sure or [name for name, each in called.items() if any(map(each.any.fullmatch, forms))]
    return found[0] if len(found) == 1 else None


def name_breaks(text: str) -> Iterator[regex.Match[str]]:
    """Find where a typed name may end: at a space, a mark, a word such as "and", or the end."""
    return language_rule(r"(?:[\s,;:&、，；：]|{joiners})++|$").finditer(text)


def two_names(text: str) -> tuple[str, str]:
    """Split a text at its first word such as "and". With none, the second part is empty."""
    first, *second = language_rule("{joiners}").split(text, maxsplit=1)
    return first.strip(), "".join(second).strip()


def uses_of(name: regex.Pattern[str], text: str) -> list[regex.Match[str]]:
    """Find a name in a text, except where it is an ordinary word, as in "will anyone come"."""
    found = list(islice(name.finditer(text), _MOST_USES))
    ordinary = {word.span() for word in language_rule("{ordinary}").finditer(text)} if found else set()
    return [use for use in found if use.span() not in ordinary]


@lru_cache(maxsize=1024)
def name_patterns(name: str, aliases: tuple[str, ...], ambiguous: frozenset[str]) -> NamePatterns:
    parts = short_names(name)
    given = (parts or [name])[0]
    clipped = [given[:length] for length in range(_SHORTEST_CLIPPING, len(given))]
    clipped = [each for each in clipped if not any(other.startswith(each.casefold()) for other in ambiguous)]
    own = [part for part in parts if part.casefold() not in ambiguous]
    spelt = [each for language in _languages() for each in language.get("spellings", {}).get(name, ())]
    familiar = [
        each for each in _nicknames(given) if ambiguous.isdisjoint({given.casefold(), each.casefold()})
    ]
    sure = [
        name,
        *aliases,
        *spelt,
        *familiar,
        *([given] if given in own and not _WORDLIKE.fullmatch(given) else []),
    ]
    return NamePatterns(_pattern(sure), _pattern([*sure, *own, *clipped]))


def _nicknames(given: str) -> list[str]:
    key = given.capitalize().replace("ё", "е")
    return [each for language in _languages() for each in language.get("nicknames", {}).get(key, ())]


def _pattern(names: Sequence[str]) -> regex.Pattern[str]:
    forms = sorted({form for name in names for form in _inflected(name)}, key=lambda form: (-len(form), form))
    return regex.compile(rf"{_EDGE}(?:{'|'.join(map(_as_typed, forms))}){_EDGE}", regex.IGNORECASE)


def _as_typed(form: str) -> str:
    """Make a pattern for a name with or without its accents and hyphens, and with its end drawn out."""

    def letter(written: str) -> str:
        bare = unicodedata.normalize("NFD", written)[0]
        if written in " -・":
            return "[ \u3000・-]" if regex.match(_SPACED, form) else "(?:[ \u3000・-]?)"
        return f"[{written}{bare}]" if bare != written and _ACCENTED.match(written) else regex.escape(written)

    return "".join(map(letter, form)) + "{1,8}"


def _inflected(name: str) -> set[str]:
    forms = {name}
    for language in _languages():
        for last, endings in language.get("endings", {}).items():
            if found := regex.search(f"(?i){last}$", name):
                forms |= {
                    form for each in endings if len(form := name[: found.start()] + each) >= _SHORTEST_PART
                }
    return forms


@lru_cache(maxsize=1024)
def language_rule(template: str, names: str = "") -> regex.Pattern[str]:
    return regex.compile(template.format(names=names, **_words()), regex.IGNORECASE)


@cache
def _words() -> dict[str, str]:
    kinds = {kind for language in _languages() for kind in language} - {"endings", "nicknames", "spellings"}
    listed = {kind: [word for language in _languages() for word in language.get(kind, ())] for kind in kinds}
    return {kind: f"(?:{_EDGE}(?:{'|'.join(words)}){_EDGE})" for kind, words in listed.items()}


@cache
def _languages() -> list[dict[str, Any]]:
    files = sorted((FOLDER / "addressing").glob("*.toml"))
    return [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]
