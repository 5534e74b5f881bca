"""What is noted about a text when it is indexed: its search terms, and marks of what kind of line it is.

In a language that the word lists do not cover, they match nothing, and the marks stay unset.
"""

import re
from collections.abc import Sequence
from enum import IntFlag, auto

from dreamkin_memory.language.words import COMMON_WORDS, words

# Questions use the plain form ("what did she buy?") where the answer has one that stemming cannot reach.
_IRREGULAR = """
ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw
driven:drive drove:drive fell:fall felt:feel flew:fly flown:fly forgot:forget fought:fight found:find
gave:give given:give grew:grow grown:grow heard:hear held:hold kept:keep left:leave lost:lose made:make
meant:mean met:meet paid:pay ran:run rode:ride sang:sing sat:sit sent:send shot:shoot slept:sleep sold:sell
spent:spend spoke:speak spoken:speak stole:steal swam:swim taken:take taught:teach threw:throw took:take
woke:wake wore:wear written:write wrote:write
"""
_PLAIN_FORM = dict(words(pair) for pair in _IRREGULAR.split())
_CHINESE_COMMON = "的 了 是 在 吗 呢 啊 吧 呀 那 这 个 哪 谁 什 么 我 你 他 她 它 们 和 有"
_CHINESE_ASKING = "那个 这个 什么 哪里 哪个 怎么"
_NOT_TERMS = COMMON_WORDS.union(_CHINESE_COMMON.split(), _CHINESE_ASKING.split())

_FIRST_PERSON = frozenset(words("i my me we our mine"))
_TIMES = frozenset(
    words("""
    yesterday today tonight tomorrow ago last next recently week weekend month year since monday tuesday
    wednesday thursday friday saturday sunday summer winter spring autumn
    """)
)
_NUMBERS = frozenset(
    words("two three four five six seven eight nine ten twice dozen couple few first second")
)
_NAME = re.compile(r"""(?<=[a-z] )["“']?[A-Z][A-Za-z]+""")
_INTRODUCTION = re.compile(r"\b(?i:i['’]m|i am|my name is|my name['’]s|call me) ([A-Z][a-z]+)(?![\w'’])")
_DIGIT = re.compile(r"\d")


class Mark(IntFlag):
    ASKS = auto()
    ENDS_ASKING = auto()
    ABOUT_SELF = auto()
    TIME = auto()
    NUMBER = auto()
    NAME = auto()


def terms(text: str) -> list[str]:
    return terms_among(words(text))


def terms_among(said: Sequence[str]) -> list[str]:
    return [_PLAIN_FORM.get(word, word) for word in said if word not in _NOT_TERMS]


def introduction(text: str) -> str | None:
    """The name by which someone introduces themselves, which is often not their account's."""
    return found[1] if (found := _INTRODUCTION.search(text)) else None


def proper_names(text: str) -> set[str]:
    """The terms that are written with a capital in mid-sentence."""
    return set(terms(" ".join(_NAME.findall(text))))


def marks(text: str, said: Sequence[str]) -> int:
    """Note what kind of line a text is. `said` is the text's words."""
    found = (
        (Mark.ASKS, "?" in text or "？" in text),
        (Mark.ENDS_ASKING, text.rstrip().endswith(("?", "？"))),
        (Mark.ABOUT_SELF, not _FIRST_PERSON.isdisjoint(said)),
        (Mark.TIME, not _TIMES.isdisjoint(said)),
        (Mark.NUMBER, not _NUMBERS.isdisjoint(said) or _DIGIT.search(text)),
        (Mark.NAME, _NAME.search(text)),
    )
    return sum([mark for mark, present in found if present])
