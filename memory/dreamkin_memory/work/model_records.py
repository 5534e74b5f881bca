"""Which model an operator has chosen where, and what has been learnt of each."""

from datetime import datetime

from sqlalchemy import Connection

from dreamkin_memory.base.types import CharacterId, PlaceId
from dreamkin_memory.log.places import Place
from dreamkin_memory.store.rows import add_rows, change_rows, drop_rows, find_rows, get_row
from dreamkin_memory.store.tables.audience import characters, places
from dreamkin_memory.store.tables.model_refusals import model_quirks


def model_of_place(db: Connection, place: Place) -> str | None:
    """The model that was chosen for a place. A thread takes its channel's, unless it has its own."""
    names = (get_row(db, places, id=each).model for each in (place.id, place.parent) if each)
    return next(filter(None, names), None)


def model_of_character(db: Connection, character: CharacterId) -> str | None:
    name: str | None = get_row(db, characters, id=character).model
    return name


def choose_model_of_place(db: Connection, place: PlaceId, name: str | None) -> None:
    change_rows(db, places, {"id": place}, model=name)


def choose_model_of_character(db: Connection, character: CharacterId, name: str | None) -> None:
    change_rows(db, characters, {"id": character}, model=name)


def note_quirk(db: Connection, model: str, key: str, value: int | str | bool, now: datetime) -> None:
    drop_rows(db, model_quirks, model=model, key=key)
    add_rows(db, model_quirks, {"model": model, "key": key, "value": [value], "at": now})


def quirks_since(db: Connection, model: str, since: datetime) -> dict[str, int | str | bool]:
    return {row.key: row.value[0] for row in find_rows(db, model_quirks, model=model) if row.at > since}
