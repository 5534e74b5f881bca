"""Dreams: the work that turns closed scenes into memories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from sqlalchemy import Connection

from dreamkin_memory.access import LASTING, inner_gate
from dreamkin_memory.asking import ask_for
from dreamkin_memory.dreamscape.consolidate import LINE_TOKENS, Proposal, consolidation
from dreamkin_memory.dreamscape.ledger import Due, due_scenes, mark_dreamt, mark_failed
from dreamkin_memory.dreamscape.settings import DreamSettings
from dreamkin_memory.dreamscape.validate import validate
from dreamkin_memory.errors import InvalidAnswerError, StaleSourceError
from dreamkin_memory.memories import Impression, remember
from dreamkin_memory.people import zone_of
from dreamkin_memory.protocols import ChatModel, Clock, Progress
from dreamkin_memory.quoting import tokens
from dreamkin_memory.records import Message
from dreamkin_memory.scenes import close_quiet_scenes, close_scenes
from dreamkin_memory.store import Store
from dreamkin_memory.store.tables.items import derivations
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.memories import memories

_SMALL_MODEL_TOKENS = 500


@dataclass
class Night:
    """What came of a round of dreams."""

    scenes: int = 0
    kept: int = 0
    dropped: int = 0
    faults: list[str] = field(default_factory=list)  # one for each scene that must be tried again


@dataclass(frozen=True)
class Dreamer:
    store: Store
    model: ChatModel
    clock: Clock
    zone: tzinfo
    settings: DreamSettings

    async def dream(self, *, asked: bool = False, progress: Progress | None = None) -> Night:
        """Dream all that is due. When `asked`, that includes open scenes and imported history.

        A model that is down raises `ModelError`; the scenes dreamt until then are kept.
        """
        if asked:
            await self.store.write(close_scenes)
        else:
            await self.store.write(close_quiet_scenes, self.clock())
        night = Night()
        waiting = await self.store.read(due_scenes, self.clock(), asked=asked)
        for done, due in enumerate(waiting):
            if progress:
                progress(done, len(waiting))
            try:
                await self._dream_scene(due, night)
            except InvalidAnswerError as error:
                await self.store.write(mark_failed, due, self.clock())
                night.faults.append(str(error))
            except StaleSourceError:
                continue  # what is left of the scene is due again, at its new revision
        return night

    async def _dream_scene(self, due: Due, night: Night) -> None:
        lines = await self.store.read(_lines_of, due)
        zone = await self.store.read(zone_of, due.mind.circle, self.zone)
        budget = min(self.settings.tokens, _SMALL_MODEL_TOKENS) if self.model.small else self.settings.tokens
        impressions: list[Impression] = []
        dropped, model = 0, None
        for part in _parts(lines, budget):
            proposal, model = await ask_for(Proposal, self.model, consolidation(due.mind.name, part, zone))
            verdict = validate(proposal, due.mind.name, part, zone)
            impressions += verdict.kept
            dropped += verdict.dropped

        def commit(db: Connection) -> int:
            new = [impression for impression in impressions if not _already_held(db, due, impression)]
            mark_dreamt(db, due, self.clock(), model=model, kept=len(new), dropped=dropped)
            for impression in new:
                remember(db, due.mind, impression)
            return len(new)

        night.kept += await self.store.write(commit)
        night.dropped += dropped
        night.scenes += 1


def _lines_of(db: Connection, due: Due) -> list[Message]:
    order = (messages.c.said_at, messages.c.id)
    return inner_gate(due.mind).messages(db, messages.c.scene_id == due.scene, LASTING, order=order)


def _parts(lines: Sequence[Message], budget: int) -> Iterator[list[Message]]:
    part: list[Message] = []
    spent = 0
    for line in lines:
        cost = min(tokens(line.text), LINE_TOKENS) + 6
        if part and spent + cost > budget:
            yield part
            part, spent = [], 0
        part.append(line)
        spent += cost
    if part:
        yield part


def _already_held(db: Connection, due: Due, impression: Impression) -> bool:
    """A revised scene is dreamt again, and the memories that outlived the revision must not be doubled."""
    cited = [source.id for source in impression.sources]
    citing = derivations.select().with_only_columns(derivations.c.derived_id)
    same_lines = memories.c.id.in_(citing.where(derivations.c.source_id.in_(cited)))
    return bool(inner_gate(due.mind).memories(db, same_lines, memories.c.kind == impression.kind, limit=1))
