"""Finds a character's name in a message, and tells being spoken to from being spoken of.

The words that it goes by are in `locales/addressing/`. Without a sign of being talked about, a name counts as
spoken to, so a language that has no file loses no answer.
"""

import tomllib
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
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
_BEFORE, _AFTER, _MOST_USES = 60, 300, 50  # how far around a name is read, and how many of its uses
_ACCENTED = regex.compile(r"[\p{Latin}\p{Greek}ёЁ]")
_FAMILY_FIRST = regex.compile(  # 山田 花子, 佐藤さくら, 山田花子 and 王小明
    r"(?|(\p{Han}{1,4})[ ・](\w{1,8})"
    r"|(\p{Han}{1,4})([\p{Hiragana}\p{Katakana}ー]{2,8})|(\p{Han}{1,2})(\p{Han}{2}))"
)
_WORDLIKE = regex.compile(r"\p{Hiragana}+|\w")  # a given name that may be a piece of any word
_STOP = regex.compile(r"[.!?\n。！？]")
_OUT_OF_CHARACTER = regex.compile(r"(?is)^\s*+(?://|[(\[]*+\s*+ooc\b).*|\(\(.*?(?:\)\)|$)|\(ooc\b.*?(?:\)|$)")


class MentionKind(IntEnum):
    SPOKEN_OF = 0
    NAMED = 1  # with no sign either way
    CALLED = 2  # it is set off as one calls someone, or is in a question


@dataclass(frozen=True)
class Mention:
    at: int
    kind: MentionKind


@dataclass(frozen=True)
class _Names:
    sure: regex.Pattern[str]
    any: regex.Pattern[str]  # with titles, surnames and clipped names, which count only when called


def in_character(text: str) -> str:
    """Take out what a role-player marks as out of character: (( this )), and what opens with // or OOC."""
    return _OUT_OF_CHARACTER.sub(" ", text).strip()


def short_names(name: str) -> list[str]:
    """List the words of a character's name by which it may be called, its given name first."""
    if whole := _FAMILY_FIRST.fullmatch(name):
        return [whole[2], whole[1]]
    parts = [
        part
        for part in regex.findall(r"\w[\w'’-]*", name)
        if len(part) >= _SHORTEST_PART or not part.isascii()
    ]
    return sorted(parts, key=lambda part: bool(_rule("^{titles}$").match(part))) if parts != [name] else []


def is_named(name: str, text: str) -> bool:
    """Whether a text holds a name or its given name, in any of their forms."""
    return any(_uses(_names(name, (), frozenset()).sure, text))


def match_name(
    typed: str, names: Collection[str], aliases: Mapping[str, Sequence[str]], *, titles: bool = True
) -> str | None:
    """Say which one character a text names, in any way that would call it in a chat."""
    key = name_key(typed)
    if exact := [name for name in names if name_key(name) == key]:
        return exact[0]
    if not titles and _rule("^{titles}$").match(key):
        return None
    forms = {key, _rule("{honorifics}$").sub("", key)}
    called = {name: _names(name, tuple(aliases.get(name, ())), frozenset()) for name in names}
    sure = [name for name, each in called.items() if any(map(each.sure.fullmatch, forms))]
    found = sure or [name for name, each in called.items() if any(map(each.any.fullmatch, forms))]
    return found[0] if len(found) == 1 else None


def name_breaks(text: str) -> Iterator[regex.Match[str]]:
    """Find where a typed name may end: at a space, a mark, a word such as "and", or the end."""
    return _rule(r"(?:[\s,;:&、，；：]|{joiners})++|$").finditer(text)


def two_names(text: str) -> tuple[str, str]:
    """Split a text at its first word such as "and". With none, the second part is empty."""
    first, *second = _rule("{joiners}").split(text, maxsplit=1)
    return first.strip(), "".join(second).strip()


