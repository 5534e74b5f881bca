"""Takes the scenes that are due through the stages of a dream."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta, tzinfo
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from dreamkin_memory.base.errors import (
    CapReachedError,
    ContentRefusedError,
    InvalidAnswerError,
    ModelError,
    StaleSourceError,
)
from dreamkin_memory.base.sections import DreamSettings
from dreamkin_memory.base.types import ChatModel, CircleId, Clock, Progress, SceneId
from dreamkin_memory.dreams import ledger
from dreamkin_memory.dreams.background import background
from dreamkin_memory.dreams.batching import SceneBatch, Zones, halves, plan_batches
from dreamkin_memory.dreams.proposing import Proposed, Proposer, proposer_for
from dreamkin_memory.dreams.rechecking import Rechecker
from dreamkin_memory.dreams.reflector import Reflector
from dreamkin_memory.dreams.rehearsal import rehearse_dream
from dreamkin_memory.dreams.saving import keep, open_cases
from dreamkin_memory.dreams.stages import reconcile
from dreamkin_memory.dreams.stages.canon import validator_for
from dreamkin_memory.dreams.stages.consolidate import Proposal
from dreamkin_memory.dreams.stages.second_look import look_again
from dreamkin_memory.dreams.stages.validate import Verdict
from dreamkin_memory.language.structured_output import ask_for
from dreamkin_memory.log.derivation import Item, require_unchanged
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import get_person, zone_of
from dreamkin_memory.log.records import Memory, MemoryKind, Message
from dreamkin_memory.log.scenes import SCENE_PAUSE, close_scenes
from dreamkin_memory.memories.doubts import discard_doubts, doubts_in, note_doubted
from dreamkin_memory.memories.dream_calls import circles_to_recheck, note_call
from dreamkin_memory.memories.storing import NewMemory
from dreamkin_memory.store.scopes import Scope
from dreamkin_memory.store.tables.conversations import scenes
from dreamkin_memory.store.transactions import Claim, Store

if TYPE_CHECKING:
    from dreamkin_memory.index.search_index import Index

_CALLS = 3  # for each batch: to propose, to take a second look, and to reconcile
_TOKENS_AROUND = 6000  # for each batch: the instructions, what is known already, and the answers


@dataclass(frozen=True)
class Estimate:
    """What dreaming a long history would cost, roughly."""

    messages: int
    calls: int
    tokens: int


@dataclass
class DreamResult:
    """What came of a round of dreams."""

    dreamt: set[SceneId] = field(default_factory=set)
    kept: int = 0
    doubted: int = 0
    dropped: int = 0
    refused: int = 0  # messages that a content filter kept out of the dream
    faults: list[str] = field(default_factory=list)  # one for each scene that must be tried again
    lapses: list[str] = field(default_factory=list)  # one for each reflection that came to nothing
    held_back: Estimate | None = None

    @property
    def scenes(self) -> int:
        return len(self.dreamt)


@dataclass(frozen=True)
class Dreamer:
    store: Store
    model: ChatModel
    index: Callable[[], "Index"]  # it is slow to build, and a round with nothing to dream never needs it
    clock: Clock
    zone: tzinfo
    settings: DreamSettings
    curated: Callable[[str], bool]  # given a character's name
    claim: Claim

    async def dream(
        self,
        *,
        asked: bool = False,
        confirmed: bool = False,
        circle: CircleId | None = None,
        progress: Progress | None = None,
    ) -> DreamResult:
        """Dream all that is due. If `asked`, so are open scenes and imports: long ones if `confirmed`.

        A model that is down raises `ModelError`; what was dreamt until then is kept.
        """
        result = DreamResult()
        due = await self._find_due(circle, asked=asked)
        history = self._plan([each for each in due if each.history and self._worth_a_call(each)])
        if (estimate := _cost(history)).messages > self.settings.long_import and not confirmed:
            result.held_back = estimate
            due = [each for each in due if not each.history]
        total, sat = len(self._plan(list(filter(self._worth_a_call, due)))), count()

        def report() -> None:
            if progress:
                progress(min(next(sat), total), total)

        if total:  # loading the embedder can stall the heartbeat, so it comes before any lease
            with suppress(ModelError):
                await asyncio.to_thread(lambda: self.index().embedder.embed(["hello"]))
        rechecks = [each for each in await self.store.read(circles_to_recheck) if circle in (None, each)]
        for each in dict.fromkeys([*(each.mind.circle for each in due), *rechecks]):
            async with self.claim(each) as store:
                await replace(self, store=store)._dream_in(each, result, report, asked=asked)
        return result

    async def cost_of_dreaming_again(self, circle: CircleId | None = None) -> Estimate:
        """Estimate a second dream of every scene, and a first of any that has had none."""
        scenes_seen = await self.store.read(ledger.all_scenes, circle)
        return _cost(self._plan(list(filter(self._worth_a_call, scenes_seen))))

    async def reopen(self, circle: CircleId | None = None) -> None:
        """Make every scene due again. Its memories stay, and what a new dream repeats is not doubled."""
        await self.store.write(ledger.reopen, circle)

    async def _dream_in(
        self, circle: CircleId, result: DreamResult, report: Callable[[], None], *, asked: bool
    ) -> None:
        """Dream one circle.

        What is due is read again, since whoever had the circle before may have dreamt some of it.
        """
        with suppress(CapReachedError):  # they go on waiting
            await Rechecker(self.store, self.model, self.zone, self.clock()).run(circle)
        due = await self.store.read(
            ledger.due_scenes, self.clock(), scenes.c.circle_id == circle, asked=asked
        )
        due = [each for each in due if not (each.history and result.held_back)]
        if passed := [each for each in due if not self._worth_a_call(each)]:
            await self.store.write(self._pass_over, passed)
        due = list(filter(self._worth_a_call, due))
        for batch in self._plan(due):
            report()
            await self._dream_batch(batch, result)
        for mind in {each.mind: None for each in due if each.passage.scene in result.dreamt}:
            zone = await self.store.read(zone_of, mind.circle, self.zone)
            reflector = Reflector(self.store, self.model, self.settings, mind, self.clock(), zone)
            result.lapses += await reflector.run()

    def _worth_a_call(self, due: ledger.Due) -> bool:
        return bool(due.passage.lines) and not self.curated(due.mind.name)

    async def _find_due(self, circle: CircleId | None, *, asked: bool) -> list[ledger.Due]:
        now = self.clock()
        where = [] if circle is None else [scenes.c.circle_id == circle]
        store = self.store if circle is None else self.store.within(Scope.circle(circle))
        await store.write(close_scenes, *where, *([] if asked else [scenes.c.ended_at < now - SCENE_PAUSE]))
        due = await self.store.read(ledger.due_scenes, now, *where, asked=asked)
        if asked:
            return due
        return await self.store.read(ledger.gathered, due, now, timedelta(hours=self.settings.gather_hours))

    def _pass_over(self, db: Connection, due: Sequence[ledger.Due]) -> None:
        for each in due:
            ledger.mark_dreamt(db, each.mind, each.passage, self.clock(), model=None, kept=0, dropped=0)

    def _plan(self, due: Sequence[ledger.Due]) -> list[SceneBatch]:
        return plan_batches([(each.mind, each.passage) for each in due], self._proposer.scene_tokens)

    @property
    def _proposer(self) -> Proposer:
        return proposer_for(self.model, self.settings.tokens)

    async def _dream_batch(self, batch: SceneBatch, result: DreamResult) -> None:
        try:
            zones = await self.store.read(self._zones, batch)
            for part in await asyncio.to_thread(self._with_background, batch):
                try:
                    await self._dream_part(part, zones, result)
                except ContentRefusedError:
                    await rehearse_dream(self.model)  # if even this is refused, no message is to blame
                    await self._dream_past_filter(replace(part, known=()), zones, result)
        except (InvalidAnswerError, CapReachedError) as error:  # other scenes and circles may fare better
            await self.store.write(self._put_off, batch)
            result.faults += [str(error)] * len(batch.passages)
        except StaleSourceError:
            return  # what is left of its scenes is still due

    async def _dream_part(self, batch: SceneBatch, zones: Zones, result: DreamResult) -> None:
        proposal, model = await self._consolidate(batch, zones)
        for mind in batch.minds:
            await self._absorb(mind, batch, await self._judge(proposal, mind, batch, zones), model, result)

    async def _dream_past_filter(self, batch: SceneBatch, zones: Zones, result: DreamResult) -> None:
        """Halve what is refused, down to single messages. Those go undreamt, but can be recalled."""
        with suppress(ContentRefusedError):
            await self._dream_part(batch, zones, result)
            return
        if len(batch.lines) > 1:
            for half in halves(batch):
                await self._dream_past_filter(half, zones, result)
        else:
            await self.store.write(self._leave_out, batch)
            result.refused += 1
            result.dreamt |= {passage.scene for passage in batch.passages if passage.last}

    def _leave_out(self, db: Connection, batch: SceneBatch) -> None:
        _require_due(db, batch)
        self._pass_over(db, [ledger.Due(mind, batch.passages[0], False) for mind in batch.minds])

    def _with_background(self, batch: SceneBatch) -> list[SceneBatch]:
        """Give each mind what it knows. Only minds that know the very same can then share a call."""
        if not (tokens := self._proposer.known_tokens):
            return [batch]
        alike: dict[tuple[Message | Memory, ...], list[Mind]] = {}
        for mind in batch.minds:
            alike.setdefault(background(self.store, self.index, mind, batch, tokens), []).append(mind)
        return [replace(batch, minds=tuple(minds), known=known) for known, minds in alike.items()]

    async def _judge(self, proposal: Proposal, mind: Mind, batch: SceneBatch, zones: Zones) -> Verdict:
        validator = validator_for(proposal, mind, batch, zones)
        await self.store.read(_require_due, replace(batch, minds=(mind,)))
        return validator.verdict(
            await look_again(self.model, mind, batch.shown, validator.statements(), zones)
        )

    async def _consolidate(self, batch: SceneBatch, zones: Zones) -> Proposed:
        return await self._proposer.propose(batch, zones, partial(self.store.read, _require_due, batch))

    async def _absorb(
        self, mind: Mind, batch: SceneBatch, verdict: Verdict, model: str | None, result: DreamResult
    ) -> None:
        episodes = [each for each in verdict.kept if each.kind is MemoryKind.EPISODE]
        claims = [each for each in verdict.kept if each.kind is not MemoryKind.EPISODE]
        decisions = await self._reconcile(mind, batch, claims) if claims else []
        dropped = Counter(line.id for line in verdict.dropped)

        def commit(db: Connection) -> int:
            now = self.clock()
            _require_due(db, replace(batch, minds=(mind,)))
            made = keep(db, mind, episodes, decisions, now)
            note_call(db, [each.id for each in batch.shown], list(made))
            kept = Counter(made.values())
            for each in batch.passages:
                if each.after is None:
                    discard_doubts(db, doubts_in(db, mind, each.scene), now)  # those of an earlier dream
                for doubt in verdict.doubted:
                    if doubt.memory.sources[0] in each.lines:
                        note_doubted(db, mind, doubt, each.lines, batch.known, now)
                lost = sum(dropped[line.id] for line in each.lines)
                ledger.mark_dreamt(db, mind, each, now, model=model, kept=kept[each.scene], dropped=lost)
            return len(made)

        result.kept += await self.store.write(commit)
        result.doubted += len(verdict.doubted)
        result.dropped += dropped.total()
        result.dreamt |= {passage.scene for passage in batch.passages if passage.last}

    async def _reconcile(
        self, mind: Mind, batch: SceneBatch, claims: Sequence[NewMemory]
    ) -> list[reconcile.Decision]:
        await self.store.read(ledger.require_due, mind, batch.passages)
        cases = await asyncio.to_thread(lambda: open_cases(self.index(), mind, claims, batch.known))
        notes = reconcile.notes_for(cases)
        if not (notes and self.model.profile.can_judge):
            return reconcile.decide(cases, notes, None)
        shown: list[Item] = [*batch.lines, *(note for note in notes if isinstance(note, Memory))]
        await self.store.read(require_unchanged, shown)
        request = reconcile.reconciliation(
            mind, notes, await self.store.read(zone_of, mind.circle, self.zone)
        )
        advice, _ = await ask_for(reconcile.Reconciliation, self.model, request)
        return reconcile.decide(cases, notes, advice)

    def _put_off(self, db: Connection, batch: SceneBatch) -> None:
        for mind in batch.minds:
            for passage in batch.passages:
                ledger.mark_failed(db, mind, passage, self.clock())

    def _zones(self, db: Connection, batch: SceneBatch) -> Zones:
        people = [get_person(db, each) for each in {line.speaker.person for line in batch.lines} if each]
        default = zone_of(db, batch.minds[0].circle, self.zone)
        return Zones(default, {person.id: person.zone for person in people if person.zone})


def _require_due(db: Connection, batch: SceneBatch) -> None:
    """Check that a batch is still as it was read.

    Asked before every call, so that nothing erased since the dream began is sent to a model.
    """
    require_unchanged(db, batch.known)
    for mind in batch.minds:
        ledger.require_due(db, mind, batch.passages)


def _cost(planned: Sequence[SceneBatch]) -> Estimate:
    calls = sum(len(batch.minds) for batch in planned)
    read = sum(2 * len(batch.minds) * passage.tokens for batch in planned for passage in batch.passages)
    lines = {line.id for batch in planned for line in batch.lines}
    return Estimate(len(lines), _CALLS * calls, read + _TOKENS_AROUND * calls)
