"""The author as the core meets them: a person at a terminal, with a place for each character."""

from sqlalchemy import Connection

from dreamkin_bot.platforms import TERMINAL, Origin
from dreamkin_bot.where import Where, locate
from dreamkin_memory.minds import enrol
from dreamkin_memory.people import Address


def in_workshop(db: Connection, author: Where, character: str) -> Origin:
    """The place is in the author's own DMs, so what they teach there holds wherever they talk in private."""
    spot = locate(db, author, create=True)
    assert spot.person is not None
    assert spot.account is not None
    place = Address(TERMINAL, f"workshop-{spot.circle.id}-{enrol(db, character)}")
    return Origin(spot.account, spot.person.name, place, (character,))
