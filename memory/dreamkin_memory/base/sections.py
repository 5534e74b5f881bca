"""The base class of every section of the settings, and the sections that this package obeys."""

import re
from typing import Annotated, Literal
from urllib.parse import quote, unquote, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, HttpUrl, SecretStr
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

Care = Literal["quick", "checked", "letter"]

_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(?:([^:/]*)(?::(.*))?@)?([^@]*)", re.IGNORECASE)


def _fits_a_header(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it holds a character that no key or token has. Copy it again.")
    return SecretStr(text)


Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]


class Section(BaseModel):
    """The docstring under each field is its explanation in `config.example.toml`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )


def postgres_url(given: SecretStr) -> SecretStr:
    """Check and normalise a PostgreSQL URL.

    A password is all that comes before the last @, so that no part of it is ever taken for a host.
    """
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

    connections: int = Field(16, ge=1, le=100)
    """How many connections to PostgreSQL each process keeps open, and how many circles it writes at once."""

    stall_seconds: float = Field(30, ge=0.1, le=3600)
    """A process that falls silent for this long in the middle of a write to PostgreSQL loses that write."""


def _with_qdrants_port(url: object) -> object:
    if not isinstance(url, str):
        return url
    parts = urlsplit(url.strip())
    bare = parts.scheme == "http" and parts.hostname and parts.port is None
    return parts._replace(netloc=f"{parts.netloc}:6333").geturl() if bare else url


class QdrantSettings(Section):
    """Where vectors are searched. The database holds them all, so this index can be lost or moved freely."""

    url: Annotated[HttpUrl, BeforeValidator(_with_qdrants_port)] | None = Field(
        None, examples=["http://localhost:6333"]
    )
    """A Qdrant server, which needs an encrypted volume. With no port, http means 6333 and https 443."""

    api_key: Token | None = Field(None, examples=["..."])
    """The server's API key."""

    prefix: str = Field("dreamkin", pattern=r"^[\w-]+$")
    """The start of every collection's name. Installations that share a server each need their own."""

    collections: int = Field(300, ge=1)
    """Past this many on the server, those of minds idle for 15 minutes are dropped until they are needed."""

    loaded_minds: int = Field(256, ge=1)
    """How many minds stay loaded. The least recently used is dropped, and reloads when it is needed."""

    loaded_items: int = Field(200_000, ge=1)
    """How many messages and memories those minds may have between them."""

    @property
    def address(self) -> str:
        """The URL as it may be shown, without any password."""
        return f"{self.url.scheme}://{self.url.host}:{self.url.port}" if self.url else ""


class RecallSettings(Section):
    """What is brought back from the past for a reply."""

    items: int | None = Field(None, ge=0, le=500, examples=[60])
    """The most memories and old messages that one prompt holds. Unset, it follows `reply.prompt_tokens`."""

    tokens: int | None = Field(None, ge=50, examples=[2000])
    """Their budget. Unset, it is a sixth of the prompt, and more when a whole day is asked for."""

    core_tokens: int | None = Field(None, ge=0, examples=[1200])
    """The budget for the core memories, which are in every prompt. Unset, it is a tenth of the prompt."""

    cooldown_days: float = Field(5, ge=1, le=365)
    """How long a character waits before it brings the same thing up again, unless it is asked."""


class DreamSettings(Section):
    """Dreams turn finished scenes into memories. A scene ends after 30 minutes of quiet."""

    every_minutes: float = Field(10, gt=0)
    """How often to look for scenes that have ended. Looking makes no model call."""

    tokens: int = Field(3000, ge=200)
    """The most conversation that one call reads. A longer scene is dreamt in parts."""

    gather_hours: float = Field(36, ge=0)
    """After a dream, short scenes wait up to this long to share a call. Recall finds them meanwhile."""

    long_import: int = Field(500, ge=0)
    """More imported messages than this are dreamt only once you have seen the cost and agreed."""

    most_memories: int = Field(800, ge=10)
    """The active memories that one mind keeps. Past that, the weakest are merged or archived."""

    blur: bool = True
    """Whether faded memories come back vaguely: first without who said it, and then as a gist."""
