"""API keys. Each is one more account of one person, and only its hash is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from dreamkin_memory.base.types import PersonId
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.people import Address, Person, get_person
from dreamkin_memory.privacy.stored_preferences import ConsentChoice, consent_choice, set_consent
from dreamkin_memory.store.rows import AnyRow, add_row, add_rows, drop_rows, find_row, find_rows
from dreamkin_memory.store.tables.audience import accounts, api_keys

_PLATFORM = "api"


@dataclass(frozen=True)
class ApiKey:
    id: int
    ending: str
    person: Person
    story: str | None  # in which all that is said with it happens
    made_at: datetime

    @property
    def account(self) -> Address:
        return Address(_PLATFORM, str(self.id))


def issue_api_key(db: Connection, person: PersonId, story: str | None, now: datetime) -> tuple[ApiKey, str]:
    """Make a key, and return it with its secret.

    That records the person's consent to be remembered, unless they have refused it themselves.
    """
    secret = f"dk-{secrets.token_hex(24)}"
    values = {"digest": _digest(secret), "ending": secret[-4:], "person_id": person, "story": story}
    key = ApiKey(
        add_row(db, api_keys, **values, made_at=now), secret[-4:], get_person(db, person), story, now
    )
    add_rows(db, accounts, {**vars(key.account), "person_id": person})
    circle = dm_circle(db, person).id
    if consent_choice(db, person, circle) is not ConsentChoice.CHAT:
        set_consent(db, person, circle, ConsentChoice.REMEMBER, now)
    return key, secret


def find_api_key(db: Connection, secret: str) -> ApiKey | None:
    row = find_row(db, api_keys, digest=_digest(secret))
    return _key_from(db, row) if row else None


def list_api_keys(db: Connection) -> list[ApiKey]:
    return [_key_from(db, row) for row in find_rows(db, api_keys)]


def revoke_api_key(db: Connection, key: ApiKey) -> None:
    """Delete a key. Its account stays, so that a request which is under way cannot become someone new."""
    drop_rows(db, api_keys, id=key.id)


def _key_from(db: Connection, row: AnyRow) -> ApiKey:
    return ApiKey(row.id, row.ending, get_person(db, row.person_id), row.story, row.made_at)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
