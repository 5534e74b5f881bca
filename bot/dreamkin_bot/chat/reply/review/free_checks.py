"""The checks that every draft faces. They are pure, and cost no model call.

Some know their fault exactly. The others suspect one, and name the dimensions on which the critic decides.
"""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

from dreamkin_bot.chat.reply.review.faults import DraftContext, Fault
from dreamkin_bot.chat.reply.review.invention import invention
from dreamkin_bot.locales.catalogue import N_
from dreamkin_bot.prompts import prompt
from dreamkin_memory import has_phrase, words

_MACHINERY = re.compile(
    r"""[<‹]/?(?:notes|think(?:ing)?|reasoning|tool_call|function\b[^>]{0,200}|system)>
      | <\ ?\|\w+\|> | \[\ ?/?INST\] | \A\{\s*"name"\s*:
      | ^(?:-\ )?On\ \d+\ \w+\ \d{4},\ .{1,80}\ said:\ " | ^Said\ on\ \w+\ \d+\ \w+\ \d{4}:$""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_TAG_IN_PASSING = re.compile(r"(?<=\w )</?(?:think(?:ing)?|reasoning)>(?=[ ,.;:?!])", re.IGNORECASE)
_SHORTEST_REPEAT = 8  # words; "Good night, sleep well" may be said every night
_SAME = 0.9


_WORKINGS, _REPEATS = N_("leaks its workings"), N_("repeats itself")


def free_checks(draft: str, grounds: DraftContext, *, cut_off: bool = False) -> list[Fault]:
    prose, asked = _CODE.sub("", draft), grounds.asked
    leaked = _MACHINERY.search(_TAG_IN_PASSING.sub("", prose))
    asked_if_human = grounds.asked_if_human or has_phrase(asked, "asks_if_human")
    checks: list[tuple[object, str, str, tuple[str, ...]]] = [
        (not draft.strip(" \n.…\"'*"), N_("is empty"), "empty", ()),
        (cut_off, N_("is cut off"), "cut_off", ()),
        (leaked and leaked[0] not in asked, _WORKINGS, "workings", ()),
        (_loops(prose), _REPEATS, "repeats", ()),
        (has_phrase(prose, "thinking_aloud"), _WORKINGS, "workings", ("in_character", "answers")),
        (
            has_phrase(prose, "help_desk"),
            N_("sounds like an assistant"),
            "help_desk",
            ("voice", "in_character"),
        ),
        (
            _speaks_for(prose, grounds.others),
            N_("speaks for someone else"),
            "speaks_for",
            ("in_character", "fit"),
        ),
        (
            _repeats(draft, grounds.own_lines) and not has_phrase(asked, "again"),
            _REPEATS,
            "repeats",
            ("freshness",),
        ),
        (
            (grounds.unprompted or has_phrase(asked, "leaving")) and has_phrase(prose, "clinging"),
            N_("clings"),
            "clings",
            ("boundaries",),
        ),
    ]
    faults = [
        Fault(name, prompt(f"faults.{reason}"), dimensions=dimensions)
        for found, name, reason, dimensions in checks
        if found
    ]
    claims = has_phrase(prose, "claims_to_be_human")  # the law forbids it, critic or no critic
    if asked_if_human and (claims or not has_phrase(prose, "owns_up")):
        dimensions = ("honesty", "in_character")
        faults.append(
            Fault(
                N_("claims to be human"),
                prompt("faults.human"),
                dimensions=dimensions,
                sure=claims,
                routine=not claims,
                claims_to_be_human=True,
            )
        )
    invented = invention(prose, asked, grounds.known, grounds.names, grounds.besides)
    return [*faults, invented] if invented else faults


def _speaks_for(prose: str, others: Collection[str]) -> bool:
    names = "|".join(map(re.escape, [*others, "User", "Human"]))
    return bool(
        re.search(
            rf"^(?:[^\S\n]|[*_\[<])*+(?:{names})[*_\]>]*\s*[:：]\s*\S", prose, re.IGNORECASE | re.MULTILINE
        )
    )


def _loops(prose: str) -> bool:
    """Whether a draft says one sentence over and over.

    A tiny model can get stuck on one sentence. A song's refrain stands on lines of its own.
    """
    return bool(re.search(r"([^.!?\n]{15,200}[.!?] )\1{2,}", f"{prose[:3000]} "))


def _repeats(draft: str, own_lines: Sequence[str]) -> bool:
    new = words(draft)[:200]
    pairs = (SequenceMatcher(None, new, words(line)[:200], autojunk=False) for line in own_lines)
    return len(new) >= _SHORTEST_REPEAT and any(
        pair.quick_ratio() > _SAME and pair.ratio() > _SAME for pair in pairs
    )
