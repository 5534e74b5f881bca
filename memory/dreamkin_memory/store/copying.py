"""Copies every table from one database to another, of either kind, a batch at a time, and checks the copy."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, Connection, Select, Table, bindparam, func, null, select, update

from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.base.types import Progress
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.tables import metadata

_BATCH = 1000


@dataclass(frozen=True)
class Fingerprint:
    rows: int
    digest: str


def copy_tables(
    source: Connection, target: Connection, progress: Progress | None = None, tables: Sequence[Table] = ()
) -> int:
    """Fill empty tables, read them back, and raise unless they equal the source's. Return how many rows.

    Progress counts each row twice: when it is written, and when it is read back.
    """
    tables = tables or metadata.sorted_tables
    total = sum(source.execute(select(func.count()).select_from(table)).scalar_one() for table in tables)
    done = 0

    def advance(rows: int) -> None:
        nonlocal done
        done += rows
        if progress:
            progress(done // 2, total)

    for table in tables:
        for rows in _copy(source, target, table):
            advance(rows)
        original, copy = fingerprint(source, table), fingerprint(target, table)
        if copy != original:
            raise StoreError(
                f"The copy of the table {table.name} ({copy.rows:,} rows) is not the same as the original "
                f"({original.rows:,} rows), so nothing was kept. Please report this."
            )
        advance(copy.rows)
    return total


def fingerprint(db: Connection, table: Table) -> Fingerprint:
    """Digest a table's rows. Equal rows give an equal digest in either kind of database."""
    digest, rows = hashlib.sha256(), 0
    for batch in _batches(db, _whole(table)):
        digest.update(repr([tuple(row) for row in batch]).encode())
        rows += len(batch)
    return Fingerprint(rows, digest.hexdigest())


def is_empty(db: Connection) -> bool:
    return not any(db.execute(select(table).limit(1)).first() for table in metadata.sorted_tables)


def _copy(source: Connection, target: Connection, table: Table) -> Iterator[int]:
    """Copy one table. A row may link to a later one of its own table, so such links are filled in last."""
    inward = [key.parent for key in table.foreign_keys if key.column.table is table]
    for batch in _batches(source, _whole(table)):
        rows = [_values(table, row) | {column.name: None for column in inward} for row in batch]
        target.execute(table.insert(), rows)
        yield len(batch)
    for column in inward:
        linking = update(table).where(table.c.id == bindparam("row")).values({column: bindparam("to")})
        for batch in _batches(source, select(table.c.id, column).where(column.is_not(None))):
            target.execute(linking, [{"row": row, "to": to} for row, to in batch])


def _whole(table: Table) -> Select[*tuple[Any, ...]]:
    """Select a table's rows so that nothing is lost in copying.

    JSON's null and SQL's are both read as None, so one more column tells them apart.
    """
    unset = [
        column.is_(None).label(f"no_{column.name}") for column in table.c if isinstance(column.type, JSON)
    ]
    return select(table, *unset).order_by(*table.primary_key)


def _values(table: Table, row: AnyRow) -> dict[str, object]:
    read = row._asdict()
    return {name: null() if read.get(f"no_{name}") else read[name] for name in table.c.keys()}  # noqa: SIM118


def _batches(db: Connection, query: Select[*tuple[Any, ...]]) -> Iterator[Sequence[AnyRow]]:
    with db.execute(query, execution_options={"yield_per": _BATCH}) as result:
        yield from result.partitions(_BATCH)
