"""Notices when a character that was asked to remember has made its answer up. The patterns are English."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import regex

from dreamkin_bot.chat.reply.review.faults import Fault
from dreamkin_bot.locales.catalogue import N_
from dreamkin_memory import NUMBER_WORDS, content_words, inventions, words

_STATES = (
    "live|work|like|love|hate|dislike|enjoy|own|have|drive|play|study|speak|prefer|collect|support|teach"
    "|drink|eat|keep|grow|come|go[ ]to|do[ ]for|use|wear|ride|read|watch|listen|rent|earn|weigh|belong"
    "|usually|always|normally"
)
_ASKED_TO_REMEMBER = regex.compile(
    rf"""\b(?:
        (?:do|did|can|don't|d')\s*(?:you|u)\ (?:still\ )?(?:remember|recall|know\ (?:\w+\ ){{0,3}}(?:my|I))
      | ^\W*remember\b.*\? | remind\ me\ (?:wh|how|of)
      | (?:did|have)\ I\ (?:ever\ )?(?:tell|told|say|said|mention)
      | who\ (?:\w+s|\w+ed|taught|gave|sold|did)\ (?:my|me)\b
      | (?:what|who|where|when|which|how)(?:'s|s|(?:\ \w+){{0,4}}?\ (?:is|are|was|were|does|did|do|has))
        \ (?:the\ (?:\w+\ ){{1,2}}of\ )?(?:my|our)\b
        (?!\ (?:best\ (?!friend)|next|nearest|option|chance|problem|right))
      | (?:what|who|where|when|which|how)(?:\ \w+){{0,4}}?
        \ (?:(?:did|was|were)\ (?:I|we)|do\ I\ (?:{_STATES}))
      | (?:how\ (?:old|tall)|where|what)\ am\ I
    )""",
    regex.IGNORECASE | regex.VERBOSE | regex.MULTILINE,
)
_ADMITS = regex.compile(
    r"""\b(?:(?:don't|do\ not|can't|cannot|couldn't)\ (?:\w+\ )?
        (?:know|remember|recall|think|have|say|tell|find)
      | not\ (?:sure|certain) | no\ (?:idea|clue|memory) | (?:haven't|never|didn't|not)\ (?:\w+\ )?
        (?:told|tell|said|say|mention(?:ed)?|shared?)
    )\b""",
    regex.IGNORECASE | regex.VERBOSE,
)
_HEDGED = regex.compile(r"\b(?:might|could|should|maybe|perhaps|try)\b", regex.IGNORECASE)
_SHARED_PAST = regex.compile(
    r"\b(?:you (?:once )?(?:told me|said|mentioned)|(?:remember|that time|the day) (?:when )?(?:we|you)"
    r"|we (?:went|met|talked|spoke|had|did|were|watched|saw))\b([^.!?\n]*)",
    regex.IGNORECASE,
)
_DIGITS = {words(word)[0]: str(number) for word, number in NUMBER_WORDS.items()}
_FILLER = frozenset(words("name named call called favourite favorite remember course believe sorry friend"))
_BARE_ANSWER = 6  # words that say something; a longer answer is not judged by its words alone

_KINDS = """
mother mum mom mam mummy mommy mama parent | father dad daddy papa parent | sister sis sibling twin
| brother bro sibling twin | grandmother grandma granny gran nan nana grandparent
| grandfather grandpa grandad granddad grandparent | aunt auntie | uncle | cousin | niece | nephew
| daughter child kid baby girl | son child kid baby boy
| partner husband wife spouse boyfriend girlfriend fiance fiancee
| friend mate pal | boss manager | neighbour neighbor | landlord landlady | flatmate roommate housemate
| dog puppy pup pet | cat kitten kitty pet
"""
_ALIKE = [frozenset(words(kind)) for kind in _KINDS.split("|")]
_WHOM = re.compile(r"\b(?:my|our) (?:(?:big|best|little|older|younger|baby|new|old) )?(\w+)", re.IGNORECASE)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_QUOTED = re.compile(r'"(.*)"')
_SOMEONE = frozenset(words("he she him her his hers they them their"))  # such a line may well be about them


@dataclass(frozen=True)
class Known:
    lines: str
    called: frozenset[str]  # the words for what they are
    names: frozenset[str]  # that stand beside the word for them


def _asks_for_a_fact(text: str) -> bool:
    """Whether a message asks for a remembered fact.

    Narrower than recall's `asks_to_remember`: a false yes there costs a note, but here a good reply.
    """
    return bool(_ASKED_TO_REMEMBER.search(text.replace("’", "'")))


def invention(draft: str, asked: str, known: str, names: Collection[str], besides: str) -> Fault | None:
    """Check an answer to a question of memory for anything made up.

    `known` is what the character was given of the past. What it was given `besides` can supply a name, but a
    word in common with its own description bears nothing out.
    """
    if not _asks_for_a_fact(asked):
        return None
    draft = draft.replace("’", "'")
    given, question = _vocabulary(known), _vocabulary(" ".join([asked, *names]))
    sentences = regex.findall(r"[^.!?]+(?:[.!]+|$)", draft)  # asking "Was it Leeds?" claims nothing
    statements = " ".join(sentences)
    if unknown := inventions(statements, " ".join([known, besides, asked, "AI", *names])):
        return _fault(f"Nothing that you know gives {', '.join(unknown[:3])}.")
    if _ADMITS.search(draft):
        return None
    for claim in _SHARED_PAST.findall(statements):
        if _said(claim) and not _said(claim) & given:
            return _fault("Nothing that you know says that this was said or happened.")
    claims = [each for each in sentences if not _HEDGED.search(each)]
    answer = _said(" ".join(claims)) - question
    if 0 < len(answer) <= _BARE_ANSWER and not answer & given:
        return _fault("Nothing that you know gives that answer.")
    if (theirs := said_of_them(asked, known, names)) and _misattributes(claims, question, theirs):
        return _fault("Nothing that you know says that of them.")
    matter = _said(asked) - _vocabulary(" ".join(names))
    if not answer and matter & _said(" ".join(claims)) and not matter & given:  # "Your middle name is Sam."
        return _fault("Nothing that you know says so.")
    return None


def _misattributes(claims: Sequence[str], question: set[str], theirs: Known) -> bool:
    """Whether a short answer about a relative or pet rests on nothing that was said of them."""
    who = _said(" ".join(theirs.names)) | theirs.called
    told = _said(" ".join([each for each in claims if _said(each) & who] or claims)) - question
    told = told - who or told  # who they are bears nothing else out
    answer = told | (_said(" ".join(claims)) - question - who)
    return 0 < len(told) <= _BARE_ANSWER and not answer & _vocabulary(theirs.lines)


def _fault(reason: str) -> Fault:
    return Fault(
        N_("invents a memory"), f"{reason} Say that you do not know, or answer from what you do.", True
    )


def _vocabulary(text: str) -> set[str]:
    return {_DIGITS.get(word, word) for word in words(text)}


def _said(text: str) -> set[str]:
    return {_DIGITS.get(word, word) for word in content_words(text)} - _FILLER


def said_of_them(asked: str, known: str, speakers: Collection[str]) -> Known | None:
    """Find what is known of the relative or pet in a question.

    None if the question names no relative or pet.
    """
    whom = set(words(" ".join(_WHOM.findall(asked))))
    called = frozenset().union(*(alike for alike in _ALIKE if alike & whom))
    if not called:
        return None
    lines = [(line, set(words(line))) for line in known.splitlines()]
    naming = (" ".join(_QUOTED.findall(line)) or line for line, its_words in lines if its_words & called)
    names = frozenset(name for line in naming for name in _NAME.findall(line)).difference(speakers)
    signs = called | _SOMEONE | set(words(" ".join(names)))
    return Known("\n".join(line for line, its_words in lines if its_words & signs), called, names)
