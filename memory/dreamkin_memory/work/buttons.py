"""Keeps what each button on show stands for, so that it outlives a restart.

That may quote what is later erased. So it is enciphered with the button's token, which only the chat holds.
"""

import hashlib
import secrets
from datetime import datetime

from sqlalchemy import Connection, delete

from dreamkin_memory.store.rows import add_rows, find_row
from dreamkin_memory.store.tables.operations import buttons


def keep_button(db: Connection, meaning: str, expires_at: datetime) -> str:
    """Store what a button stands for, and return its token, of 22 characters."""
    token = secrets.token_urlsafe(16)
    sealed = _cipher(token, meaning.encode())
    add_rows(db, buttons, {"digest": _digest(token), "sealed": sealed, "expires_at": expires_at})
    return token


def find_button(db: Connection, token: str, now: datetime) -> str | None:
    row = find_row(db, buttons, digest=_digest(token))
    return _cipher(token, row.sealed).decode() if row and row.expires_at > now else None


def drop_expired_buttons(db: Connection, now: datetime) -> None:
    db.execute(delete(buttons).where(buttons.c.expires_at <= now))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _cipher(token: str, data: bytes) -> bytes:
    """Encipher or decipher. A token is random and is used for one text, so it can seed a one-time pad."""
    pad = hashlib.shake_256(token.encode()).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, pad, strict=True))
