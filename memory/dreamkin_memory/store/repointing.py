"""Makes the rows that refer to one person, circle or mind refer to another."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Table, UniqueConstraint, delete, exists, update

from dreamkin_memory.store.columns import metadata


def references_to(table: Table) -> list[Column[Any]]:
    """List every column that holds the id of a row in a table."""
    return [column for each in metadata.sorted_tables for column in each.c if column.references(table.c.id)]


def repoint(db: Connection, column: Column[Any], old: int, new: int, *only: ColumnElement[bool]) -> None:
    """Change a reference. Where only one row may exist and both have one, that of `new` stays."""
    table, twin = column.table, column.table.alias()
    for key in (
        table.primary_key,
        *(each for each in table.constraints if isinstance(each, UniqueConstraint)),
    ):
        if key.columns.contains_column(column):
            same = [twin.c[other.name] == other for other in key.columns if other is not column]
            taken = exists().where(twin.c[column.name] == new, *same)
            db.execute(delete(table).where(column == old, taken, *only))
    db.execute(update(table).where(column == old, *only).values({column: new}))
