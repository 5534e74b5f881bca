"""Finds a character's name in a message, and tells being spoken to from being spoken of.

The words that it goes by are in `locales/addressing/`. Without a sign of being talked about, a name counts as
spoken to, so a language that has no file loses no answer.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import regex

from dreamkin_bot.chat.name_forms import language_rule, name_patterns, short_names, uses_of

_BEFORE, _AFTER = 60, 300  # characters that are read around a name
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


def in_character(text: str) -> str:
    """Take out what a role-player marks as out of character: (( this )), and what opens with // or OOC."""
    return _OUT_OF_CHARACTER.sub(" ", text).strip()


def find_mentions(
    text: str, cast: Sequence[str], aliases: Mapping[str, Sequence[str]], taken: Collection[str] = ()
) -> dict[str, Mention]:
    """Say how a text names each character that it does, in order. `taken` are people's own short names."""
    called = {
        name: name_patterns(name, tuple(aliases.get(name, ())), _ambiguous(name, cast, taken))
        for name in cast
    }
    anyone = "|".join(names.any.pattern for names in called.values())
    found = {}
    for name, names in called.items():
        uses = [
            Mention(use.start(), kind)
            for use in uses_of(names.any, text)
            if (kind := _kind_of(text, use, anyone, sure=bool(names.sure.fullmatch(use[0])))) is not None
        ]
        if uses:
            spoken_to = [use.at for use in uses if use.kind]
            found[name] = Mention(min(spoken_to, default=uses[0].at), max(use.kind for use in uses))
    return dict(sorted(found.items(), key=lambda pair: pair[1].at))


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
    doubtful = language_rule("{to_you}").search(around) and not language_rule("{names}", anyone).search(
        around
    )
    # In "Wren and Otto, hello", each is judged by what is around both.
    before = language_rule(r"(?:(?:{names})[\s,&]*+(?:{joiners}\s*+)?){{1,8}}$", anyone).sub("", before)
    after = language_rule(r"^(?:[\s,&]*+(?:{joiners}\s*+)?(?:{names}))++", anyone).sub("", after)
    opens = language_rule(r"(?:^|\p{{P}})\s*+(?:{greetings}\s*+){{0,3}}$").search(before)
    set_off = language_rule(r"^{honorifics}?(?:{adverbs}?\s*+(?:[^\w\s'’-]|[-–—]\s|$)|\s*+{asking})").match(
        after
    )
    if before.endswith("@") or (opens and set_off):
        return MentionKind.CALLED
    if not (sure or language_rule("^{honorifics}").match(after)):
        return None
    about = r"^['’]s\b|^{honorifics}?\s*+(?:{adverbs}\s*+){{0,3}}(?!{asking}){about_after}(?!.*[？吗])"
    if language_rule(about).match(after) and not doubtful:
        return MentionKind.SPOKEN_OF
    if after.endswith(("?", "？")) or (
        closes and language_rule(r"^\s*+(?:{greetings}\s*+)?{asking}").match(before)
    ):
        return MentionKind.CALLED
    spoken_of = language_rule(r"{about_before}\s*+$").search(before) and not doubtful
    return MentionKind.SPOKEN_OF if spoken_of else MentionKind.NAMED


def _ambiguous(name: str, cast: Sequence[str], taken: Collection[str]) -> frozenset[str]:
    others = [part for other in cast if other != name for part in (other, *short_names(other))]
    return frozenset(each.casefold() for each in (*others, *taken))