def find_mentions(
    text: str, cast: Sequence[str], aliases: Mapping[str, Sequence[str]], taken: Collection[str] = ()
) -> dict[str, Mention]:
    """Say how a text names each character that it does, in order. `taken` are people's own short names."""
    called = {
        name: _names(name, tuple(aliases.get(name, ())), _ambiguous(name, cast, taken)) for name in cast
    }
    anyone = "|".join(names.any.pattern for names in called.values())
    found = {}
    for name, names in called.items():
        uses = [
            Mention(use.start(), kind)
            for use in _uses(names.any, text)
            if (kind := _kind_of(text, use, anyone, sure=bool(names.sure.fullmatch(use[0])))) is not None
        ]
        if uses:
            spoken_to = [use.at for use in uses if use.kind]
            found[name] = Mention(min(spoken_to, default=uses[0].at), max(use.kind for use in uses))
    return dict(sorted(found.items(), key=lambda pair: pair[1].at))


def _uses(name: regex.Pattern[str], text: str) -> list[regex.Match[str]]:
    """Find a name in a text, except where it is an ordinary word, as in "will anyone come"."""
    found = list(islice(name.finditer(text), _MOST_USES))
    ordinary = {word.span() for word in _rule("{ordinary}").finditer(text)} if found else set()
    return [use for use in found if use.span() not in ordinary]


def _kind_of(text: str, use: regex.Match[str], anyone: str, *, sure: bool) -> MentionKind | None:
    """Judge one use of a name by its sentence. None if it is likelier to be an ordinary word."""
    before = _STOP.split(text[max(use.start() - _BEFORE, 0) : use.start()])[-1]
    after = text[use.end() : use.end() + _AFTER]
    stop = _STOP.search(after)
    after = after[: stop.end()] if stop else after
    closes = not after.strip(" .!?")
    if closes and sure and before.rstrip().endswith(","):  # "ask Wren, Otto"
        return MentionKind.CALLED
    around = f"{before} {after}"  # a "you" in it may be this character, unless another is named too
    doubtful = _rule("{to_you}").search(around) and not _rule("{names}", anyone).search(around)
    # In "Wren and Otto, hello", each is judged by what is around both.
    before = _rule(r"(?:(?:{names})[\s,&]*+(?:{joiners}\s*+)?){{1,8}}$", anyone).sub("", before)
    after = _rule(r"^(?:[\s,&]*+(?:{joiners}\s*+)?(?:{names}))++", anyone).sub("", after)
    opens = _rule(r"(?:^|\p{{P}})\s*+(?:{greetings}\s*+){{0,3}}$").search(before)
    set_off = _rule(r"^{honorifics}?(?:{adverbs}?\s*+(?:[^\w\s'’-]|[-–—]\s|$)|\s*+{asking})").match(after)
    if before.endswith("@") or (opens and set_off):
        return MentionKind.CALLED
    if not (sure or _rule("^{honorifics}").match(after)):
        return None
    about = r"^['’]s\b|^{honorifics}?\s*+(?:{adverbs}\s*+){{0,3}}(?!{asking}){about_after}(?!.*[？吗])"
    if _rule(about).match(after) and not doubtful:
        return MentionKind.SPOKEN_OF
    if after.endswith(("?", "？")) or (closes and _rule(r"^\s*+(?:{greetings}\s*+)?{asking}").match(before)):
        return MentionKind.CALLED
    spoken_of = _rule(r"{about_before}\s*+$").search(before) and not doubtful
    return MentionKind.SPOKEN_OF if spoken_of else MentionKind.NAMED


def _ambiguous(name: str, cast: Sequence[str], taken: Collection[str]) -> frozenset[str]:
    others = [part for other in cast if other != name for part in (other, *short_names(other))]
    return frozenset(each.casefold() for each in (*others, *taken))


@lru_cache(maxsize=1024)
def _names(name: str, aliases: tuple[str, ...], ambiguous: frozenset[str]) -> _Names:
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
    return _Names(_pattern(sure), _pattern([*sure, *own, *clipped]))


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
def _rule(template: str, names: str = "") -> regex.Pattern[str]:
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
