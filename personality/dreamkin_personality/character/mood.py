"""The moment: how a character feels now, worked out from the lines before it with no model asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from dreamkin_memory import Message
from dreamkin_personality.character.definition import Emotion
from dreamkin_personality.character.dials import Dials

_HALF_LIFE = timedelta(minutes=20)
_EASING = 0.8  # with each line that stirs nothing
_FAINT = 0.2

# What a line stirs in whoever hears it, and how strongly. The first that matches counts.
_CUES: tuple[tuple[Emotion, float, str], ...] = (
    ("sad", 0.9, r"died|passed away|funeral|grieving|miscarriage|heartbroken|put (?:him|her) down|💔"),
    (
        "hurt",
        0.6,
        r"(?:you(?:'re| are)|ur) (?:so |such an? |an? )?(?:useless|stupid|pathetic|idiot|boring)"
        r"|hate you|shut up",
    ),
    (
        "concerned",
        0.6,
        r"scared|terrified|anxious|worried|panick\w+|(?:in|to) (?:the )?hospital|lonely|depressed|crying"
        r"|(?:awful|terrible|horrible|rubbish|rough|bad) (?:day|evening|night|week)"
        r"|(?:got|been) (?:fired|dumped)|broke up|😢|😟|😔|😰",
    ),
    (
        "touched",
        0.6,
        r"love you|missed you|means? (?:a lot|so much)|thank you so much|(?:never|not) told anyone|❤|🥰",
    ),
    (
        "cheerful",
        0.6,
        r"got the job|i passed|engaged|promoted|(?:good|great) news|so (?:happy|excited)|best day|🎉|🥳",
    ),
    ("wary", 0.4, r"you lied|liar|don't believe you|you made that up"),
    ("amused", 0.4, r"(?:ha){2,}h?|lol|lmao|hilarious|😂|🤣|😆"),
    ("curious", 0.4, r"guess what|you won't believe|(?:strangest|weirdest|oddest) thing|long story"),
)
_AFFIRMED = r"(?<![a-z])(?<!not )(?<!n't )(?<!never )(?:{})(?![a-z])"
_PATTERNS = [(emotion, force, re.compile(_AFFIRMED.format(cue))) for emotion, force, cue in _CUES]
_ANY_CUE = re.compile(_AFFIRMED.format("|".join(cue for _, _, cue in _CUES)))  # most lines need only this
_LIVELINESS: dict[Emotion, int] = {
    "amused": 1,
    "cheerful": 1,
    "sad": -1,
    "hurt": -1,
    "concerned": -1,
    "wary": -1,
}


@dataclass(frozen=True)
class Feeling:
    emotion: Emotion
    intensity: float = 0.0  # up to 1; at 0 it is the character's usual mood

    def __str__(self) -> str:
        degree = "very " if self.intensity > 0.75 else "a little " if 0 < self.intensity < 0.45 else ""
        return degree + self.emotion


def stirred_by(text: str) -> Feeling | None:
    plain = text.casefold().replace("’", "'")
    if not _ANY_CUE.search(plain):
        return None
    return next(Feeling(emotion, force) for emotion, force, cue in _PATTERNS if cue.search(plain))


def feel(baseline: Emotion, lines: Sequence[Message], now: datetime) -> Feeling:
    """Work out how a character feels after some lines.

    A feeling builds when it is stirred again, and gives way only to a stronger one.
    """
    heard = [line for line in lines if line.speaker.person]
    emotion, intensity = baseline, 0.0
    for line, until in zip(heard, [*(line.said_at for line in heard[1:]), now], strict=False):
        stirred = stirred_by(line.text)
        if stirred and stirred.emotion == emotion:
            intensity += (1 - intensity) * stirred.intensity
        elif stirred and stirred.intensity > intensity:
            emotion, intensity = stirred.emotion, stirred.intensity
        else:
            intensity *= _EASING
        intensity *= 0.5 ** max((until - line.said_at) / _HALF_LIFE, 0)
    return Feeling(emotion, intensity) if intensity >= _FAINT else Feeling(baseline)


def temperature_factor(dials: Dials, feeling: Feeling) -> float:
    return 1 + (dials.playfulness - dials.formality) / 500 + 0.15 * _lift(feeling)


def length_factor(dials: Dials, feeling: Feeling) -> float:
    return (0.5 + dials.talkativeness / 100) * (1 + 0.2 * _lift(feeling))


def _lift(feeling: Feeling) -> float:
    return _LIVELINESS.get(feeling.emotion, 0) * feeling.intensity
