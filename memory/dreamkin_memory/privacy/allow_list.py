"""Stores who has been allowed to use the bot or blocked from it, everywhere or in one server."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, insert, select

from dreamkin_memory.base.types import PersonId
from dreamkin_memory.log.people import Address
from dreamkin_memory.store.tables.audience import admissions, memberships, places

EVERYWHERE = ""
_RULINGS = select(admissions.c.allowed).where(
    admissions.c.server == bindparam("server"), admissions.c.subject.in_(bindparam("subjects"))
)
_IN_USE = (
    select(places.c.id)
    .where(
        places.c.platform == bindparam("platform"),
        places.c.server == bindparam("outside_id"),
        places.c.enabled,
    )
    .limit(1)
)
_MEMBER = (
    select(memberships.c.circle_id)
    .where(
        memberships.c.person_id == bindparam("person"),
        memberships.c.circle_id == places.c.circle_id,
        places.c.enabled,
        (places.c.platform + ":" + places.c.server).not_in(
            select(admissions.c.server).where(
                admissions.c.subject.in_(bindparam("names")), ~admissions.c.allowed
            )
        ),
    )
    .limit(1)
)


def rule_on(db: Connection, server: str, subject: Address, *, allowed: bool) -> None:
    db.execute(delete(admissions).filter_by(server=server, subject=str(subject)))
    db.execute(insert(admissions).values(server=server, subject=str(subject), allowed=allowed))


def rulings_on(db: Connection, server: str, subjects: set[str]) -> set[bool]:
    return set(db.scalars(_RULINGS, {"server": server, "subjects": list(subjects)}))


def is_member_anywhere(db: Connection, person: PersonId | None, accounts: Collection[str]) -> bool:
    """Whether a person belongs to a group in which the bot is on, and is not blocked there."""
    return bool(db.scalar(_MEMBER, {"person": person, "names": list(accounts)}))


def is_in_use(db: Connection, server: Address) -> bool:
    """Whether the bot is switched on anywhere in a server or group."""
    return bool(db.scalar(_IN_USE, vars(server)))
