"""Takes each mind from its dreamt scenes to evidence, and through the gates to changes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta, tzinfo
from functools import partial

from dreamkin_memory import (
    Answer,
    ChatModel,
    CircleId,
    Claim,
    Clock,
    Connection,
    DreamtScene,
    InvalidAnswerError,
    Message,
    Mind,
    ModelError,
    Request,
    StaleSourceError,
    Store,
    Turn,
    ask_for,
    clip,
    is_frozen,
    mark_grown,
    mark_looked,
    scenes_to_grow_from,
    zone_of,
)
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.growth import introspection
from dreamkin_personality.growth.evidence import EvidenceFilter, meetings
from dreamkin_personality.growth.noticing import Noticed, View, noticing
from dreamkin_personality.growth.parameters import GrowthSettings
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.scene_reading import (
    Scene,
    abridged,
    is_telling,
    new_model,
    read_scenes,
    scene_batches,
)
from dreamkin_personality.growth.step_history import add_step, evidence_for, read_gates, read_persona
from dreamkin_personality.growth.steps import (
    Advice,
    Change,
    Narrative,
    Ruling,
    Verdict,
    only,
)
from dreamkin_personality.growth.traits import fits
from dreamkin_personality.growth.wording import is_sound, tidy

_BACKLOG = 80  # of a longer one, such as an import, the older scenes only make people familiar
_LEANINGS_SHOWN = 16
_LINES_SHOWN = 8


@dataclass
class GrowthResult:
    """What came of a round of growth. It quotes nobody, since it goes to the operator's log."""

    changes: int = 0
    turning_points: int = 0
    dropped: int = 0
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Grower:
    store: Store
    model: ChatModel
    clock: Clock
    zone: tzinfo
    roster: Roster
    settings: GrowthSettings
    claim: Claim
    result: GrowthResult = field(default_factory=GrowthResult)

    async def grow(self, *, asked: bool = False, circle: CircleId | None = None) -> GrowthResult:
        """Let each mind that is due grow.

        A mind whose model fails keeps its scenes until its next turn, and holds up no other.
        """
        pause = None if asked else timedelta(hours=self.settings.every_hours)
        for mind in await self.store.read(scenes_to_grow_from, pause, circle):
            try:
                async with self.claim(mind.circle) as store:  # whoever had it before may have been first
                    left = await store.read(scenes_to_grow_from, pause, mind.circle)
                    if mind in left:
                        await replace(self, store=store)._grow(mind, left[mind])
            except ModelError as error:
                self.result.faults.append(str(error))
        return self.result

    async def _grow(self, mind: Mind, dreamt: Sequence[DreamtScene]) -> None:
        still = not self.settings.enabled or self.roster.get(mind.name).curated
        if still or await self.store.read(is_frozen, mind):
            await self.store.write(self._pass_over, mind, dreamt)
            return
        for batch in scene_batches(await self.store.read(read_scenes, mind, dreamt)):
            recent = not self.model.profile.tiny and batch[-1][0] in dreamt[-_BACKLOG:]
            await self._look_back(mind, batch, asking=recent)
        persona = await self.store.read(self._persona, mind)
        if persona.untold and not self.model.profile.tiny:
            await self._narrate(mind, persona)

    async def _look_back(self, mind: Mind, batch: Sequence[Scene], *, asking: bool) -> None:
        telling = [abridged(lines) for _, lines in batch if asking and is_telling(lines)]
        view = await self.store.read(self._view, mind, telling)
        noticed, model = Noticed(signs=[], nudges=[], bonds=[], aims=[]), None
        if telling:
            await self.store.write(mark_looked, mind, self.clock())
            try:
                noticed, model = await self._ask(Noticed, mind, noticing(view), 600 + 250 * len(telling))
            except InvalidAnswerError as error:  # a model that cannot answer changes nobody
                self.result.faults.append(str(error))
        kept = 0
        for scene in batch:
            with suppress(StaleSourceError):  # what is left of the scene is due again, at its new revision
                kept += await self.store.write(self._record, mind, scene, view, noticed, model)
                await self._open_gates(mind)
        self.result.dropped += sum(len(entries) for _, entries in noticed) - kept

    def _record(
        self, db: Connection, mind: Mind, scene: Scene, view: View, noticed: Noticed, model: str | None
    ) -> int:
        dreamt, lines = scene
        tick = self._mark(db, mind, dreamt)
        worded = read_gates(db, mind, self.settings).first_signs() if noticed.signs else []
        found = list(EvidenceFilter(view, lines, worded, self.settings.kept_wording).findings(noticed))
        for finding in found:
            add_step(db, mind, finding.body, finding.sources, dreamt.began_at, model=model, tick=tick)
        for finding in (*meetings(lines), *new_model(db, mind, lines)):
            add_step(db, mind, finding.body, finding.sources, dreamt.began_at, tick=tick)
        return len(found)

    async def _open_gates(self, mind: Mind) -> None:
        while decision := await self.store.read(self._decide, mind):
            advice, heard = None, list[Message]()
            if isinstance(decision, Change) and decision.weighty:
                advice, heard = await self._consult(mind, decision)
            await self.store.write(self._enact, mind, decision, advice, heard)

    def _decide(self, db: Connection, mind: Mind) -> Change | Verdict | None:
        if is_frozen(db, mind):
            return None
        return read_gates(db, mind, self.settings).decide(partial(fits, self._persona(db, mind).character))

    async def _consult(self, mind: Mind, change: Change) -> tuple[Advice | None, list[Message]]:
        """Ask the character about a change.

        It is only advice, so the change goes ahead without it if the model gives none.
        """
        persona = await self.store.read(self._persona, mind)
        heard = (await self.store.read(evidence_for, mind, change))[-_LINES_SHOWN:]
        turns = introspection.second_thoughts(persona, change.edit, heard)
        try:
            answer, _ = await self._ask(introspection.SecondThoughts, mind, turns, 300)
        except ModelError as error:
            self.result.faults.append(str(error))
            return None, []
        return Advice(answer.verdict, clip(tidy(answer.reason), introspection.REASON_TOKENS)), heard

    def _enact(
        self,
        db: Connection,
        mind: Mind,
        decision: Change | Verdict,
        advice: Advice | None,
        heard: list[Message],
    ) -> None:
        if self._decide(db, mind) != decision:
            return  # evidence was erased meanwhile, or another process was first
        gates = read_gates(db, mind, self.settings)
        steps = {step.id: step for step in gates.steps}
        if isinstance(decision, Verdict):
            (change,) = only(Change, [steps[decision.change]])
            borne_out = gates.since(change).counted if decision.ruling is Ruling.CONFIRMED else ()
            add_step(db, mind, decision, [change, *borne_out], self.clock())
            return
        signs = [steps[sign] for sign in decision.signs]
        basis = filter(None, [self._persona(db, mind).origin_of(decision.edit.before)])
        latest = max(signs, key=lambda sign: sign.id)
        add_step(
            db,
            mind,
            replace(decision, advice=advice),
            [*signs, *basis, *heard],
            latest.at,
            model=latest.model,
        )
        self.result.changes += 1
        self.result.turning_points += decision.turning_point

    async def _narrate(self, mind: Mind, persona: Persona) -> None:
        turns = introspection.self_narrative(persona)
        await self.store.write(mark_looked, mind, self.clock())
        answer, model = await self._ask(introspection.SelfNarrative, mind, turns, 400)
        text = tidy(answer.narrative)
        if not is_sound(text, " ".join(turn.text for turn in turns), introspection.NARRATIVE_TOKENS):
            self.result.dropped += 1
            return
        narrative = Narrative(text, tuple(step.id for step in persona.story))
        with suppress(StaleSourceError):
            await self.store.write(add_step, mind, narrative, persona.story, self.clock(), model=model)

    async def _ask(
        self, kind: type[Answer], mind: Mind, turns: tuple[Turn, ...], room: int
    ) -> tuple[Answer, str]:
        request = Request("dream", turns, max_tokens=room, temperature=0.2, circle=mind.circle)
        return await ask_for(kind, self.model, request)

    def _persona(self, db: Connection, mind: Mind) -> Persona:
        return read_persona(db, mind, self.roster.get(mind.name), self.settings)

    def _view(self, db: Connection, mind: Mind, scenes: Sequence[Sequence[Message]]) -> View:
        leanings = read_gates(db, mind, self.settings).first_signs()
        return View(self._persona(db, mind), leanings[:_LEANINGS_SHOWN], scenes)

    def _mark(self, db: Connection, mind: Mind, dreamt: DreamtScene, *, counts: bool = True) -> int:
        day = dreamt.began_at.astimezone(zone_of(db, mind.circle, self.zone)).date()
        return mark_grown(db, mind, dreamt, day, self.settings.scenes_a_day if counts else 0)

    def _pass_over(self, db: Connection, mind: Mind, dreamt: Sequence[DreamtScene]) -> None:
        for each in dreamt:
            with suppress(StaleSourceError):
                self._mark(db, mind, each, counts=False)
