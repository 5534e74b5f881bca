"""Measures, shortens and quotes text on its way into a prompt."""

import json
import re
from bisect import bisect_right
from datetime import date

JSON_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>ud[89a-f][0-9a-f]{2}))", re.IGNORECASE
)
_GAP = " […] "
_LINE_BREAK = re.compile("[\x85\u2028\u2029]")  # that JSON leaves as it is
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_SENTENCE_END = re.compile(r"[.!?…][\"”)]?(?=\s|$)|[。！？]")


def tokens(text: str) -> int:
    """Count a text's tokens.

    An estimate for any tokeniser: four ASCII characters to a token, and one token for any other.
    """
    if text.isascii():
        return (len(text) + 3) // 4
    plain = len(text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + len(text) - plain


def clip(text: str, budget: int) -> str:
    """Fit a text into a budget by leaving out its middle: people lead with news and end by asking.

    No half of a word is left on either side.
    """
    if tokens(text) <= budget:
        return text

    def ends(length: int) -> tuple[str, str]:
        return text[: length - length // 3], text[len(text) - length // 3 :]

    fitting = bisect_right(
        range(min(len(text), budget * 4)), budget, key=lambda n: tokens(_GAP.join(ends(n)))
    )
    head, tail = ends(max(fitting - 1, 0))
    if _is_in_a_word(text[len(head) : len(head) + 1]):
        head = re.sub(r"\s\S{0,20}\Z", "", head)
    if _is_in_a_word(text[-len(tail) - 1 : -len(tail) or None]):
        tail = re.sub(r"\A\S{0,20}\s", "", tail)
    return head + _GAP + tail


def _is_in_a_word(character: str) -> bool:
    """Only letters that have case count, since the other scripts may put no space between words."""
    return character.isdigit() or character.lower() != character.upper()


def quote(text: str) -> str:
    """One line in quotation marks, from which no text can break out to pose as another line."""
    return _LINE_BREAK.sub(r"\\n", _as_json(text))


def spell_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def with_full_stop(text: str) -> str:
    """People type none, and their words would run into the next sentence."""
    return f"{text}." if text[-1:].isalnum() else text


def whole_sentences(text: str) -> str:
    """A text that was cut off, without its unfinished last sentence, unless that is most of it."""
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    return text[: ends[-1]] if ends and ends[-1] > len(text) // 3 else f"{text}…"


def whole_characters(text: str) -> str:
    """Replace each half of a surrogate pair, which is what is left of an emoji that was cut in two."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def whole_escapes(source: str) -> str:
    """The same for the source of a JSON document, where such a half is written as an escape."""
    return JSON_ESCAPE.sub(lambda escape: "\\ufffd" if escape["half"] else escape[0], source)
