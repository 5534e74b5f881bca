"""Keeps a restored backup from publishing what has since been erased, unpublished or refused."""

from sqlalchemy import Connection, delete, select

from dreamkin_memory.store import recheck_before_commit
from dreamkin_memory.store.tables.publishing import diary_consents, publications, published_facets


def publish_no_more(present: Connection, past: Connection) -> None:
    """Of the flags and consents in a backup, keep those that also stand now."""
    for table in (publications, published_facets, diary_consents):
        keys = select(*table.primary_key)
        standing = set(present.execute(keys))
        for row in set(past.execute(keys)) - standing:
            past.execute(delete(table).filter_by(**row._mapping))
    recheck_before_commit(past)
