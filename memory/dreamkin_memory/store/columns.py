"""The kinds of column that the tables are built from."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Column, DateTime, Dialect, ForeignKey, Integer, MetaData, TypeDecorator

_BELONGS = "belongs"

# Constraints need names before a migration can change them.
metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


class Moment(TypeDecorator[datetime]):
    """An instant, stored as UTC and always read back with its zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def serial() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def link(
    name: str, table: str, *, optional: bool = False, key: bool = False, index: bool = False
) -> Column[Any]:
    """A column that holds the id of a row in another table."""
    return Column(name, Integer, ForeignKey(f"{table}.id"), nullable=optional, primary_key=key, index=index)


def in_story() -> Column[int]:
    """The story that a row belongs to, or 0 for real life. It is never null, so that it can be in a key."""
    return Column("story_id", Integer, nullable=False, server_default="0")


def belongs_to(
    name: str, table: str, *, optional: bool = False, key: bool = False, index: bool = False
) -> Column[Any]:
    """A link to an item, whose row is deleted when that item is erased."""
    column = link(name, table, optional=optional, key=key, index=index)
    column.info[_BELONGS] = True
    return column


def belongings() -> list[Column[Any]]:
    """Every `belongs_to` column, in an order in which their rows can be deleted."""
    return [
        column for table in reversed(metadata.sorted_tables) for column in table.c if _BELONGS in column.info
    ]
