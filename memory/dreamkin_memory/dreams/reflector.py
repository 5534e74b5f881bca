"""Runs stages 4 to 6 for a mind that has just dreamt: each at most daily, and only on enough new matter."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from random import Random

from sqlalchemy import Connection, delete, insert, select

from dreamkin_memory.base.errors import CapReachedError, InvalidAnswerError, StaleSourceError
from dreamkin_memory.base.sections import DreamSettings
from dreamkin_memory.base.types import ChatModel, ItemId
from dreamkin_memory.dreams.batching import Zones
from dreamkin_memory.dreams.stages import associate, refine
from dreamkin_memory.dreams.stages.fade import fade
from dreamkin_memory.dreams.stages.refine import Thought
from dreamkin_memory.dreams.stages.second_look import look_again
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.structured_output import ask_for
from dreamkin_memory.log.circles import get_circle
from dreamkin_memory.log.derivation import Role, require_unchanged
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import get_person
from dreamkin_memory.log.records import Form, Memory, MemoryKind
from dreamkin_memory.memories.beliefs import supersede
from dreamkin_memory.memories.doubts import DoubtReason
from dreamkin_memory.memories.entities import things_in
from dreamkin_memory.memories.storing import ACTIVE, CURRENT, barred_to, remember, update_memory
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.tables.knowledge import memories, reflections
from dreamkin_memory.store.transactions import Store

_DAY = timedelta(days=1)
_BORNE_OUT = (None, DoubtReason.UNCLEAR)  # a portrait's sentences may say "she"


@dataclass(frozen=True)
class _Inventory:
    """A mind's active memories as one stage finds them."""

    active: list[Memory]
    usable: list[Memory]  # not barred
    new: int  # since the stage last ran
    outdated: set[ItemId]  # those that rest on a belief which has since been superseded
    person: str | None


@dataclass(frozen=True)
class Reflector:
    store: Store
    model: ChatModel
    settings: DreamSettings
    mind: Mind
    now: datetime
    zone: tzinfo

    async def run(self) -> list[str]:
        """Return a line for each stage whose answer could not be used. It is tried again another day."""
        faults = []
        stages: dict[str, Callable[[_Inventory], Awaitable[list[Thought] | None]]] = {
            "associate": self._associate,
            "refine": self._refine,
        }
        if self.mind.story:  # musing would add to its canon
            stages = {}
        for stage, think in stages.items():
            try:
                inventory = await self.store.read(self._read_inventory, stage)
                if inventory and (thoughts := await think(inventory)) is not None:
                    await self.store.write(self._keep, stage, inventory, thoughts)
            except (InvalidAnswerError, CapReachedError) as error:
                await self.store.write(self._mark, stage, None)
                faults.append(str(error))
            except StaleSourceError:
                continue
        await self.store.write(self._fade)
        return faults

    async def _associate(self, inventory: _Inventory) -> list[Thought] | None:
        if not self.model.profile.can_judge or inventory.new < associate.NEW_MEMORIES:
            return None
        if not (shown := associate.choose_distant(inventory.usable, Random(inventory.active[-1].id))):
            return None
        request = associate.association(self.mind, shown, self.zone)
        answer, _ = await ask_for(associate.Association, self.model, request)
        return [Thought(each) for each in associate.wonderings(answer, shown, inventory.active)]

    async def _refine(self, inventory: _Inventory) -> list[Thought] | None:
        drawn = any(
            each.form is Form.PORTRAIT and each.id not in inventory.outdated for each in inventory.active
        )
        sound = [each for each in inventory.usable if each.id not in inventory.outdated]
        shown = refine.choose_weightiest(sound, self.mind.name, self.now)
        if not shown or (drawn and inventory.new < refine.NEW_MEMORIES):
            return None
        if not self.model.profile.can_judge:
            return refine.portrait(refine.sketch(shown), shown[: refine.FEWEST_FACTS], inventory.active)
        request = refine.reflection(self.mind, inventory.person, shown, self.zone)
        answer, _ = await ask_for(refine.Reflection, self.model, request)
        unsure = refine.unconfirmed(answer, shown)
        await self.store.read(require_unchanged, shown)
        findings = await look_again(self.model, self.mind, shown, unsure, Zones(self.zone, {}))
        vouched = [unsure[at].text for at, finding in findings.items() if finding.doubt in _BORNE_OUT]
        return refine.thoughts(answer, shown, inventory.active, vouched)

    def _fade(self, db: Connection) -> None:
        inventory = self._read_inventory(db, "fade")
        if inventory is None:
            return
        unsound = [
            each
            for each in inventory.active
            if each.id in inventory.outdated
            and each.kind is MemoryKind.INSIGHT
            and not (each.at_hand or each.pinned)
        ]
        sound = [each for each in inventory.active if each not in unsound]
        fading = fade(sound, self.settings.most_memories, self.now, barred_to(db, self.mind.id))
        for memory in (*unsound, *fading.archived):
            update_memory(db, memory.id, archived=True)
        self._keep(db, "fade", inventory, [Thought(each) for each in fading.merged])

    def _read_inventory(self, db: Connection, stage: str) -> _Inventory | None:
        last = db.execute(select(reflections).filter_by(mind_id=self.mind.id, stage=stage)).first()
        if last and self.now - last.at < _DAY:
            return None
        active, barred = inner_gate(self.mind).memories(db, ACTIVE), barred_to(db, self.mind.id)
        person = get_circle(db, self.mind.circle).person
        on_past = (
            select(derivations.c.derived_id)
            .join(memories, memories.c.id == derivations.c.source_id)
            .where(memories.c.mind_id == self.mind.id, ~CURRENT, derivations.c.role == Role.CITED)
        )
        inferred = {each.id for each in active if each.dreamt_at and each.kind is MemoryKind.INSIGHT}
        inventory = _Inventory(
            active,
            usable=[each for each in active if each.id not in barred],
            new=sum(each.id > (last.through_id if last else 0) for each in active),
            outdated=inferred.intersection(db.scalars(on_past)),
            person=get_person(db, person).name if person else None,
        )
        return inventory if active else None

    def _keep(self, db: Connection, stage: str, inventory: _Inventory, thoughts: Sequence[Thought]) -> None:
        barred = barred_to(db, self.mind.id)
        newest = inventory.active[-1].id
        for thought in thoughts:
            new_memory = thought.new_memory
            if barred.intersection(source.id for source in new_memory.sources):
                raise StaleSourceError
            things = () if new_memory.form is Form.PORTRAIT else things_in(db, self.mind.id, new_memory.text)
            newest = remember(db, self.mind, replace(new_memory, dreamt_at=self.now, things=things))
            if thought.replaces:
                require_unchanged(db, [thought.replaces])
                supersede(db, thought.replaces.id, newest)
        if not self._mark(db, stage, newest):
            raise StaleSourceError

    def _mark(self, db: Connection, stage: str, through: ItemId | None) -> bool:
        """Return False if another process has run the stage meanwhile."""
        key = {"mind_id": self.mind.id, "stage": stage}
        last = db.execute(select(reflections).filter_by(**key).with_for_update()).first()
        db.execute(delete(reflections).filter_by(**key))
        through_id = through or (last.through_id if last else 0)
        db.execute(insert(reflections).values(**key, at=self.now, through_id=through_id))
        return last is None or self.now - last.at >= _DAY
