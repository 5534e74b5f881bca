"""Stage 2. Keeps only those of a model's proposals that the lines bear out, as one witness may take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import regex

from dreamkin_memory.base.text import tokens
from dreamkin_memory.dreams.batching import SceneBatch, Zones
from dreamkin_memory.dreams.stages.consolidate import Proposal, ProposedEpisode, ProposedFact, ProposedGoal
from dreamkin_memory.language.date_rewriting import pin_all_down, pin_down, without_dates
from dreamkin_memory.language.dates import When, relative_phrase, resolve
from dreamkin_memory.language.grounding import bare, calls, draws_on, inventions, lenders, sentences, supposes
from dreamkin_memory.language.words import content_words
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import name_key
from dreamkin_memory.log.records import MemoryKind, Message, Outcome, Provenance
from dreamkin_memory.memories.entities import Relation, Thing, ThingKind
from dreamkin_memory.memories.storing import NewMemory

LONGEST = 150  # tokens in one memory
_UNNAMED = regex.compile(r"^(?:I|He|She|They|We|You|My|Your)\b|\b(?:I['’]m|I am|I have|my)\b")
_TO_COME = regex.compile(r"(?i)\b(?:will|going to|is \w+ing|starts|has an?)\b")


@dataclass(frozen=True)
class Verdict:
    kept: list[NewMemory]
    dropped: list[Message]  # for each proposal that was dropped, a line of the scene that it was about


@dataclass(frozen=True)
class _Reading:
    """One witness's view of a proposal."""

    mind: Mind
    batch: SceneBatch
    proposal: Proposal
    zones: Zones

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys([self.mind.name, *(line.speaker.name for line in self.batch.lines)]))

    @property
    def listed(self) -> list[str]:
        return [name for thing in self.proposal.things for name in (thing.name, *thing.aliases)]

    def own(self, line: Message) -> bool:
        return line.speaker.character == self.mind.character


def validate(proposal: Proposal, mind: Mind, batch: SceneBatch, zones: Zones) -> Verdict:
    reading, lines = _Reading(mind, batch, proposal, zones), batch.lines
    claims: list[NewMemory] = []
    dropped: list[Message] = []
    proposed: list[ProposedFact | ProposedGoal] = [*proposal.facts, *proposal.goals]
    for claim in proposed:
        line = lines[claim.line - 1] if 1 <= claim.line <= len(lines) else None
        if line and (kept := _claim(claim, line, reading)):
            claims.append(kept)
        else:
            dropped.append(line or lines[0])
    episodes: dict[int, NewMemory] = {}
    for each in proposal.episodes:
        if len(batch.minds) == 1 or name_key(each.witness) == name_key(mind.name):
            scene = batch.passages[each.scene - 1].lines if 0 < each.scene <= len(batch.passages) else ()
            if each.scene not in episodes and (episode := _episode(each, scene, claims, reading)):
                episodes[each.scene] = episode
            else:
                dropped.append((scene or lines)[0])
    claims.sort(key=lambda claim: (claim.said_at, claim.sources[0].id))
    return Verdict([*episodes.values(), *claims], dropped)


def _claim(claim: ProposedFact | ProposedGoal, line: Message, reading: _Reading) -> NewMemory | None:
    text = " ".join((claim.fact if isinstance(claim, ProposedFact) else claim.goal).split())
    speaker, today = line.speaker.name, reading.zones.time_of(line).date()
    about = next((name for name in (claim.about.strip(), speaker) if name and calls(text, name)), None)
    firsthand = about is not None and calls(about, speaker)
    phrase, when = _when(claim, text, line, today)
    given = " ".join(reading.speakers)
    sound = (
        claim.significance > 1
        and tokens(text) <= LONGEST
        and bool(content_words(claim.quote))
        and bare(claim.quote) in bare(line.text)
        and draws_on(text, line.text, besides=given)
        and not inventions(
            without_dates(text, [today, when.day if when else today]), f"{line.text} {given}", reading.listed
        )
        and not _UNNAMED.search(text)
        and not _copied(text, line, of_another=about is not None and not firsthand)
    )
    if not sound or (reading.own(line) and not (firsthand and _of_itself(claim, text, reading))):
        return None
    new_memory = NewMemory(
        MemoryKind.FACT,
        pin_down(text, phrase, when) if when else text,
        [line],
        Provenance.WITNESSED if reading.own(line) else Provenance.TOLD,
        confidence=0.8 if firsthand else 0.6 if line.speaker.character is None else 0.5,
        significance=claim.significance / 5,
        context=lenders(text, f"{line.text} {given}", reading.batch.lines),
        about=speaker if firsthand else about,
        told_by=None if reading.own(line) else speaker,
        when=when,
        things=_things(text, text, reading),
    )
    if isinstance(claim, ProposedGoal):
        exact = claim.promise and claim.outcome is Outcome.OPEN
        return replace(new_memory, kind=MemoryKind.GOAL, outcome=claim.outcome, exact=exact)
    return _fact(claim, line, new_memory)


