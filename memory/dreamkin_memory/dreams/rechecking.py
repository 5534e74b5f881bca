"""After an erasure, checks that the memories of the calls that saw the erased words owe nothing to them.

A model can use what it does not cite. So the next dream checks those memories on their own sources, and
erases any that say more, to be dreamt again. Until then they stay in use.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from sqlalchemy import Connection, select

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.types import ChatModel, CircleId, ItemId
from dreamkin_memory.dreams.batching import Zones
from dreamkin_memory.dreams.stages.second_look import Statement, look_again
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.date_rewriting import without_dates
from dreamkin_memory.language.grounding import draws_on, inventions
from dreamkin_memory.log.derivation import require_unchanged
from dreamkin_memory.log.minds import Mind, get_mind
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.memories.doubts import DoubtReason
from dreamkin_memory.memories.dream_calls import memories_to_recheck, note_rechecked
from dreamkin_memory.memories.queries import memories_among
from dreamkin_memory.privacy.erasure import erase_for_redreaming
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.transactions import Store, batches

_AT_ONCE = 20
_BORROWED = (DoubtReason.ABSENT, DoubtReason.DIFFERENT)  # it says more than its own sources do


@dataclass(frozen=True)
class Rechecker:
    """Checks a circle's waiting memories. One that fails is erased, and its scene is dreamt again."""

    store: Store
    model: ChatModel
    zone: tzinfo
    now: datetime

    async def run(self, circle: CircleId) -> None:
        for mind_id, waiting in (await self.store.read(memories_to_recheck, circle)).items():
            mind = await self.store.read(get_mind, mind_id)
            for batch in batches(waiting, _AT_ONCE):
                checked = await self.store.read(_with_sources, mind, batch)
                statements = [
                    Statement(each.kind, f"{each.text} ({each.gist})" if each.gist else each.text, sources)
                    for each, sources in checked
                ]
                evidence = sorted(
                    {source for each in statements for source in each.sources},
                    key=lambda each: (each.said_at, each.id),
                )
                findings = await look_again(self.model, mind, evidence, statements, Zones(self.zone, {}))
                failed = [
                    memory.id
                    for at, (memory, sources) in enumerate(checked)
                    if (
                        findings[at].doubt in _BORROWED
                        if at in findings
                        else self._adds(memory, sources, mind)
                    )
                ]
                try:
                    await self.store.write(self._settle, batch, failed, evidence)
                except StaleSourceError:
                    return  # more was erased meanwhile, and these still wait

    def _adds(self, memory: Memory, sources: Sequence[Message | Memory], mind: Mind) -> bool:
        """With no verdict, a memory stands only if its matter, names and numbers are in its sources."""
        names = " ".join([mind.name, *(each.speaker.name for each in sources if isinstance(each, Message))])
        said = " ".join([names, *(each.text for each in sources)])
        days = [each.said_at.astimezone(self.zone).date() for each in sources]
        text = without_dates(memory.text, [*days, *([memory.when.day] if memory.when else [])])
        return bool(inventions(text, said)) or not draws_on(text, said, besides=names)

    def _settle(
        self, db: Connection, batch: list[ItemId], failed: list[ItemId], evidence: Sequence[Message | Memory]
    ) -> None:
        require_unchanged(db, evidence)
        if failed:
            erase_for_redreaming(db, failed, self.now)
        note_rechecked(db, batch)


def _with_sources(
    db: Connection, mind: Mind, wanted: Sequence[ItemId]
) -> list[tuple[Memory, list[Message | Memory]]]:
    """Read memories with their sources, but for those that are pinned or whose lines have expired."""
    gate, found = inner_gate(mind), []
    for memory in memories_among(db, gate, wanted):
        cited = db.scalars(select(derivations.c.source_id).filter_by(derived_id=memory.id)).all()
        sources = gate.lasting(db, cited)
        if sources and len(sources) == len(cited) and not memory.pinned:
            found.append((memory, list(sources.values())))
    return found
