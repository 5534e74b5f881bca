"""What the studio calls each circle."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, select

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.log.places import IMPORTED
from dreamkin_memory.store.tables.audience import circles, people, places
from dreamkin_memory.store.transactions import batches

_NAMED = 3


def circle_names(db: Connection, wanted: Iterable[CircleId]) -> dict[CircleId, str]:
    """Name some circles for display. A group goes by its first few places."""
    names = {}
    for batch in batches(set(wanted)):
        within: dict[CircleId, list[str]] = defaultdict(list)
        lived_in = (
            places.c.circle_id.in_(batch),
            places.c.platform != IMPORTED,
            places.c.parent_id.is_(None),
        )
        for place in db.execute(select(places).where(*lived_in).order_by(places.c.id)):
            within[place.circle_id].append(place.name)
        for row in db.execute(
            select(circles, people.c.name).outerjoin(people).where(circles.c.id.in_(batch))
        ):
            if row.name is not None:
                names[row.id] = f"{row.name}’s DMs"
            elif row.kind == CircleKind.SHELF:
                names[row.id] = "the shelf"
            else:
                more = " and more" if within[row.id][_NAMED:] else ""
                names[row.id] = ", ".join(within[row.id][:_NAMED]) + more or f"group {row.id}"
    return names
