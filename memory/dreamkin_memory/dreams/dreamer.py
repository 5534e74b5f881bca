"""Takes the scenes that are due through the stages of a dream."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta, tzinfo
from itertools import count
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from dreamkin_memory.base.errors import CapReachedError, InvalidAnswerError, StaleSourceError
from dreamkin_memory.base.sections import DreamSettings
from dreamkin_memory.base.types import ChatModel, CircleId, Clock, Progress, SceneId
from dreamkin_memory.dreams import ledger
from dreamkin_memory.dreams.batching import SceneBatch, Zones, plan_batches
from dreamkin_memory.dreams.reflector import Reflector
from dreamkin_memory.dreams.saving import keep, open_cases
from dreamkin_memory.dreams.stages import extract, reconcile
from dreamkin_memory.dreams.stages.consolidate import Proposal, consolidation
from dreamkin_memory.dreams.stages.validate import Verdict, validate
from dreamkin_memory.language.structured_output import ask_for
from dreamkin_memory.log.derivation import Item, require_unchanged
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import get_person, zone_of
from dreamkin_memory.log.records import Memory, MemoryKind
from dreamkin_memory.log.scenes import SCENE_PAUSE, close_scenes
from dreamkin_memory.memories.storing import NewMemory
from dreamkin_memory.store.scopes import Scope
from dreamkin_memory.store.tables.conversations import scenes
from dreamkin_memory.store.transactions import Claim, Store, batches

if TYPE_CHECKING:
    from dreamkin_memory.index.search_index import Index

_TOKENS_AROUND = 2500  # for each batch: the instructions, the answer and the call that reconciles it


@dataclass(frozen=True)
class Estimate:
    """What dreaming a long import would cost, roughly."""

    messages: int
    calls: int
    tokens: int


@dataclass
class DreamResult:
    """What came of a round of dreams."""

    dreamt: set[SceneId] = field(default_factory=set)
    kept: int = 0
    dropped: int = 0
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
        imported = len({line.id for batch in history for line in batch.lines})
        if imported > self.settings.long_import and not confirmed:
            read = sum(passage.tokens for batch in history for passage in batch.passages)
            result.held_back = Estimate(imported, 2 * len(history), read + _TOKENS_AROUND * len(history))
            due = [each for each in due if not each.history]
        total, sat = len(self._plan(list(filter(self._worth_a_call, due)))), count()

        def report() -> None:
            if progress:
                progress(min(next(sat), total), total)

        for each in dict.fromkeys(each.mind.circle for each in due):
            async with self.claim(each) as store:
                await replace(self, store=store)._dream_in(each, result, report, asked=asked)
        return result

    async def _dream_in(
        self, circle: CircleId, result: DreamResult, report: Callable[[], None], *, asked: bool
    ) -> None:
        """Dream one circle.

        What is due is read again, since whoever had the circle before may have dreamt some of it.
        """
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
            result.lapses += await Reflector(self.store, self.model, self.settings, mind, self.clock()).run()

    def _worth_a_call(self, due: ledger.Due) -> bool:
        return bool(due.passage.lines) and not self.curated(due.mind.name)

    async def _find_due(self, circle: CircleId | None, *, asked: bool) -> list[ledger.Due]:
        now = self.clock()
        where = [] if circle is None else [scenes.c.circle_id == circle]
        await self.store.write(
            close_scenes, *where, *([] if asked else [scenes.c.ended_at < now - SCENE_PAUSE])
        )
        due = await self.store.read(ledger.due_scenes, now, *where, asked=asked)
        if asked:
            return due
        return await self.store.read(ledger.gathered, due, now, timedelta(hours=self.settings.gather_hours))

    def _pass_over(self, db: Connection, due: Sequence[ledger.Due]) -> None:
        for each in due:
            ledger.mark_dreamt(db, each.mind, each.passage, self.clock(), model=None, kept=0, dropped=0)

    def _plan(self, due: Sequence[ledger.Due]) -> list[SceneBatch]:
        return plan_batches([(each.mind, each.passage) for each in due], self.settings.tokens)

    async def _dream_batch(self, batch: SceneBatch, result: DreamResult) -> None:
        try:
            zones = await self.store.read(self._zones, batch)
            proposal, model = await self._consolidate(batch, zones)
            for mind in batch.minds:
                await self._absorb(mind, batch, validate(proposal, mind, batch, zones), model, result)
        except (InvalidAnswerError, CapReachedError) as error:  # other scenes and circles may fare better
            await self.store.write(self._put_off, batch)
            result.faults += [str(error)] * len(batch.passages)
        except StaleSourceError:
            return  # what is left of its scenes is still due

    async def _consolidate(self, batch: SceneBatch, zones: Zones) -> tuple[Proposal, str | None]:
        if not self.model.profile.tiny:
            await self.store.read(_require_due, batch)
            return await ask_for(Proposal, self.model, consolidation(batch, zones))
        facts, model = [], None
        for chosen in batches(extract.telling_lines(batch), extract.EXTRACTED_LINES):
            await self.store.read(_require_due, batch)
            extracted, model = await ask_for(
                extract.ExtractedFacts, self.model, extract.extraction(chosen, batch)
            )
            facts += extract.as_proposal(extracted.facts, chosen, batch).facts
        return Proposal(facts=facts), model

    async def _absorb(
        self, mind: Mind, batch: SceneBatch, verdict: Verdict, model: str | None, result: DreamResult
    ) -> None:
        episodes = [each for each in verdict.kept if each.kind is MemoryKind.EPISODE]
        claims = [each for each in verdict.kept if each.kind is not MemoryKind.EPISODE]
        decisions = await self._reconcile(mind, batch, claims) if claims else []
        dropped = Counter(line.id for line in verdict.dropped)

        def commit(db: Connection) -> int:
            now = self.clock()
            ledger.require_due(db, mind, batch.passages)
            kept = keep(db, mind, episodes, decisions, now)
            for each in batch.passages:
                lost = sum(dropped[line.id] for line in each.lines)
                ledger.mark_dreamt(db, mind, each, now, model=model, kept=kept[each.scene], dropped=lost)
            return kept.total()

        result.kept += await self.store.within(Scope.mind(mind.id)).write(commit)
        result.dropped += dropped.total()
        result.dreamt |= {passage.scene for passage in batch.passages if passage.last}

    async def _reconcile(
        self, mind: Mind, batch: SceneBatch, claims: Sequence[NewMemory]
    ) -> list[reconcile.Decision]:
        await self.store.read(ledger.require_due, mind, batch.passages)
        cases = await asyncio.to_thread(lambda: open_cases(self.index(), mind, claims))
        notes = reconcile.notes_for(cases)
        if self.model.profile.tiny or not notes:
            return reconcile.decide(cases, notes, None)
        shown: list[Item] = [*batch.lines, *(note for note in notes if isinstance(note, Memory))]
        await self.store.read(require_unchanged, shown)
        advice, _ = await ask_for(reconcile.Reconciliation, self.model, reconcile.reconciliation(mind, notes))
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
    for mind in batch.minds:
        ledger.require_due(db, mind, batch.passages)
