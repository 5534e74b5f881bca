"""Stage 2. Checks a model's proposals against the lines, and sorts them into kept, doubted and dropped.

Code knows which lines exist, whose they are and what words they hold. What they mean is for the second look,
and where that gives no answer, a proposal is kept only if its names and numbers are all in what it cites.

Confidence follows how a thing was come by: 1 for an episode, 0.8 for what someone says of themself, 0.6 for a
person's word about another, 0.5 for a character's, and 0.45 for what is hedged or was read. A date phrase
that cannot be read gives no date.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from dreamkin_memory.base.text import clip, tokens
from dreamkin_memory.dreams.batching import SceneBatch, Zones
from dreamkin_memory.dreams.stages.consolidate import Proposal, ProposedEpisode, ProposedFact, ProposedGoal
from dreamkin_memory.dreams.stages.second_look import Finding, Statement
from dreamkin_memory.language.date_rewriting import as_written, pin_all_down, pin_down, without_dates
from dreamkin_memory.language.dates import When, day_of_holiday, in_english, relative_phrase, resolve
from dreamkin_memory.language.grounding import bare, calls, draws_on, inventions, lenders, sentences
from dreamkin_memory.language.rules import has_phrase
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import name_key
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Message, Outcome, Provenance
from dreamkin_memory.memories.doubts import DoubtReason, NewDoubt
from dreamkin_memory.memories.entities import Relation, Thing, ThingKind
from dreamkin_memory.memories.storing import NewMemory

LONGEST = 300  # tokens in one memory

Claim = ProposedFact | ProposedGoal
Sources = Sequence[Message | Memory]


@dataclass(frozen=True)
class Verdict:
    kept: list[NewMemory] = field(default_factory=list)
    doubted: list[NewDoubt] = field(default_factory=list)
    dropped: list[Message] = field(default_factory=list)  # for each proposal, a line of its scene


class Validator:
    """Sorts a proposal into kept, doubted and dropped, for one of the minds that witnessed its lines."""

    def __init__(self, proposal: Proposal, mind: Mind, batch: SceneBatch, zones: Zones) -> None:
        self._proposal, self._mind, self._batch, self._zones = proposal, mind, batch, zones
        self._lines = batch.lines
        self._speakers = list(dict.fromkeys([mind.name, *(line.speaker.name for line in self._lines)]))
        self._listed = [name for thing in proposal.things for name in (thing.name, *thing.aliases)]
        self._dropped: list[Message] = []
        self._claims = self._locate_claims()
        self._episodes = self._locate_episodes()

    def statements(self) -> list[Statement]:
        """List all that was witnessed, for the second look."""
        return [
            *(Statement(MemoryKind.FACT, _text(claim), sources) for claim, sources in self._claims),
            *(Statement(MemoryKind.EPISODE, each.episode, scene) for each, scene in self._episodes),
        ]

    def verdict(self, findings: Mapping[int, Finding]) -> Verdict:
        """Decide on each statement, given the second look's findings by position."""
        claims = []
        for at, (claim, cited) in enumerate(self._claims):
            finding = findings.get(at)
            sources = self._in_order(claim, [*cited, *(finding.sources if finding else ())])
            memory = self._memory(claim, sources)
            memory = self._without_chance_lenders(memory) if finding else memory
            doubt = finding.doubt if finding else self._unconfirmed(claim, memory)
            if isinstance(claim, ProposedFact) and claim.stance == "pretend" and not claim.shared:
                doubt = DoubtReason.JOKE
            claims.append((memory, doubt or self._only_guessed(memory)))
        claims.sort(key=lambda each: (each[0].said_at, each[0].sources[0].id))
        kept = [memory for memory, doubt in claims if doubt is None]
        episodes = []
        for at, (episode, scene) in enumerate(self._episodes, start=len(self._claims)):
            memory, doubt = self._episode(episode, scene, kept)
            episodes.append((memory, findings[at].doubt if at in findings else doubt))
        return Verdict(
            [*(memory for memory, doubt in episodes if doubt is None), *kept],
            [NewDoubt(memory, doubt) for memory, doubt in (*claims, *episodes) if doubt],
            self._dropped,
        )

    def _locate_claims(self) -> list[tuple[Claim, Sources]]:
        """Find what each claim cites. One that points at nothing that was shown goes."""
        located: list[tuple[Claim, Sources]] = []
        lines, known = dict(enumerate(self._lines, start=1)), dict(enumerate(self._batch.known, start=1))
        proposed: list[Claim] = [*self._proposal.facts, *self._proposal.goals]
        for claim in proposed:
            nearest = sorted(lines, key=lambda number: abs(number - claim.line))
            quoted = next((lines[at] for at in nearest if _quotes(claim, lines[at])), lines.get(claim.line))
            if quoted and bare(_text(claim)):
                cited = [quoted, *map(lines.get, claim.also), *map(known.get, claim.known)]
                located.append((claim, list(dict.fromkeys(filter(None, cited)))))
            else:
                self._dropped.append(quoted or self._lines[0])
        return located

    def _locate_episodes(self) -> list[tuple[ProposedEpisode, Sequence[Message]]]:
        scenes = dict(enumerate((passage.lines for passage in self._batch.passages), start=1))
        located: dict[int, tuple[ProposedEpisode, Sequence[Message]]] = {}
        for each in self._proposal.episodes:
            if len(self._batch.minds) == 1 or name_key(each.witness) == name_key(self._mind.name):
                if each.scene in scenes and each.scene not in located and bare(each.episode):
                    located[each.scene] = (each, scenes[each.scene])
                else:
                    self._dropped.append(scenes.get(each.scene, self._lines)[0])
        return list(located.values())

    def _in_order(self, claim: Claim, sources: Sources) -> Sources:
        """Put first the line that tells it: the quoted one, unless that only echoes another speaker."""
        others = [each for each in sources if isinstance(each, Message) and not self._own(each)]
        telling = [line for line in others if line in self._lines]
        if telling and sources[0] not in others and not calls(claim.about, self._mind.name):
            sources = [max(telling, key=lambda line: line.id), *sources]
        return list(dict.fromkeys(sources))

    def _memory(self, claim: Claim, sources: Sources) -> NewMemory:
        line, text = _first_line(sources), _text(claim)
        speaker, own = line.speaker.name, self._own(line)
        about = next((name for name in (claim.about.strip(), speaker) if name and calls(text, name)), None)
        firsthand = about is not None and calls(about, speaker)
        dated, when = self._dated(text, claim, sources)
        memory = NewMemory(
            MemoryKind.FACT,
            dated,
            sources,
            Provenance.WITNESSED if own else Provenance.TOLD,
            confidence=0.8 if firsthand else 0.6 if line.speaker.character is None else 0.5,
            significance=claim.significance / 5,
            context=lenders(text, self._said_in(sources), self._batch.shown),
            about=speaker if firsthand else about,
            told_by=None if own else speaker,
            when=when,
            things=self._things(text, text),
        )
        if isinstance(claim, ProposedGoal):
            exact = claim.promise and claim.outcome is Outcome.OPEN
            return replace(memory, kind=MemoryKind.GOAL, outcome=claim.outcome, exact=exact)
        ties = [
            Relation(tie.subject, tie.relation, tie.object)
            for tie in claim.ties
            if all(bare(end) and bare(end) in bare(text) for end in (tie.subject, tie.object))
            and not lenders(tie.relation, text, [line])
        ]
        return replace(
            memory,
            provenance=Provenance.READ if claim.stance == "read" else memory.provenance,
            confidence=0.45 if claim.stance in ("unsure", "read") else memory.confidence,
            form=Form.YEARLY if claim.yearly and when else claim.form,
            exact=claim.vital,
            relations=ties,
        )

    def _without_chance_lenders(self, memory: NewMemory) -> NewMemory:
        """Once the second look has named the evidence, another scene can lend only a name or a number."""
        uncited = " ".join(inventions(memory.text, self._said_in(memory.sources)))
        lent, scene = lenders(uncited, "", memory.context), _first_line(memory.sources).scene
        near = [
            each
            for each in memory.context
            if each in lent or (isinstance(each, Message) and each.scene == scene)
        ]
        return replace(memory, context=near)

    def _unconfirmed(self, claim: Claim, memory: NewMemory) -> DoubtReason | None:
        """Say what keeps code alone from confirming a claim."""
        line, text, said = _first_line(memory.sources), _text(claim), self._said_in(memory.sources)
        today = self._zones.time_of(line).date()
        quoted = [each for each in sentences(line.text) if bare(claim.quote) in bare(each)] or [claim.quote]
        of_another = memory.about not in (None, line.speaker.name)
        if not any(_quotes(claim, source) for source in memory.sources):
            return DoubtReason.MISQUOTED
        if not draws_on(text, said, besides=" ".join(self._speakers)):
            return DoubtReason.ABSENT
        if inventions(
            without_dates(text, [today, memory.when.day if memory.when else today]), said, self._listed
        ):
            return DoubtReason.DIFFERENT
        if (
            has_phrase(text, "unnamed")
            or tokens(text) >= LONGEST
            or _copied(text, line, of_another=of_another)
        ):
            return DoubtReason.UNCLEAR
        if memory.kind is MemoryKind.GOAL or memory.form is Form.SHARED:
            return None
        if self._own(line) and any(calls(text, name) for name in self._speakers[1:]):
            return DoubtReason.GUESS
        return DoubtReason.JOKE if all(has_phrase(each, "supposing") for each in quoted) else None

    def _only_guessed(self, memory: NewMemory) -> DoubtReason | None:
        """What a character says of someone else is no fact, whatever any model makes of it."""
        by_others = any(isinstance(each, Message) and not self._own(each) for each in memory.sources)
        return None if by_others or memory.about == self._mind.name else DoubtReason.GUESS

    def _episode(
        self, episode: ProposedEpisode, scene: Sequence[Message], claims: Sequence[NewMemory]
    ) -> tuple[NewMemory, DoubtReason | None]:
        """Make a memory of an episode, with any doubt that code alone has of it.

        The witness's own lines confirm only what it said of itself or promised.
        """
        text, gist = clip(" ".join(episode.episode.split()), LONGEST), " ".join(episode.gist.split())
        said = self._said_in(
            [*(line for line in scene if not self._own(line)), *(c for c in claims if c.sources[0] in scene)]
        )
        days = [self._zones.time_of(line).date() for line in scene]
        memory = NewMemory(
            MemoryKind.EPISODE,
            pin_all_down(text, days[0]),
            scene,
            Provenance.WITNESSED,
            confidence=1.0,
            significance=episode.significance / 5,
            context=lenders(f"{text} {gist}", self._said_in(scene), self._batch.shown),
            gist=gist if gist and len(gist) < len(text) and not inventions(gist, f"{said} {text}") else None,
            when=When(days[0]),
            things=self._things(text, said),
        )
        if not draws_on(text, said, besides=" ".join(self._speakers)):
            return memory, DoubtReason.ABSENT
        if inventions(without_dates(text, days), said, self._listed):
            return memory, DoubtReason.DIFFERENT
        copied = any(_copied(text, line, of_another=False) for line in scene)
        return memory, DoubtReason.UNCLEAR if copied else None

    def _dated(self, text: str, claim: Claim, sources: Sources) -> tuple[str, When | None]:
        """Find what a claim's words for a date meant on the day when they were said, and date its text."""
        given = claim.when
        ahead = given.ahead if given else None
        ahead = claim.outcome is Outcome.OPEN if isinstance(claim, ProposedGoal) else ahead
        unmarked = [text, *([claim.quote] if isinstance(claim, ProposedGoal) else [])]
        phrases = [(given.said.strip(), given.english)] if given else []
        phrases += [(found, found) for each in unmarked if (found := relative_phrase(each))]
        for phrase, english in phrases:
            for line in sources:
                if isinstance(line, Message) and bare(phrase) and bare(phrase) in bare(line.text):
                    day = self._zones.time_of(line).date()
                    if when := _date_of(phrase, english, day, ahead=ahead):
                        text = pin_down(text, as_written(text, phrase, english, when, day), when, day)
                    return text, when
        return text, None

    def _things(self, text: str, said: str) -> list[Thing]:
        """Find the entities that a memory names, with such of their other names as were `said`."""
        things = []
        for thing in self._proposal.things:
            names = [name for name in (thing.name, *thing.aliases) if bare(name)]
            if used := [name for name in names if bare(name) in bare(text) and calls(text, name)]:
                others = [name for name in names if name != used[0] and bare(name) in bare(said)]
                things.append(Thing(used[0], thing.kind, tuple(others)))
        return [*things, *(Thing(name, ThingKind.PERSON) for name in self._speakers if calls(text, name))]

    def _said_in(self, items: Sequence[Message | Memory | NewMemory]) -> str:
        return " ".join([*(item.text for item in items), *self._speakers])

    def _own(self, line: Message) -> bool:
        return line.speaker.character == self._mind.character


