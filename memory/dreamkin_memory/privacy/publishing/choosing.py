"""The author's choice among the lines of a conversation: which may go in the diary, and which are to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from dreamkin_memory.base.types import ItemId, MindId, PersonId
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Consent, Message
from dreamkin_memory.memories.beliefs import EVIDENCE
from dreamkin_memory.privacy.publishing.contributors import Contributor, Contributors
from dreamkin_memory.privacy.publishing.flags import (
    leave_out,
    left_out_among,
    let_back_in,
    not_consenting,
    publish,
    published_of,
)
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import publications


@dataclass(frozen=True)
class OfferedLine:
    message: Message
    published: bool
    left_out: bool
    refusing: set[Contributor]

    @property
    def eligible(self) -> bool:
        return self.published or (not self.refusing and self.message.consent is Consent.GIVEN)


def offer_lines(
    db: Connection, mind: Mind, lines: Sequence[Message], author: PersonId | None
) -> list[OfferedLine]:
    published, kept_out = published_of(db, mind), left_out_among(db, (line.id for line in lines))
    finder = Contributors(db, mind.circle)
    return [
        OfferedLine(
            line, line.id in published, line.id in kept_out, not_consenting(db, finder.to(line), author)
        )
        for line in lines
    ]


def choose_lines(
    db: Connection,
    mind: Mind,
    offered: Sequence[OfferedLine],
    chosen: Collection[int],
    author: PersonId | None,
    now: datetime,
) -> None:
    """Publish the chosen lines, and leave out the others that could have been."""
    eligible = [line.message for line in offered if line.eligible]
    wanted = [line for line in eligible if line.id in chosen]
    leave_out(db, [line.id for line in eligible if line.id not in chosen])
    let_back_in(db, [line.id for line in wanted])
    publish(db, mind, wanted, author, now)


def published_memories_from(db: Connection, lines: Collection[ItemId]) -> list[tuple[MindId, ItemId]]:
    """Find the published memories that rest on some lines. Leaving the lines out does not take these down."""
    resting = select(derivations.c.derived_id).where(
        derivations.c.source_id.in_(lines), derivations.c.role.in_(EVIDENCE)
    )
    found = select(*publications.c["mind_id", "item_id"]).join(
        memories, memories.c.id == publications.c.item_id
    )
    return list(db.execute(found.where(memories.c.id.in_(resting)).order_by(memories.c.id)))
