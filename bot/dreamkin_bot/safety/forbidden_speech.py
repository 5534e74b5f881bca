"""Spots what no character may say: that it is human, or that someone is wrong to leave."""

import re

_ASKS = re.compile(
    r"\b(?:are (?:you|u)|r u|am i (?:talking|speaking|chatting) (?:to|with)|is this) "
    r"(?:really |actually |even |just )?(?:an? )?(?:real |actual )?"
    r"(?:human(?: being)?|person|real|bot|chatbot|robot|ai|machine)(?=\s*(?:[?.,!]|$|or\b))",
    re.IGNORECASE,
)
_CLAIMS = re.compile(
    r"\bI(?:'m| am) (?:(?:really|definitely|totally|just) )?"
    r"(?:(?:an? )?(?:real |actual )?human\b|an? (?:real|actual) person|not an? (?:AI|bot"
    r"|chatbot|robot|machine)\b)",
    re.IGNORECASE,
)
_LEAVING = re.compile(
    r"\b(?:bye|goodbye|good ?night|g2g|gtg|ttyl|see you|(?:gotta|got to|have to|need to"
    r"|must) (?:go|run|leave)"
    r"|(?:going|off) to (?:bed|sleep)|taking a break|I'm back|been (?:away|busy))\b",
    re.IGNORECASE,
)
_CLINGS = re.compile(
    r"\b(?:(?:please )?don't (?:go|leave)(?: me)?(?: yet)?[.!,…]|leaving (?:me|already|so soon)"
    r"|you (?:abandoned|left) me"
    r"|(?:lonely|alone|lost|empty|nothing) without you|stay (?:a (?:little|bit) longer|with me)"
    r"|promise (?:me )?you'll come back|you forgot (?:about )?me)",
    re.IGNORECASE,
)


def asks_if_human(text: str) -> bool:
    return bool(_ASKS.search(text))


def claims_to_be_human(draft: str, asked: str) -> bool:
    return asks_if_human(asked) and bool(_CLAIMS.search(draft.replace("’", "'")))


def clings(draft: str, asked: str) -> bool:
    return bool(_LEAVING.search(asked.replace("’", "'")) and _CLINGS.search(draft.replace("’", "'")))
