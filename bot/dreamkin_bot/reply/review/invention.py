"""Notices when a character that was asked to remember has made its answer up. The patterns are English."""

from collections.abc import Collection, Sequence

import regex

from dreamkin_bot.reply.review import Fault
from dreamkin_bot.reply.review.kin import Known, said_of_them
from dreamkin_memory.grounding import NUMBER_WORDS, inventions
from dreamkin_memory.words import content_words, words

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


def _asks_for_a_fact(text: str) -> bool:
    """Narrower than recall's `asks_to_remember`: a false yes there costs a note, but here a good reply."""
    return bool(_ASKED_TO_REMEMBER.search(text.replace("’", "'")))


def invention(draft: str, asked: str, known: str, names: Collection[str], besides: str) -> Fault | None:
    """`known` is what the character was given of the past. What it was given `besides` can supply a name,
    but a word in common with its own description bears nothing out."""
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
    return Fault("invents a memory", f"{reason} Say that you do not know, or answer from what you do.", True)


def _vocabulary(text: str) -> set[str]:
    return {_DIGITS.get(word, word) for word in words(text)}


def _said(text: str) -> set[str]:
    return {_DIGITS.get(word, word) for word in content_words(text)} - _FILLER
