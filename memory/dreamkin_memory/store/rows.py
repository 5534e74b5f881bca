"""Reads and writes rows by the values of their columns.

Building a statement takes three times as long as running it, and a reply runs scores of them. These are built
once. Any other that every reply runs is a constant with `bindparam`s, for the same reason.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    ColumnElement,
    Connection,
    Delete,
    Insert,
    Integer,
    Row,
    Select,
    Table,
    Update,
    any_,
    bindparam,
)

AnyRow = Row[*tuple[Any, ...]]

_IDS = ARRAY(Integer).with_variant(JSON(), "sqlite")


def among_ids(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """Match a list of ids that is bound by name. With `IN`, each length would be prepared and kept anew."""
    return column == any_(bindparam(name, type_=_IDS))


def find_rows(db: Connection, table: Table, /, **match: object) -> Sequence[AnyRow]:
    """Read the rows that match, in order of primary key. As in SQL, `None` matches nothing."""
    return db.execute(_selecting(table, tuple(match)), _bound(match)).all()


def find_row(db: Connection, table: Table, /, **match: object) -> AnyRow | None:
    return db.execute(_selecting(table, tuple(match)), _bound(match)).first()


def get_row(db: Connection, table: Table, /, **match: object) -> AnyRow:
    """A row that must be there."""
    return db.execute(_selecting(table, tuple(match)), _bound(match)).one()


def add_row(db: Connection, table: Table, /, **values: object) -> int:
    """Insert a row, and return its id."""
    return int(db.execute(_numbering(table), values).scalar_one())


def add_rows(db: Connection, table: Table, /, *rows: Mapping[str, object]) -> None:
    if rows:
        db.execute(_inserting(table), rows)


def change_rows(db: Connection, table: Table, match: Mapping[str, object], /, **values: object) -> int:
    """Update the rows that match, and return how many there were."""
    return db.execute(_updating(table, tuple(match)), _bound(match) | values).rowcount


def drop_rows(db: Connection, table: Table, /, **match: object) -> int:
    """Delete the rows that match, and return how many there were."""
    return db.execute(_deleting(table, tuple(match)), _bound(match)).rowcount


def _bound(match: Mapping[str, object]) -> dict[str, object]:
    return {f"its_{name}": value for name, value in match.items()}


def _matching(table: Table, names: Sequence[str]) -> list[ColumnElement[bool]]:
    return [table.c[name] == bindparam(f"its_{name}") for name in names]


@cache
def _selecting(table: Table, names: tuple[str, ...]) -> Select[*tuple[Any, ...]]:
    return table.select().where(*_matching(table, names)).order_by(*table.primary_key)


@cache
def _inserting(table: Table) -> Insert:
    return table.insert()


@cache
def _numbering(table: Table) -> Insert:
    return table.insert().returning(table.c.id)


@cache
def _updating(table: Table, names: tuple[str, ...]) -> Update:
    return table.update().where(*_matching(table, names))


@cache
def _deleting(table: Table, names: tuple[str, ...]) -> Delete:
    return table.delete().where(*_matching(table, names))
