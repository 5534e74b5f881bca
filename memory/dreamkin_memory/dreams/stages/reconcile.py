"""Stage 3. Decides how each new claim stands to what a mind already believes. The model only advises."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import regex
from pydantic import BaseModel

from dreamkin_memory.base.types import Request, Turn
from dreamkin_memory.language.grounding import agree, inventions, overlap
from dreamkin_memory.language.words import content_words
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import name_key
from dreamkin_memory.log.records import Memory, MemoryKind, Message, Outcome, Speaker
from dreamkin_memory.memories.storing import NewMemory
from dreamkin_memory.prompts import prompt


class Move(StrEnum):
    REPEATS = "repeats"
    REPLACES = "replaces"
    CONFLICTS = "conflicts"


class Link(BaseModel):
    new: int
    move: Move
    old: int


class Reconciliation(BaseModel):
    links: list[Link]


Belief = Memory | NewMemory

# With a tiny model there is no advice, and these are the only changes that are noticed.
_ONE_AT_A_TIME = ("lives in|living in|moved to", "work(?:s|ing) (?:at|as|for)", r"years old|turned \d+")


@dataclass(frozen=True)
class RelatedBelief:
    """An earlier belief that a claim may bear on: one that is held, or a claim made just before it."""

    belief: Belief
    cosine: float
    lines: Sequence[Message]


@dataclass(frozen=True)
class Case:
    claim: NewMemory
    line: Message
    kin: Sequence[RelatedBelief] = ()


@dataclass(frozen=True)
class Decision:
    case: Case
    moves: Sequence[tuple[Move, Belief]] = ()  # none if it is simply new


def evident_repeat(case: Case) -> Belief | None:
    """The same words again, or the same line dreamt again. Neither needs advice."""
    for kin in case.kin:
        alike = overlap(case.claim.text, kin.belief.text, besides=case.claim.about or "")
        redreamt = isinstance(kin.belief, Memory) and case.line.id in [line.id for line in kin.lines]
        same_words = (
            alike == 1 and _same_matter(case.claim, kin.belief) and _same_tense(case.claim, kin.belief)
        )
        if same_words or (redreamt and (alike >= 0.4 or kin.cosine >= 0.85)):
            return kin.belief
    return None


def notes_for(cases: Sequence[Case]) -> list[Belief]:
    """What to ask about, in the order in which it is numbered. Empty if nothing needs advice."""
    unsettled = [case for case in cases if case.kin and evident_repeat(case) is None]
    wanted = [belief for case in unsettled for belief in (case.claim, *(kin.belief for kin in case.kin))]
    held = {belief.id: belief for belief in wanted if isinstance(belief, Memory)}
    return [*(held[each] for each in sorted(held)), *(case.claim for case in cases if case.claim in wanted)]


def reconciliation(mind: Mind, notes: Sequence[Belief]) -> Request:
    shown = [f"{number}. {_show(note)}" for number, note in enumerate(notes, start=1)]
    turns = (Turn("system", prompt("reconcile.system")), Turn("user", "\n".join(shown)))
    return Request("dream", turns, max_tokens=200 + 15 * len(notes), temperature=0, circle=mind.circle)


def decide(cases: Sequence[Case], notes: Sequence[Belief], advice: Reconciliation | None) -> list[Decision]:
    numbered: Mapping[int, Belief] = dict(enumerate(notes, start=1))
    everyone = [kin for case in cases for kin in case.kin] + [
        RelatedBelief(c.claim, 0, [c.line]) for c in cases
    ]
    decisions = []
    for case in cases:
        if known := evident_repeat(case):
            decisions.append(Decision(case, [(Move.REPEATS, known)]))
            continue
        suggested = (
            _by_rule(case)
            if advice is None
            else [
                (link.move, next(kin for kin in everyone if kin.belief == numbered[link.old]))
                for link in advice.links
                if numbered.get(link.new) is case.claim and 0 < link.old < link.new
            ]
        )
        moves = [(allowed, kin.belief) for move, kin in suggested if (allowed := _allow(move, case, kin))]
        decisions.append(Decision(case, moves))
    return decisions


def _show(note: Belief) -> str:
    kind = " ".join(filter(None, [note.outcome, note.kind]))
    due = note.when if note.outcome is Outcome.OPEN else None
    return prompt(
        "reconcile.note",
        held=isinstance(note, Memory),
        kind=kind,
        day=note.said_at,
        teller=note.told_by,
        due=due,
        text=note.text,
    )


def _by_rule(case: Case) -> list[tuple[Move, RelatedBelief]]:
    """Relate a claim to held beliefs without a model.

    A doubled fact does less harm than a lost one, so a repeat must bring no word of its own.
    """
    text, speaker = case.claim.text, regex.escape(case.line.speaker.name)
    for kin in case.kin:
        adds = set(content_words(text)) - set(content_words(f"{kin.belief.text} called named loves enjoys"))
        if not adds and kin.cosine >= 0.7 and _allow(Move.REPEATS, case, kin):
            return [(Move.REPEATS, kin)]
    slots = [regex.compile(rf"{speaker} [^'’]*?\b(?:{slot})\b") for slot in _ONE_AT_A_TIME]
    return [
        (Move.REPLACES, kin)
        for kin in case.kin
        if any(slot.match(text) and slot.match(kin.belief.text) for slot in slots)
    ]


def _allow(move: Move, case: Case, kin: RelatedBelief) -> Move | None:
    """Check a move that the model advised.

    A repeat adds nothing. Only whoever said a thing, or the person it is about, can change it.
    """
    claim, old = case.claim, kin.belief
    if move is Move.REPEATS:
        dated = claim.when is not None and claim.when == old.when
        adds = inventions(claim.text, f"{old.text} {claim.about}") and not dated
        return move if _same_matter(claim, old) and agree(claim.text, old.text) and not adds else None
    if claim.kind is old.kind is MemoryKind.FACT and not _same_subject(claim, old):
        return None
    if move is Move.REPLACES:
        same_teller = _who(case.line.speaker) in [_who(line.speaker) for line in kin.lines]
        ends_goal = old.kind is MemoryKind.GOAL and case.line.speaker.character is None
        if not (same_teller or ends_goal or (_firsthand(claim) and not _firsthand(old))):
            return Move.CONFLICTS
    return move


def _same_matter(claim: NewMemory, old: Belief) -> bool:
    return claim.kind is old.kind and claim.outcome == old.outcome and _same_subject(claim, old)


def _same_tense(claim: NewMemory, old: Belief) -> bool:
    """Word counts take "lived in Oslo" and "lives in Oslo" for the same."""
    past = regex.compile(r"\b(?:was|were|had|did|used to|\p{Ll}+ed(?! \p{Lu}))\b")
    return claim.outcome is Outcome.OPEN or bool(past.search(claim.text)) == bool(past.search(old.text))


def _same_subject(claim: NewMemory, old: Belief) -> bool:
    return not (claim.about and old.about) or name_key(claim.about) == name_key(old.about)


def _firsthand(belief: Belief) -> bool:
    return belief.about is not None and belief.told_by in (belief.about, None)


def _who(speaker: Speaker) -> Speaker:
    """Reduce a speaker to what identifies them.

    By id where there is one, since names change and can be imitated.
    """
    return Speaker("", speaker.person, speaker.character) if speaker.person or speaker.character else speaker
