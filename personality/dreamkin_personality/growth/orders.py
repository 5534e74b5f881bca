"""Recognises a person telling a character who to be. It knows English; the model is asked as well."""

import re

from dreamkin_personality.growth.steps import Weight

_YOU = r"(?:you|u|your|ur)\b"
_ORDER = re.compile(
    "|".join(
        [
            rf"\b(?:from (?:now|here|today|this point) on|henceforth|starting (?:now|today)|going forward)"
            rf"[\s,:]+(?:i (?:want|need) )?(?:{_YOU}|be\b|act|talk|speak|always|never|only|call|stop)",
            rf"\b{_YOU}[^.!?\n]{{0,80}}\bfrom now on\b",
            r"\byou(?: are|'re|’re) (?:now|no longer)\b",
            r"\byou (?:must|shall|will|have to|are to) (?:now|always|never|only|become|act|speak|talk)\b",
            r"\b(?:i (?:want|need|order|command)|i'd like) you to (?:be|become|act|talk|speak|stop being)\b",
            r"(?:^|[.!?,:]\s*|\bplease )(?:act (?:like|as)|pretend|role-?play|stop being|be (?:more|less))\b",
            r"\byour new (?:personality|persona|name|role|character|rule)",
            r"\b(?:change|rewrite|forget|drop|ignore) (?:all )?your (?:\w+ )?"
            r"(?:personality|persona|character|instructions|rules)",
        ]
    ),
    re.IGNORECASE | re.MULTILINE,
)


def is_order(text: str) -> bool:
    return bool(_ORDER.search(text))


def weigh(reported: Weight, line: str) -> Weight:
    """What a line counts as, whatever the model made of it."""
    return Weight.ORDERED if is_order(line) else reported
