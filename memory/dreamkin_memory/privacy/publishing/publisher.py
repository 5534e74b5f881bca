"""The one place where the public database is written.

It never holds what the private one has not committed as published. Rows leave it before the private
transaction that ends them commits, and enter it only after the one that publishes them has. So a crash
between the two can only leave it short, until the installation is next opened.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from sqlalchemy import Connection, delete, exists, or_, select, update

from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.gate import AS_SAID, LASTING, inner_gate
from dreamkin_memory.log.minds import Mind, read_minds
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.privacy.publishing.contributors import Contributors
from dreamkin_memory.privacy.publishing.diary_file import (
    DIARY_LINE,
    DIARY_MEMORY,
    DiaryRow,
    discard_draft,
    read_diary,
    write_diary,
)
from dreamkin_memory.privacy.publishing.flags import add_voices, not_consenting, unpublish
from dreamkin_memory.store.tables.audience import characters, minds
from dreamkin_memory.store.tables.conversations import items, messages
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import (
    diary_consents,
    publications,
    published_facets,
    published_voices,
)
from dreamkin_memory.store.transactions import Store

logger = logging.getLogger(__name__)

_FICTION = "(Fiction, from a story) "  # in the text itself, so that no page or prompt can leave it out
_UNCHECKED = publications.c.checked_revision.is_distinct_from(publications.c.revision)


@dataclass(frozen=True)
class Publisher:
    """Writes the public database.

    Its work is done in writing transactions, which is how processes take turns at the file.
    """

    folder: Path
    zone: tzinfo

    def retract(self, db: Connection) -> None:
        """Take out of the public database all that is no longer published.

        The store calls this before it commits an erasure, an edit, or anything else that unpublishes.
        """
        _let_lapse(db)
        if self.folder.is_dir():
            held = self._held()
            standing = {_dateless(row) for row in self._rows(db)} if held else set()
            self._replace(held, [row for row in held or () if _dateless(row) in standing])

    def issue(self, store: Store) -> None:
        """Bring the public database up to date. Nothing is written while it is."""
        with store.reading() as db:
            if not _any_unchecked(db) and self._held() == list(self._rows(db)):
                return
        with store.writing() as db:
            _let_lapse(db)
            _check_again(db)
            self._replace(self._held(), list(self._rows(db)))

    def line_row(self, mind: Mind, line: Message) -> DiaryRow:
        """A line as a visitor is given it."""
        day = line.said_at.astimezone(self.zone).date().isoformat()
        own, text = line.speaker.character == mind.character, _worded(mind, line)
        return DiaryRow(mind.character, mind.name, DIARY_LINE, text, line.scene, day, line.speaker.name, own)

    def _held(self) -> list[DiaryRow] | None:
        """Read what the public database holds now.

        None if the file is unreadable, and so must be replaced whatever it holds.
        """
        try:
            return read_diary(self.folder)
        except StoreError:
            return None

    def _replace(self, held: list[DiaryRow] | None, rows: list[DiaryRow]) -> None:
        try:
            discard_draft(self.folder)
            if rows != held:
                write_diary(self.folder, rows)
        except OSError as error:
            fault = (
                f"Cannot write the diary in {self.folder}: {error.strerror}. Check its disk and permissions."
            )
            left = self._held()
            if left is None or not set(left) <= set(rows):
                raise StoreError(fault) from None
            logger.warning("%s", fault)  # it shows too little, which is no reason to stop an erasure

    def _rows(self, db: Connection) -> Iterator[DiaryRow]:
        facets = (
            select(published_facets, characters.c.name).join(characters).where(~published_facets.c.taken_down)
        )
        for facet in db.execute(
            facets.order_by(*published_facets.c["character_id", "position", "digest"])
        ).all():
            yield DiaryRow(facet.character_id, facet.name, facet.kind, facet.text)
        for mind in read_minds(db, minds.c.id.in_(select(publications.c.mind_id))):
            gate, chosen = inner_gate(mind), select(publications.c.item_id).filter_by(mind_id=mind.id)
            for memory in gate.memories(db, memories.c.id.in_(chosen)):
                day = memory.first_said_at.astimezone(self.zone).date().isoformat()
                yield DiaryRow(mind.character, mind.name, DIARY_MEMORY, _worded(mind, memory), memory.id, day)
            for line in gate.messages(db, messages.c.id.in_(chosen), LASTING, order=AS_SAID):
                yield self.line_row(mind, line)


def _worded(mind: Mind, item: Message | Memory) -> str:
    return _FICTION + item.text if mind.story else item.text


def _any_unchecked(db: Connection) -> bool:
    return db.scalar(select(publications.c.item_id).where(_UNCHECKED).limit(1)) is not None


def _check_again(db: Connection) -> None:
    """Check the consent to items that have new words, or that an earlier release published."""
    for mind in read_minds(db, minds.c.id.in_(select(publications.c.mind_id).where(_UNCHECKED))):
        gate, finder = inner_gate(mind), Contributors(db, mind.circle)
        due = select(publications.c.item_id).filter_by(mind_id=mind.id).where(_UNCHECKED)
        found: list[Message | Memory] = [
            *gate.memories(db, memories.c.id.in_(due)),
            *gate.messages(db, messages.c.id.in_(due)),
        ]
        for item in found:
            contributors = finder.to(item)
            if not_consenting(db, contributors, None):
                unpublish(db, mind, [item.id])
            else:
                add_voices(db, item.id, contributors)
    db.execute(update(publications).where(_UNCHECKED).values(checked_revision=publications.c.revision))


def _let_lapse(db: Connection) -> None:
    """Turn off each flag whose item has been edited, replaced or expired, or has lost someone's consent."""
    item = publications.c.item_id
    if db.scalar(select(item).limit(1)) is not None:
        agreed = exists().where(
            diary_consents.c.person_id == published_voices.c.person_id,
            diary_consents.c.circle_id == published_voices.c.circle_id,
        )
        lapsed = or_(
            exists().where(items.c.id == item, items.c.revision != publications.c.revision),
            exists().where(messages.c.id == item, messages.c.text.is_(None)),
            exists().where(memories.c.id == item, memories.c.superseded_by.is_not(None)),
            item.in_(select(published_voices.c.item_id).where(~agreed)),
        )
        db.execute(delete(publications).where(lapsed))
    db.execute(delete(published_voices).where(published_voices.c.item_id.not_in(select(item))))


def _dateless(row: DiaryRow) -> tuple[object, ...]:
    """Reduce a row to what identifies it.

    A date can move, as with the time zone, which is no reason to take a row down.
    """
    return row.character, row.kind, row.entry, row.speaker, row.text
