"""Stage 3. Decides how each new claim stands to what a mind already believes. The model only advises."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from enum import StrEnum

from dreamkin_memory.base.types import Request, StoryId, Turn
from dreamkin_memory.language.grounding import agree, bare, inventions, overlap
from dreamkin_memory.language.rules import has_phrase, phrases, plain
from dreamkin_memory.language.structured_output import Lenient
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


class Link(Lenient):
    new: int
    move: Move
    old: int


class Reconciliation(Lenient):
    links: list[Link]


Belief = Memory | NewMemory

# With a tiny model there is no advice, and these are the only changes that are noticed.
_ONE_AT_A_TIME = ("home", "job", "age")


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
    related: Sequence[RelatedBelief] = ()


@dataclass(frozen=True)
class Decision:
    case: Case
    moves: Sequence[tuple[Move, Belief]] = ()  # none if it is simply new


def evident_repeat(case: Case) -> Belief | None:
    """Find a belief in just the claim's words, which needs no advice."""
    same = (each.belief for each in case.related if bare(each.belief.text) == bare(case.claim.text))
    return next((belief for belief in same if _same_matter(case.claim, belief)), None)


def notes_for(cases: Sequence[Case]) -> list[Belief]:
    """What to ask about, in the order in which it is numbered. Empty if nothing needs advice."""
    unsettled = [case for case in cases if evident_repeat(case) is None]
    related = [each.belief for case in unsettled for each in case.related]
    held = {belief.id: belief for belief in related if isinstance(belief, Memory)}
    return [*(held[each] for each in sorted(held)), *(case.claim for case in cases)] if related else []


def reconciliation(mind: Mind, notes: Sequence[Belief], zone: tzinfo) -> Request:
    shown = [f"{number}. {_show(note, mind.story, zone)}" for number, note in enumerate(notes, start=1)]
    turns = (Turn("system", prompt("reconcile.system")), Turn("user", "\n".join(shown)))
    return Request("dream", turns, max_tokens=300 + 40 * len(notes), temperature=0, circle=mind.circle)


def decide(cases: Sequence[Case], notes: Sequence[Belief], advice: Reconciliation | None) -> list[Decision]:
    numbered: Mapping[int, Belief] = dict(enumerate(notes, start=1))
    everyone = [other for case in cases for other in case.related] + [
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
                (link.move, next(other for other in everyone if other.belief == numbered[link.old]))
                for link in advice.links
                if numbered.get(link.new) is case.claim and 0 < link.old < link.new
            ]
        )
        moves = [
            (allowed, other.belief) for move, other in suggested if (allowed := _allow(move, case, other))
        ]
        decisions.append(Decision(case, moves))
    return decisions


def _show(note: Belief, story: StoryId, zone: tzinfo) -> str:
    kind = " ".join(filter(None, [note.outcome, note.kind]))
    due = note.when if note.outcome is Outcome.OPEN else None
    return prompt.within(story)(
        "reconcile.note",
        held=isinstance(note, Memory),
        kind=kind,
        day=note.said_at.astimezone(zone),
        teller=note.told_by,
        due=due,
        text=note.text,
    )


def _by_rule(case: Case) -> list[tuple[Move, RelatedBelief]]:
    """Relate a claim to held beliefs without a model.

    A doubled fact does less harm than a lost one, so a repeat must bring no word of its own.
    """
    claim, speaker = case.claim, plain(case.line.speaker.name)
    for other in case.related:
        old, alike = other.belief, overlap(claim.text, other.belief.text, besides=claim.about or "")
        redreamt = isinstance(old, Memory) and case.line.id in [line.id for line in other.lines]
        adds = set(content_words(claim.text)) - set(content_words(f"{old.text} called named loves enjoys"))
        same = not adds and (other.cosine >= 0.7 or alike == 1) and _same_tense(claim, old)
        if same or (redreamt and (alike >= 0.4 or other.cosine >= 0.85)):
            return [(Move.REPEATS, other)]

    def slots(text: str) -> set[str]:
        """Find what a sentence says of the speaker, and not of the speaker's someone."""
        theirs = plain(text).startswith(f"{speaker} ") and not {"'", "’"} & set(text)
        return {slot for slot in _ONE_AT_A_TIME if theirs and phrases(slot).search(plain(text))}

    return [(Move.REPLACES, other) for other in case.related if slots(claim.text) & slots(other.belief.text)]


def _allow(move: Move, case: Case, other: RelatedBelief) -> Move | None:
    """Check a move that the model advised.

    A repeat adds nothing. Only whoever said a thing, or the person it is about, can change it. In a story,
    anyone's narration can.
    """
    claim, old = case.claim, other.belief
    if move is Move.REPEATS:
        dated = claim.when is not None and claim.when == old.when
        redreamt = case.line.id in [line.id for line in other.lines]
        adds = inventions(claim.text, f"{old.text} {claim.about}") and not (dated or redreamt)
        return move if _same_matter(claim, old) and agree(claim.text, old.text) and not adds else None
    if case.line.story:
        return move
    same_teller = _who(case.line.speaker) in [_who(line.speaker) for line in other.lines]
    both_theirs = same_teller and not (_firsthand(claim) and _firsthand(old))  # as of an old boss and a new
    if claim.kind is old.kind is MemoryKind.FACT and not (_same_subject(claim, old) or both_theirs):
        return None
    if move is Move.REPLACES:
        ends_goal = old.kind is MemoryKind.GOAL and case.line.speaker.character is None
        if not (same_teller or ends_goal or (_firsthand(claim) and not _firsthand(old))):
            return Move.CONFLICTS
    return move


def _same_matter(claim: NewMemory, old: Belief) -> bool:
    return claim.kind is old.kind and claim.outcome == old.outcome and _same_subject(claim, old)


def _same_tense(claim: NewMemory, old: Belief) -> bool:
    """Whether two beliefs agree in tense. Word counts take "lived in Oslo" for "lives in Oslo"."""
    same = has_phrase(claim.text, "past_tense") == has_phrase(old.text, "past_tense")
    return same or claim.outcome is Outcome.OPEN


def _same_subject(claim: NewMemory, old: Belief) -> bool:
    return not (claim.about and old.about) or name_key(claim.about) == name_key(old.about)


def _firsthand(belief: Belief) -> bool:
    return belief.about is not None and belief.told_by in (belief.about, None)


def _who(speaker: Speaker) -> Speaker:
    """Identify a speaker: by id where there is one, since names change and can be imitated."""
    return Speaker("", speaker.person, speaker.character) if speaker.person or speaker.character else speaker