def _fact(fact: ProposedFact, line: Message, new_memory: NewMemory) -> NewMemory | None:
    quoted = [each for each in sentences(line.text) if bare(fact.quote) in bare(each)] or [fact.quote]
    if fact.stance == "pretend" or all(map(supposes, quoted)):
        return None
    text = new_memory.text
    ties = [
        Relation(tie.subject, tie.relation, tie.object)
        for tie in fact.ties
        if all(bare(end) and bare(end) in bare(text) for end in (tie.subject, tie.object))
        and not lenders(tie.relation, text, [line])
    ]
    return replace(
        new_memory,
        provenance=Provenance.READ if fact.stance == "read" else new_memory.provenance,
        confidence=new_memory.confidence if fact.stance == "stated" else 0.45,
        exact=fact.vital,
        relations=ties,
    )


def _of_itself(claim: ProposedFact | ProposedGoal, text: str, reading: _Reading) -> bool:
    """Whether a character's claim is about itself alone.

    A character may promise someone something, but what it says of them is no fact.
    """
    others = [name for name in reading.speakers if name != reading.mind.name]
    return isinstance(claim, ProposedGoal) or not any(calls(text, name) for name in others)


def _episode(
    episode: ProposedEpisode, scene: Sequence[Message], claims: Sequence[NewMemory], reading: _Reading
) -> NewMemory | None:
    """The witness's own lines count only for what it said of itself or promised."""
    text, gist = " ".join(episode.episode.split()), " ".join(episode.gist.split())
    given = " ".join(reading.speakers)
    said = " ".join(
        [line.text for line in scene if not reading.own(line)]
        + [claim.text for claim in claims if claim.sources[0] in scene]
    )
    days = [reading.zones.time_of(line).date() for line in scene]
    if not (
        episode.significance > 1
        and tokens(text) <= LONGEST
        and draws_on(text, said, besides=given)
        and not inventions(without_dates(text, days), f"{said} {given}", reading.listed)
        and not any(_copied(text, line, of_another=False) for line in scene)
    ):
        return None
    faint = gist if gist and len(gist) < len(text) and not inventions(gist, f"{said} {given}") else None
    whole = " ".join(line.text for line in scene)
    return NewMemory(
        MemoryKind.EPISODE,
        pin_all_down(text, days[0]),
        scene,
        Provenance.WITNESSED,
        confidence=1.0,
        significance=episode.significance / 5,
        context=lenders(f"{text} {gist}", f"{whole} {given}", reading.batch.lines),
        gist=faint,
        when=When(days[0]),
        things=_things(text, said, reading),
    )


def _when(
    claim: ProposedFact | ProposedGoal, text: str, line: Message, today: date
) -> tuple[str, When | None]:
    if claim.when and bare(claim.when.said) and bare(claim.when.said) in bare(line.text):
        phrase, english = claim.when.said.strip(), claim.when.english
        phrase = relative_phrase(phrase) or phrase
    else:
        found = (
            relative_phrase(text),
            relative_phrase(claim.quote) if isinstance(claim, ProposedGoal) else None,
        )
        phrase = english = next((each for each in found if each and bare(each) in bare(line.text)), "")
    ahead = claim.outcome is Outcome.OPEN if isinstance(claim, ProposedGoal) else bool(_TO_COME.search(text))
    return phrase, resolve(english, today, ahead=ahead)


def _copied(text: str, line: Message, *, of_another: bool) -> bool:
    """What a line says of someone else, by name, may already be a sentence that stands alone."""
    labelled = regex.match(rf"{regex.escape(line.speaker.name)}(?: sa(?:id|ys))?[:,] ", text)
    return bool(labelled) or (bare(text) in bare(line.text) and not of_another)


def _things(text: str, said: str, reading: _Reading) -> list[Thing]:
    """Find the entities in a memory.

    Those that a memory names, with such of their other names as were `said`.
    """
    things = []
    for thing in reading.proposal.things:
        names = [name for name in (thing.name, *thing.aliases) if bare(name)]
        if used := [name for name in names if bare(name) in bare(text) and calls(text, name)]:
            others = [name for name in names if name != used[0] and bare(name) in bare(said)]
            things.append(Thing(used[0], thing.kind, tuple(others)))
    return [*things, *(Thing(name, ThingKind.PERSON) for name in reading.speakers if calls(text, name))]
