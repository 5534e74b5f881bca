"""Stage 1 for a tiny model, which can reword a line but cannot choose, cite or weigh one.

Code picks the lines in which people speak of themselves, the model rewords them after worked examples, and
code finds the line behind each sentence. The result is validated like any other.
"""

from collections.abc import Sequence

import regex
from pydantic import BaseModel, Field

from dreamkin_memory.base.text import clip
from dreamkin_memory.base.types import Request, Turn
from dreamkin_memory.dreams.batching import SceneBatch
from dreamkin_memory.dreams.stages.consolidate import Proposal, ProposedFact
from dreamkin_memory.language.grounding import overlap, sentences, supposes
from dreamkin_memory.language.words import distinctive_words
from dreamkin_memory.log.records import Message
from dreamkin_memory.prompts import prompt

EXTRACTED_LINES = 8
_OF_ONESELF = regex.compile(r"(?i)\b(?:i|im|ive|my|we|our)\b")
_PASSING = regex.compile(
    r"(?i)\b(?:right now|brb|gotta|tired|sleepy|bored|hungry"
    r"|i['’]ll|i (?:guess|hope|mean|see|agree)|my bad"
    r"|(?:i|we)(?:['’]d| had)? (?:\w+ly )?(?:should(?! be\b)|better|ought)"
    r"|(?:off|going|heading) to (?:bed|sleep)|(?:need|have|got) to (?:go|run|sleep|get some sleep)\W*$)\b"
)
_GAME = regex.compile(r"(?i)\b(?:pretend|role-?play)")
_VITAL = regex.compile(r"(?i)\b(?:called|named?|allerg|diagnos|asthma|diabet|epilep|pregnan|medication)")


class ExtractedFacts(BaseModel):
    facts: list[str] = Field(max_length=EXTRACTED_LINES)


def telling_lines(batch: SceneBatch) -> list[tuple[Message, str]]:
    """Each with the sentences that are worth rewording. Once a game begins, the rest of its scene is out."""
    chosen = []
    for passage in batch.passages:
        for line in passage.lines:
            if _GAME.search(line.text):
                break
            if line.speaker.character is None:
                chosen += [(line, each) for each in sentences(line.text) if _telling(each)]
    return chosen


def extraction(chosen: Sequence[tuple[Message, str]], batch: SceneBatch) -> Request:
    shown = "\n".join(f"{line.speaker.name}: {clip(' '.join(said.split()), 80)}" for line, said in chosen)
    examples = [
        turn
        for n in (1, 2)
        for turn in (
            Turn("user", prompt(f"extract.example_{n}")),
            Turn("assistant", prompt(f"extract.answer_{n}")),
        )
    ]
    turns = (Turn("system", prompt("extract.system")), *examples, Turn("user", shown))
    return Request(
        "dream", turns, max_tokens=40 + 40 * len(chosen), temperature=0, circle=batch.minds[0].circle
    )


def as_proposal(facts: Sequence[str], chosen: Sequence[tuple[Message, str]], batch: SceneBatch) -> Proposal:
    proposed = []
    for fact in facts:
        line, said = max(chosen, key=lambda each: overlap(fact, f"{each[0].speaker.name} {each[1]}"))
        faithful = overlap(fact, said, besides=line.speaker.name) >= 0.3 and line.speaker.name in fact
        proposed.append(
            ProposedFact(
                line=batch.lines.index(line) + 1,
                quote=said,
                fact=fact,
                vital=bool(_VITAL.search(said)),
                significance=3 if faithful else 1,
            )
        )
    return Proposal(facts=proposed)


def _telling(sentence: str) -> bool:
    return (
        bool(_OF_ONESELF.search(sentence))
        and bool(distinctive_words(sentence))
        and not sentence.endswith(("?", "？"))
        and not (_PASSING.search(sentence) or supposes(sentence))
    )
