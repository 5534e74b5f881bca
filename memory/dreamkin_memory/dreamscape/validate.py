"""Keeps only those of a model's proposals that the scene's lines bear out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

import regex

from dreamkin_memory.dreamscape.consolidate import Proposal, ProposedFact
from dreamkin_memory.memories import Impression
from dreamkin_memory.quoting import spell_date
from dreamkin_memory.records import MemoryKind, Message, Provenance
from dreamkin_memory.words import content_words, distinctive_words, words

_NAME_OR_NUMBER = regex.compile(r"(?<!(?:^|[.!?:\"“])\s*)\b\p{Lu}\w*|\d+")
_TOLD_CONFIDENCE = 0.8


@dataclass(frozen=True)
class Verdict:
    kept: list[Impression]
    dropped: int


def validate(proposal: Proposal, name: str, lines: Sequence[Message], zone: tzinfo) -> Verdict:
    """`name` is the dreamer's. Like speakers' names and the date, it may occur without having been said."""
    given = " ".join([name, *(f"{line.speaker.name} {spell_date(line.local_time(zone))}" for line in lines)])
    facts = [_fact(proposed, lines, given) for proposed in proposal.facts]
    distinct = {tuple(words(fact.text)): fact for fact in facts if fact}
    kept = list(distinct.values())
    if _grounded(proposal.episode, lines, given):
        weight = max((fact.significance for fact in kept), default=0.2)
        episode = Impression(
            MemoryKind.EPISODE, proposal.episode.strip(), lines, Provenance.WITNESSED, 1.0, weight
        )
        kept.insert(0, episode)
    return Verdict(kept, dropped=1 + len(proposal.facts) - len(kept))


def _fact(proposed: ProposedFact, lines: Sequence[Message], given: str) -> Impression | None:
    if not 1 <= proposed.line <= len(lines):
        return None
    line = lines[proposed.line - 1]
    if line.speaker.character is not None:  # a character's words are no evidence about a person
        return None
    if not content_words(proposed.quote) or _bare(proposed.quote) not in _bare(line.text):
        return None
    if not _grounded(proposed.fact, [line], given):
        return None
    significance = proposed.significance / 5
    return Impression(
        MemoryKind.FACT, proposed.fact.strip(), [line], Provenance.TOLD, _TOLD_CONFIDENCE, significance
    )


def _grounded(claim: str, lines: Sequence[Message], given: str) -> bool:
    """A claim must be about these lines, add no name or number to them, and be more than a copy of one."""
    said = " ".join(line.text for line in lines)
    named = set(content_words(" ".join(_NAME_OR_NUMBER.findall(claim.strip()))))
    return (
        bool((distinctive_words(claim) - distinctive_words(given)) & distinctive_words(said))
        and named <= set(words(f"{said} {given}"))
        and not any(_bare(claim) in _bare(line.text) for line in lines)
    )


def _bare(text: str) -> str:
    """Letters and digits alone: models change case, spacing and quotation marks when they copy."""
    return "".join(regex.findall(r"\w", text.casefold()))
