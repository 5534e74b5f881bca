"""Where the truth is kept."""

import re
from typing import Annotated
from urllib.parse import quote, unquote

from pydantic import AfterValidator, Field, SecretStr
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from dreamkin_memory.section import Section

_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(?:([^:/]*)(?::(.*))?@)?([^@]*)", re.IGNORECASE)


def postgres_url(given: SecretStr) -> SecretStr:
    """A password is all that comes before the last @, so that no part of it is ever taken for a host."""
    wrong = ValueError("write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE.")
    if not (parts := _URL.fullmatch(given.get_secret_value().strip())):
        raise wrong
    user, password, server = parts.groups()
    login = ":".join(quote(unquote(part), safe="") for part in (user, password) if part is not None)
    url = f"postgresql://{login}{'@' if login else ''}{server}"
    try:
        named = make_url(url).database
    except (ArgumentError, ValueError):
        raise wrong from None
    if not named:
        raise wrong
    return SecretStr(url)


class DatabaseSettings(Section):
    """The database. The default is an encrypted SQLite file in the data folder."""

    url: Annotated[SecretStr, AfterValidator(postgres_url)] | None = Field(
        None, examples=["postgresql://dreamkin:PASSWORD@localhost:5432/dreamkin"]
    )
    """A PostgreSQL database, which needs an encrypted volume. `dreamkin move` takes what you have there."""

    connections: int = Field(8, ge=1, le=100)
    """How many connections to PostgreSQL each process keeps open. It opens more for a moment if it must."""

    stall_seconds: float = Field(30, ge=0.1, le=3600)
    """A process that falls silent for this long in the middle of a write to PostgreSQL loses that write."""
