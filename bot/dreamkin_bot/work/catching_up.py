"""Says where to look for messages that were sent while the bot was down."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from dreamkin_bot.groups.venues import manners_of
from dreamkin_memory.people import Address
from dreamkin_memory.places import read_places
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.log import messages

_ACTIVE = timedelta(days=14)  # each place costs a request, so those long silent are left
_OVERLAP = timedelta(minutes=1)  # for clocks that differ; a message that is read twice is logged once


def bookmarks(db: Connection, platform: str, now: datetime) -> dict[Address, datetime]:
    """From the last message that was heard, but never from before the place was switched on."""
    heard = select(func.max(messages.c.said_at)).where(messages.c.outside_id.is_not(None))
    found = {}
    for place in read_places(db, places.c.platform == platform):
        manners = manners_of(db, place)
        last = db.scalar(heard.where(messages.c.place_id == place.id))
        since = max(filter(None, (last and last - _OVERLAP, manners.enabled_at)), default=None)
        if since and since > now - _ACTIVE and (manners.enabled or place.circle.person):
            found[place.address] = since
    return found
