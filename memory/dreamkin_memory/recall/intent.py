"""Tells from its words what a line is doing: asking, remarking, following up, or passing the time.

Question marks count in any language. The phrases are English, and elsewhere they match nothing.
"""

import re
from collections.abc import Iterable

from dreamkin_memory.index.features import terms
from dreamkin_memory.language.words import words

_LOOKUP_WORDS = 5
_FOLLOW_UP_TERMS = 2
_LONGEST_WORD = 30

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\w))+[.!?。！？]*")
_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”')
_ASKING = re.compile(
    r"[?？]|^\W*(?:(?:and|so|but|hey|wait)\W+)?(?:what(?! an? )|whats|when (?:did|do|does|is|was|were)|where"
    r"|who|which|why|how|(?:do|did|have|can) (?:you|i|we)|remind me|remember|tell me)\b",
    re.IGNORECASE,
)
_ADDRESS = re.compile(
    r"\b(?:(?:do|did|can|could) you (?:still )?(?:remember|recall|know|tell me)"
    r"|remind me|tell me|remember)\b",
    re.IGNORECASE,
)
_OF_THE_PAST = re.compile(
    r"\b(?:remember|recall|remind me|(?:did|have|had|was|were) (?:i|we)"
    r"|(?:did|was|were|is|are|does|do) (?:my|our)"
    r"|(?:what|who|where|when)['’]?s (?:my|our)|(?:where|what|who) (?:do|am) i|i (?:told|said|mentioned))\b",
    re.IGNORECASE,
)
_OF_OWN_WORDS = re.compile(
    r"\b(?:you (?:said|told|mentioned|promised|recommended|suggested)"
    r"|did you (?:say|tell|mention|promise|recommend|suggest|call))\b",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:she|he|they|her|him|them|his|their)\b|\b(?:was|did|about) (?:that|it)\b"
    r"|^\W*what about\b",
    re.IGNORECASE,
)
_FIRST_PERSON = frozenset(words("i my me"))
_NOISE = re.compile(r"a?(?:h+[aei]+){2,}h?|l+o+l+|o+h+|x+d*|z+|(?=[a-z]*?([a-z])\1\1)[a-z]+|\W+")

# Greetings, farewells, thanks, assent, filler and the passing state of the day.
_PLEASANTRIES = frozenset(
    terms("""
    morning afternoon evening night goodnight nite gn gm day today tonight tomorrow later soon time week
    weekend hiya heya howdy yo sup wassup greetings welcome goodbye cya ciao ttyl brb gtg gotta gonna wanna
    take care talk chat speak catch sleep sweet dreams bed wake woke awake head heading long while far bit
    little lot cheers thx ty appreciate sorry apologies worries worry problem np pleasure luck bless
    congrats alright fine cool awesome amazing wonderful lovely perfect excellent brilliant fantastic fun
    funny cute interesting glad happy hear hope enjoy love bad better best true totally absolutely
    definitely exactly indeed agree agreed fair enough point course makes sense guess suppose probably kinda
    sort nah nope yup yea ya yay hmm hm mm mhm um uh huh ugh aw aww ooh oops whoa woah omg lmao rofl meh k
    kk gotcha idk dunno mind never anyway nothing everything stuff things new news happening plans feel
    feeling tired sleepy bored busy chilling relaxing hanging usual wait sec second minute moment ready
    understood mean kidding joking seriously honestly man dude mate buddy friend guys everyone dear im ive
    dont cant thats whats hows youre ur r wbu hbu wyd
    你好 您好 早上好 晚上好 早安 晚安 谢谢 再见 拜拜 好的 哈哈 嗯嗯 哦
    hola gracias adios buenos buenas dias noches bonjour salut merci hallo danke
    guten morgen gute nacht tschüss
    """)
)


def is_question(text: str) -> bool:
    """Whether a message is a question.

    A question at the end of a story leaves it a remark: the story is what calls something to mind.
    """
    sentences = _SENTENCE.findall(_QUOTED.sub("…", text))
    asked = sum(len(sentence) for sentence in sentences if _ASKING.search(sentence))
    return asked > 0 and 2 * asked >= sum(map(len, sentences))


def is_lookup(text: str) -> bool:
    """Whether a message is a bare search. A few words, as one types them into a search box."""
    said = words(text)
    return len(said) <= _LOOKUP_WORDS and _FIRST_PERSON.isdisjoint(said)


def asks_to_remember(text: str) -> bool:
    return bool(_ASKING.search(text) and _OF_THE_PAST.search(text)) or asks_for_own_words(text)


def asks_for_own_words(text: str) -> bool:
    """Whether the listener is asked about what they themselves said."""
    return bool(_OF_OWN_WORDS.search(text))


def without_address(text: str) -> str:
    """Strip the words that only address the listener.

    "Do you remember my dog?" is about the dog, and not about the listener or remembering.
    """
    return _ADDRESS.sub(" ", text)


def topics(text: str, names: Iterable[str] = ()) -> list[str]:
    """The terms that are left once pleasantries and the names of those talking are taken out."""
    idle = _PLEASANTRIES.union(*map(terms, names))
    said = dict.fromkeys(terms(without_address(text)))
    return [term for term in said if term not in idle and not _NOISE.fullmatch(term[:_LONGEST_WORD])]


def follows_up(text: str) -> bool:
    """Whether a line makes sense only after the turns before it, as "and what did she say?" does."""
    about = len(topics(text))
    return bool(_POINTS_BACK.search(text)) and about <= _FOLLOW_UP_TERMS and (about > 0 or is_question(text))


def is_small_talk(text: str, names: Iterable[str]) -> bool:
    return not (topics(text, names) or follows_up(text) or asks_to_remember(text))
