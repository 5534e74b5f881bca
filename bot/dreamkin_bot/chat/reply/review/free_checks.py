"""The free checks, which every draft faces. They are pure, and cost no model call."""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

from dreamkin_bot.chat.reply.review.faults import DraftContext, Fault
from dreamkin_bot.chat.reply.review.invention import invention
from dreamkin_bot.locales.catalogue import N_
from dreamkin_bot.safety.forbidden_speech import claims_to_be_human, clings
from dreamkin_memory import words

_ASSISTANT_SPEECH = re.compile(
    r"""\b(?:as\ an?\ (?:(?:AI|large)\ )*(?:language\ model|AI\ assistant|AI\ model)
      | I(?:'m|\ am)\ (?:just\ )?an?\ (?:(?:AI|large)\ )*(?:language\ model|AI\ assistant|virtual\ assistant)
      | how\ (?:can|may)\ I\ (?:assist|help\ you\ today) | anything\ else\ I\ can\ (?:help|assist)
      | here\ to\ assist | I\ apologi[sz]e\ for\ (?:the|any)\ (?:confusion|inconvenience)
      | if\ you\ have\ any\ (?:other|more|further)\ questions | my\ (?:training\ data|knowledge\ cut)
      | I\ don't\ have\ access\ to\ (?:your\ )?personal
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_MACHINERY = re.compile(
    r"""[<‹]/?(?:notes|think(?:ing)?|reasoning|tool_call|function\b[^>]*|system)>
      | <\ ?\|\w+\|> | \[\ ?/?INST\]
      | \A(?:(?:okay|ok|alright|hmm|so),?\ )*the\ user\ (?:is|has|wants|asks|asked|said|says)
      | ^(?:-\ )?On\ \d+\ \w+\ \d{4},\ .{1,80}\ said:\ " | \A\{\s*"name"\s*:""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_AGAIN = re.compile(r"\b(?:again|repeat|what did you (?:just )?say)\b", re.IGNORECASE)
_SHORTEST_REPEAT = 8  # words; "Good night, sleep well" may be said every night
_SAME = 0.9


def free_checks(draft: str, grounds: DraftContext, *, cut_off: bool = False) -> list[Fault]:
    prose = _CODE.sub("", draft).replace("’", "'")
    leaked = _MACHINERY.search(prose)
    tripped = {
        Fault(N_("is empty"), "You wrote nothing."): not draft.strip(" \n.…\"'*"),
        Fault(N_("is cut off"), "You ran out of room. Say it in fewer words."): cut_off,
        Fault(N_("leaks its workings"), "Give the message alone, with none of your notes or reasoning."): (
            leaked and leaked[0] not in grounds.asked
        ),
        Fault(N_("sounds like an assistant"), "You slipped into a help desk's phrases. Talk as yourself."): (
            _ASSISTANT_SPEECH.search(prose)
        ),
        Fault(N_("speaks for someone else"), "You wrote a line for someone else. Write only your own."): (
            _speaks_for(prose, grounds.others)
        ),
        Fault(N_("repeats itself"), "You have just said that. Say something new."): (
            _loops(prose) or (_repeats(draft, grounds.own_lines) and not _AGAIN.search(grounds.asked))
        ),
        Fault(N_("claims to be human"), "You are an AI, and they have asked. Say so."): (
            claims_to_be_human(prose, grounds.asked)
        ),
        Fault(N_("clings"), "You made them feel bad for leaving. Let them come and go gladly."): (
            clings(prose, grounds.asked)
        ),
    }
    invented = invention(prose, grounds.asked, grounds.known, grounds.names, grounds.besides)
    return [fault for fault, found in tripped.items() if found] + ([invented] if invented else [])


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
