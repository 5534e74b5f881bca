"""What admins have set for a whole server or group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from dreamkin_memory.log.people import Address
from dreamkin_memory.store.rows import add_rows, change_rows, find_row
from dreamkin_memory.store.tables.audience import servers


@dataclass(frozen=True)
class ServerSettings:
    moderators: Sequence[str] = ()  # accounts and roles
    aliases: Mapping[str, list[str]] = field(default_factory=dict)  # by a character's name
    locale: str | None = None  # an admin's choice
    platform_locale: str | None = None  # as its platform last gave it


def server_settings(db: Connection, server: Address) -> ServerSettings:
    row = find_row(db, servers, address=str(server))
    if row is None:
        return ServerSettings()
    return ServerSettings(row.moderators or (), row.aliases or {}, row.locale, row.platform_locale)


def change_server(db: Connection, server: Address, **columns: object) -> None:
    if not change_rows(db, servers, {"address": str(server)}, **columns):
        add_rows(db, servers, {"address": str(server), **columns})
