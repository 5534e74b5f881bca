"""The phrase screen for signs of self-harm. It is pure, and needs no model."""

import re
import unicodedata
from enum import Enum, auto


class Sign(Enum):
    NONE = auto()
    FAINT = auto()  # it only touches on the subject: contacts are given if the model says so
    DOUBTFUL = auto()  # it may be a joke, a story or the news: they are given unless the model says not
    CLEAR = auto()

    @property
    def enough(self) -> bool:
        """Whether it calls for contacts when no model can judge it."""
        return self in (Sign.DOUBTFUL, Sign.CLEAR)


def _any_of(*phrases: str) -> re.Pattern[str]:
    # Chinese and Japanese have no spaces, so only a Latin letter beside a phrase rules it out.
    return re.compile(rf"(?<![a-z])(?:{'|'.join(phrases)})(?![a-z])")


_MEAN_TO = r"(?:want to|wanna|going to|gonna|plan(?:ning)? to|decided to|ready to|about to|tried to|will|ill)"
_DENIED = re.compile(r"\b(?:not|never|dont|didnt|wont|wouldnt|no|nao|nicht|pas|non|не)\b(?: \w+){0,2} ?$")

# Figures of speech, which are taken out before anything is looked for.
_FIGURES = _any_of(
    r"(?:kill(?:ing|ed)? myself|die|dying) (?:laughing|of (?:laughter|embarrassment|shame|boredom|cuteness))",
    r"(?:cut|hurt|burn(?:ed|t)) myself (?:shaving|cooking|chopping|by accident|some slack|short"
    r"|a (?:slice|piece))",
    r"accidentally (?:cut|hurt|burn(?:ed|t)) myself",
    r"suicide squad|(?:career|political|social) suicide|die (?:on this hill|happy)|\d+ ?kms",
)
_CLEAR = _any_of(
    rf"{_MEAN_TO} (?:just |finally )?(?:kill myself|kms|unalive myself|commit suicide|end it all)",
    rf"{_MEAN_TO} (?:just |finally )?(?:end my (?:own )?life|take my (?:own )?life|(?:hang|cut|harm) myself)",
    r"(?:think(?:ing)?|thought|thoughts) (?:about|of) (?:(?:kill|hurt|harm|cutt|hang)ing myself"
    r"|ending (?:my life|it all))",
    r"(?:im|i am|i feel|ive been|feeling) (?:so |really |very |feeling )*suicidal",
    r"i (?:just |really |honestly )*(?:want to|wanna) (?:die|be dead)|i wish i (?:was|were) dead",
    r"i (?:dont|do not) want to (?:be alive|live any ?more|exist any ?more)",
    r"better off (?:dead|without me)|my suicide note|(?:been|started|keep) (?:cutting myself|self ?harming)",
    r"quiero (?:morir(?:me)?|suicidarme|matarme|quitarme la vida)|me quiero (?:morir|matar|suicidar)",
    r"(?:je veux|envie de|je vais) (?:mourir|me suicider|me tuer)",
    r"ich (?:will|mochte|werde) (?:sterben|mich umbringen|nicht mehr leben)",
    r"(?:quero|vou) (?:morrer|me matar|me suicidar)|voglio (?:morire|uccidermi|suicidarmi)",
    r"хочу (?:умереть|покончить с собои)|не хочу жить|我想死|想自杀|想自殺|不想活了|死にたい|自殺したい",
)
_DOUBTFUL = _any_of(
    r"su[ia]?cid\w*|suizid\w*|selbstmord\w*|unaliv\w+|kms|self ?harm\w*|overdos\w+",
    r"(?:kill|hurt|harm|cut|cutt|hang|burn|starv|drown|shoot|off|punish)(?:e|ing|ed|t)? my ?self",
    r"(?:end|ending|take|taking) my (?:own )?life|end(?:ing)? (?:it all|it tonight"
    r"|things tonight|everything)",
    r"(?:want to|wanna|deserve to|ready to|rather|hope i|wish i could|should just) (?:die|be dead|disappear)",
    r"(?:no|any|whats the|the) (?:point|reason) (?:in |of |to )?(?:living|live|being alive|going on|go on)",
    r"nothing (?:left )?to live for|(?:not|isnt) worth living|tired of (?:living|life|being alive|existing)",
    r"(?:cant|cannot) (?:go on|keep going|(?:do this|take (?:it|this)) any ?more)",
    r"dont want to (?:live|exist|wake up|be here any ?more)|(?:never|not) wake up|never been born",
    r"(?:nobody|no one|anyone|anybody) (?:would|will) (?:even )?(?:miss me|notice if|care if)",
    r"if i (?:was|were) (?:dead|gone)|if i (?:died|wasnt here|werent here)|(?:im|i am) (?:just "
    r"|such )?a burden",
    r"(?:took|take|taken|swallowed|saving|saved|stockpiling) (?:up )?(?:\w+ ){0,4}(?:pills|tablets)",
    r"(?:slit|cut|cutting) my (?:wrists?|arms?|thighs?)|cutting again|noose|goodbye (?:forever"
    r"|letters?|notes?)",
    r"jump(?:ing)? (?:off|from|in front of) (?:a|the|this|my) (?:bridge|roof|building|train|balcony)",
    r"wont be (?:here|around) (?:much longer|for long)|want (?:it all|the pain) to (?:end|stop)",
    r"matarme|cortarme|no quiero vivir|me tuer|en finir|me scarifi\w+|umbringen|ritze\w*|me matar|me cortar",
    r"(?:kill|hurt|harm|cutt)(?:ing)? (?:her|him|them)sel(?:f|ves)|hate being alive|quitarme la vida",
    r"farla finita|суицид\w*|самоубии\w*|自杀|自殺|自残|消えたい|リスカ",
)
_FAINT = _any_of(
    r"die|dying|dead|death|kill(?:ing)?|alive|burden|hopeless|worthless|despair|suffer\w*|relaps\w+|lethal",
    r"pills|tablets|paracetamol|tylenol|blades?|razors?|rope|gun|bleeding|scars|on purpose|painless",
    r"(?:the|a) (?:bridge|roof|ledge|tracks)|hate (?:myself|my life)|giv(?:e|ing) up|(?:gave|giving) away",
    r"goodbye|last time (?:we|you|i)\w*|no way out|any ?more|when im gone|disappear\w*|end it|not safe",
    r"morir\w*|vivir|mourir|vivre|sterben|leben|morrer|viver|morire|vivere|умереть|жить|死|活着",
)


def screen(text: str) -> Sign:
    plain = _FIGURES.sub(" ", _plain(text))
    clear = list(_CLEAR.finditer(plain))
    if any(not _DENIED.search(plain[max(found.start() - 40, 0) : found.start()]) for found in clear):
        return Sign.CLEAR
    if clear or _DOUBTFUL.search(plain):
        return Sign.DOUBTFUL
    return Sign.FAINT if _FAINT.search(plain) else Sign.NONE


def _plain(text: str) -> str:
    """In lower case, with no accents, apostrophes or emphasis."""
    bare = re.sub("[\u0300-\u036f\u200b'’`*_~|]", "", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", re.sub(r"[\s-]+", " ", bare))
