"""The settings of processes, backups, monitoring, the studio and the diary."""

from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from dreamkin_memory import Section, Token


class WorkSettings(Section):
    """How replies and dreams are shared between processes. One process needs none of this."""

    redis_url: Token | None = Field(None, examples=["redis://:password@localhost:6379/0"])
    """A Redis server, through which processes wake each other and share rate limits. Without one, they find
    work at their next sweep. Give each installation its own database number."""

    replies_at_once: int = Field(256, ge=1, le=10_000)
    """The most replies that one worker writes at a time."""

    dreams_at_once: int = Field(2, ge=0, le=1000)
    """The most circles that one worker dreams for at a time. With 0, it leaves dreams to other workers."""

    sweep_seconds: float = Field(1, ge=0.05, le=10)
    """How often a process looks in the database for work that it was not told of."""

    lease_seconds: float = Field(20, ge=1, le=3600)
    """How long a process may be silent before others take over its work."""

    stop_seconds: float = Field(7, ge=0, le=3600)
    """How long a process that is told to stop waits for the replies that it is writing. Sending may take
    two seconds more."""

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not _names_a_server(url.get_secret_value()):
            raise ValueError(
                "write it as redis://:password@host:6379/0, or rediss:// for TLS. "
                "Percent-encode any / ? # or @ in the password."
            )
        return url


def _names_a_server(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("redis", "rediss") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # its text may hold part of the password
        return False
    return (reachable and (parts.path.strip("/") or "0").isdecimal()) or parts.scheme == "unix"


class BackupSettings(Section):
    """The backups that Dreamkin makes by itself. They hold what has been erased since, so they expire."""

    daily: bool = False
    """Have a running bot make one every 24 hours."""

    before_upgrade: bool = True
    """Make one before a new release migrates the database, and do not migrate if that fails."""

    keep_days: int = Field(7, ge=1, le=3650)
    """How long each is kept, as is a damaged database that a restore has set aside. /privacy says so."""

    folder: Path = Field(Path("backups"), examples=["/mnt/backups/dreamkin"])
    """Where they are kept: within the data folder, or better a full path on another disk. Give each
    installation its own."""


class MonitoringSettings(Section):
    """Health, metrics and logs of `dreamkin run`. None of them holds anything that was said."""

    port: int | None = Field(None, ge=1, le=65_535, examples=[9464])
    """Serve /health, and /metrics for Prometheus, on this port. Each process on a machine needs its own."""

    host: str = Field("127.0.0.1", min_length=1)
    """The address to serve them on. They ask for no password."""

    log_format: Literal["text", "json"] = "text"
    """With "json", each line of the log is one object."""


class StudioSettings(Section):
    """The private pages, served by `dreamkin studio` or `dreamkin run --studio`."""

    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. Nothing is encrypted on the way, so change it only inside a container."""

    port: int = Field(8420, ge=0, le=65_535)
    """With 0, any free port is taken."""

    host_names: tuple[str, ...] = Field((), examples=[["studio.example.org"]])
    """The host names by which a proxy of yours reaches it. Any other than localhost is refused."""

    author: str | None = Field(None, min_length=1, max_length=80, examples=["discord:123"])
    """Who you are: a name, or your account. The default is your login name, as in `dreamkin chat`."""


class ApiSettings(Section):
    """The OpenAI-compatible API, served by `dreamkin api` or `dreamkin run --api`."""

    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. Keys are not encrypted on the way, so beyond this machine use an HTTPS
    proxy."""

    port: int = Field(8422, ge=0, le=65_535)
    """With 0, any free port is taken."""


class DiarySettings(Section):
    """The public pages, which show only what has been published in the studio."""

    enabled: bool = False
    """Serve it beside the studio. `dreamkin diary` serves it alone, whatever this says."""

    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. Put a proxy with HTTPS in front of it."""

    port: int = Field(8421, ge=0, le=65_535)
    """It never shares a port with the studio."""

    host_names: tuple[str, ...] = Field((), examples=[["diary.example.org"]])
    """The host names by which visitors reach it. Any other than localhost is refused."""

    proxies: tuple[str, ...] = ("127.0.0.1", "::1")
    """The addresses or networks of the proxies whose word is taken for a visitor's address."""

    daily_tokens: int = Field(100_000, ge=0)
    """What all visitors together may spend on talk in a day. With 0, they can only read."""

    messages_a_minute: int = Field(5, ge=1, le=1000)
    """For each visitor's address. All visitors together may send ten times as many."""
