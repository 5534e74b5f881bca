"""Writes the running summary of what has scrolled out of a mind's view of a place."""

from collections.abc import Sequence

from sqlalchemy import Connection, insert

from dreamkin_memory.log.derivation import ItemKind, Source, derive, new_item
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Message, Summary, SummaryKind
from dreamkin_memory.store.tables.conversations import summaries


def extend_summary(
    db: Connection,
    mind: Mind,
    earlier: Summary | None,
    lines: Sequence[Message],
    text: str,
    kind: SummaryKind = SummaryKind.SUMMARY,
) -> None:
    """Store a new summary.

    Earlier summaries are kept: when a line is erased, the last one from before it takes over.
    """
    summary = new_item(db, ItemKind.SUMMARY)
    derive(db, summary, [Source(source) for source in (earlier, *lines) if source])
    last = lines[-1]
    db.execute(
        insert(summaries).values(
            id=summary, mind_id=mind.id, place_id=last.place, through_id=last.id, text=text, kind=kind
        )
    )
