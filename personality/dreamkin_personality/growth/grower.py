"""Takes each mind from its dreamt scenes to evidence, and through the gates to changes."""

from collections import Counter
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
from dreamkin_personality.growth.parameters import GrowthSettings
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.rewording import Reworded, Rewording
from dreamkin_personality.growth.signs.evidence import Drop, EvidenceFilter, Finding, meetings, uncited
from dreamkin_personality.growth.signs.noticing import Noticed, View, noticing
from dreamkin_personality.growth.signs.scene_reading import (
    Scene,
    abridged,
    is_telling,
    new_model,
    read_scenes,
    scene_batches,
    with_replies,
)
from dreamkin_personality.growth.signs.second_look import SignsChecked, second_look
from dreamkin_personality.growth.step_history import (
    add_step,
    evidence_for,
    read_gates,
    read_persona,
    read_steps,
)
from dreamkin_personality.growth.steps import (
    Advice,
    Change,
    Narrative,
    Ruling,
    Settled,
    Sign,
    Verdict,
    only,
)
from dreamkin_personality.growth.wording import is_sound, tidy

_BACKLOG = 80  # of a longer one, such as an import, the older scenes only make people familiar
_LEANINGS_SHOWN = 24
_LINES_SHOWN = 16  # when the character is consulted
_LINES_WORDED_FROM = 40


