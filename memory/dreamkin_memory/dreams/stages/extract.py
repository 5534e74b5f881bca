"""Stage 1 for a tiny model, which can reword a line but cannot choose, cite or weigh one.

Code picks the lines in which people speak of themselves, the model rewords them after worked examples, and
code finds the line behind each sentence. The result is validated like any other.

It reads only English, and makes only facts. There is no second look, and code reconciles them, noticing a
change only of home, work or age.
"""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from dreamkin_memory.base.text import clip
from dreamkin_memory.base.types import Request, Turn
from dreamkin_memory.dreams.batching import SceneBatch
from dreamkin_memory.dreams.stages.consolidate import Proposal, ProposedFact
from dreamkin_memory.language.grounding import overlap, sentences
from dreamkin_memory.language.rules import has_phrase
from dreamkin_memory.language.words import distinctive_words, listed_words, words
from dreamkin_memory.log.records import Message
from dreamkin_memory.prompts import prompt

EXTRACTED_LINES = 8


class ExtractedFacts(BaseModel):
    facts: list[str] = Field(max_length=EXTRACTED_LINES)


def telling_lines(batch: SceneBatch) -> list[tuple[Message, str]]:
    """List the sentences that are worth rewording, each with its line.

    Once a game begins, the rest of its scene is left out.
    """
    chosen = []
    for passage in batch.passages:
        for line in passage.lines:
            if has_phrase(line.text, "game"):
                break
            if line.speaker.character is None:
                said = line.text.replace("*", "") if line.story else line.text  # there, an *action* is done
                chosen += [(line, each) for each in sentences(said) if _telling(each)]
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
        if faithful:
            number, vital = batch.lines.index(line) + 1, has_phrase(said, "vital")
            proposed.append(ProposedFact(line=number, quote=said, fact=fact, vital=vital))
    return Proposal(facts=proposed)


def _telling(sentence: str) -> bool:
    return (
        not listed_words("first_person").isdisjoint(words(sentence))
        and bool(distinctive_words(sentence))
        and not sentence.endswith(("?", "？"))
        and not (has_phrase(sentence, "passing") or has_phrase(sentence, "supposing"))
    )