def _date_of(phrase: str, english: str, today: date, *, ahead: bool | None) -> When | None:
    """Resolve a date. One that could lie on either side of today, with nothing to say which, is left out."""
    ours, english = in_english(phrase), day_of_holiday(phrase) or english
    sides = (True, False) if ahead is None else (ahead,)
    exact_week = "week" in ours and "week" not in english  # which is often lost in a model's translation
    for words in (ours, english) if exact_week else (english, ours):
        if (
            len(readings := {resolve(words, today, ahead=side) for side in sides}) == 1
            and None not in readings
        ):
            return readings.pop()
    return None


def _text(claim: Claim) -> str:
    return clip(" ".join((claim.fact if isinstance(claim, ProposedFact) else claim.goal).split()), LONGEST)


def _quotes(claim: Claim, source: Message | Memory) -> bool:
    return bool(bare(claim.quote)) and bare(claim.quote) in bare(source.text)


def _first_line(sources: Sources) -> Message:
    assert isinstance(sources[0], Message)
    return sources[0]


def _copied(text: str, line: Message, *, of_another: bool) -> bool:
    """Whether a text is only a copy of a line.

    What a line says of someone else, by name, may already be a sentence that stands alone.
    """
    labelled = text.startswith(
        tuple(f"{line.speaker.name}{after} " for after in (":", ",", " said:", " says:"))
    )
    return labelled or (bare(text) in bare(line.text) and not of_another)