@dataclass
class GrowthResult:
    """What came of a round of growth. It quotes nobody, since it goes to the operator's log."""

    changes: int = 0
    turning_points: int = 0
    dropped: Counter[Drop] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Answers:
    """What a model made of some scenes, at first and on a second look."""

    noticed: Noticed = field(default_factory=lambda: Noticed(signs=[], nudges=[], bonds=[], aims=[]))
    checked: SignsChecked = field(default_factory=lambda: SignsChecked(orders=[], entries=[]))
    model: str | None = None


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
        with suppress(StaleSourceError):
            await self._open_gates(mind)  # any that the model failed at last time
        for batch in scene_batches(await self.store.read(read_scenes, mind, dreamt)):
            recent = self.model.profile.can_judge and batch[-1][0] in dreamt[-_BACKLOG:]
            await self._look_back(mind, batch, asking=recent)
        persona = await self.store.read(self._persona, mind)
        if persona.untold and self.model.profile.can_judge:
            await self._narrate(mind, persona)

    async def _look_back(self, mind: Mind, batch: Sequence[Scene], *, asking: bool) -> None:
        telling = [abridged(lines) for _, lines in batch if asking and is_telling(lines)]
        view = await self.store.read(self._view, mind, telling)
        answers = await self._notice(mind, view)
        self.result.dropped += Counter({Drop.UNQUOTED: uncited(view, answers.noticed)})
        for scene in batch:
            with suppress(StaleSourceError):  # what is left of the scene is due again, at its new revision
                self.result.dropped.update(await self.store.write(self._record, mind, scene, view, answers))
                await self._open_gates(mind)

    async def _notice(self, mind: Mind, view: View) -> _Answers:
        if not view.scenes:
            return _Answers()
        await self.store.write(mark_looked, mind, self.clock())
        try:
            noticed, model = await self._ask(Noticed, mind, noticing(view), 700 + 250 * len(view.scenes))
            if not (noticed.signs or noticed.aims or noticed.nudges):
                return _Answers(noticed, model=model)
            room = 300 + 50 * (len(noticed.signs) + len(noticed.aims))
            checked, _ = await self._ask(SignsChecked, mind, second_look(view, noticed), room)
        except InvalidAnswerError as error:  # a model that cannot answer changes nobody
            self.result.faults.append(str(error))
            return _Answers()
        return _Answers(noticed, checked, model)

    def _record(self, db: Connection, mind: Mind, scene: Scene, view: View, answers: _Answers) -> list[Drop]:
        dreamt, lines = scene
        tick = self._mark(db, mind, dreamt)
        leanings = read_gates(db, mind, self.settings).first_signs() if answers.noticed.signs else []
        found = list(EvidenceFilter(view, answers.noticed, answers.checked, lines, leanings).findings())
        add = partial(add_step, db, mind, at=dreamt.began_at, tick=tick)
        for each in found:
            if isinstance(each, Finding):
                add(each.body, each.sources, model=answers.model, lenders=each.lenders)
        for finding in (*meetings(lines), *new_model(db, mind, lines)):
            add(finding.body, finding.sources)
        return [each for each in found if isinstance(each, Drop)]

    async def _open_gates(self, mind: Mind) -> None:
        while decision := await self.store.read(self._decide, mind):
            if isinstance(decision, Verdict):
                await self.store.write(self._rule, mind, decision)
                continue
            rewording = await self.store.read(self._rewording, mind, decision)
            change = rewording.worded(await self._reword(mind, rewording))
            if isinstance(change, Change) and change.weighty:
                change = replace(change, advice=await self._consult(mind, rewording, change))
            await self.store.write(self._enact, mind, rewording, change)

    def _decide(self, db: Connection, mind: Mind) -> Change | Verdict | None:
        if is_frozen(db, mind):
            return None
        return read_gates(db, mind, self.settings).decide(self._persona(db, mind).lacks)

    def _rewording(self, db: Connection, mind: Mind, change: Change) -> Rewording:
        signs = [each for each in only(Sign, read_steps(db, mind, (Sign,))) if each.id in change.signs]
        if len(signs) < len(change.signs):
            raise StaleSourceError
        heard = abridged(with_replies(db, mind, evidence_for(db, mind, change)[-_LINES_WORDED_FROM:]))
        return Rewording(self._persona(db, mind), change, signs, heard, self.settings.kept_wording)

    async def _reword(self, mind: Mind, rewording: Rewording) -> Reworded | None:
        """None if the answer is of no use. A model that is down raises, so that the change waits for it."""
        await self.store.write(mark_looked, mind, self.clock())
        try:
            return (await self._ask(Reworded, mind, rewording.turns, 400))[0]
        except InvalidAnswerError as error:
            self.result.faults.append(str(error))
            return None

    async def _consult(self, mind: Mind, rewording: Rewording, change: Change) -> Advice | None:
        """Ask the character about a change. It is only advice, so the change goes ahead without it."""
        turns = introspection.second_thoughts(rewording.persona, change.edit, rewording.heard[-_LINES_SHOWN:])
        try:
            answer, _ = await self._ask(introspection.SecondThoughts, mind, turns, 400)
        except ModelError as error:
            self.result.faults.append(str(error))
            return None
        return Advice(answer.verdict, clip(tidy(answer.reason), introspection.REASON_TOKENS))

    def _rule(self, db: Connection, mind: Mind, verdict: Verdict) -> None:
        if self._decide(db, mind) != verdict:
            return  # evidence was erased meanwhile, or another process was first
        gates = read_gates(db, mind, self.settings)
        (change,) = (each for each in only(Change, gates.steps) if each.id == verdict.change)
        borne_out = gates.since(change).counted if verdict.ruling is Ruling.CONFIRMED else ()
        add_step(db, mind, verdict, [change, *borne_out], self.clock())

    def _enact(self, db: Connection, mind: Mind, rewording: Rewording, change: Change | Settled) -> None:
        if self._decide(db, mind) != rewording.change:
            return
        latest = rewording.signs[-1]
        basis = [*rewording.sources(change), *rewording.heard] if isinstance(change, Change) else []
        add_step(db, mind, change, [*rewording.signs, *basis], latest.at, model=latest.model)
        if isinstance(change, Change):
            self.result.changes += 1
            self.result.turning_points += change.turning_point

    async def _narrate(self, mind: Mind, persona: Persona) -> None:
        turns = introspection.self_narrative(persona)
        await self.store.write(mark_looked, mind, self.clock())
        answer, model = await self._ask(introspection.SelfNarrative, mind, turns, 400)
        text = tidy(answer.narrative)
        if not is_sound(text, " ".join(turn.text for turn in turns), introspection.NARRATIVE_TOKENS):
            self.result.dropped[Drop.MALFORMED] += 1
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
