"""Gives PostgreSQL's types the meaning that they have in SQLite, so that no table or query need know.

Every integer has 64 bits, a sum of integers is an integer, and text sorts by code point and can hold NUL.
"""

import re
from collections.abc import Callable
from typing import Any

from psycopg.abc import Buffer
from psycopg.adapt import Loader
from sqlalchemy import Column, Dialect, Integer, PoolProxiedConnection, String, Text
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler, PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

DRIVER = "postgresql+dreamkin"

# PostgreSQL refuses NUL, so it is stored as a pair that begins with a code point that Unicode never assigns.
_ESCAPE = "\uffff"
_ESCAPED = re.compile(f"{_ESCAPE}([0{_ESCAPE}])")


def _escape(text: str | None) -> str | None:
    if isinstance(text, str) and ("\0" in text or _ESCAPE in text):
        return text.replace(_ESCAPE, _ESCAPE * 2).replace("\0", f"{_ESCAPE}0")
    return text


def _unescape(text: str | None) -> str | None:
    if text and _ESCAPE in text:
        return _ESCAPED.sub(lambda pair: "\0" if pair[1] == "0" else _ESCAPE, text)
    return text


class _AnyText(String):
    render_bind_cast = True

    def bind_processor(self, dialect: Dialect) -> Callable[[str | None], str | None]:
        return _escape

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[str | None], str | None]:
        return _unescape


class _AnyInteger(Integer):
    render_bind_cast = False  # the driver sends each number as a type that it fits


class _Numbers(Loader):
    """Reads `numeric` values, which only sums and means are, as Python numbers."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return float(digits) if b"." in digits else int(digits)


class _Types(PGTypeCompiler):
    def visit_integer(self, type_: object, **options: object) -> str:
        return "BIGINT"


class _Columns(PGDDLCompiler):
    def get_column_specification(self, column: Column[Any], **options: object) -> str:
        written: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        if isinstance(column.type, Text):
            return f'{written} COLLATE "C"'
        return written.replace(" SERIAL", " BIGSERIAL")


class SameAsSqlite(PGDialect_psycopg):
    supports_statement_cache = True
    type_compiler_cls = _Types
    ddl_compiler = _Columns
    colspecs = {**PGDialect_psycopg.colspecs, String: _AnyText, Integer: _AnyInteger}  # noqa: RUF012

    def __init__(self, **options: object) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        assert self._psycopg_adapters_map
        self._psycopg_adapters_map.register_loader("numeric", _Numbers)

    def do_rollback(self, dbapi_connection: PoolProxiedConnection) -> None:
        """End a transaction.

        A reader has nothing to undo, and at a rollback the driver forgets every prepared statement.
        """
        if dbapi_connection.read_only:
            dbapi_connection.commit()
        else:
            dbapi_connection.rollback()


registry.register(DRIVER.replace("+", "."), __name__, SameAsSqlite.__name__)
