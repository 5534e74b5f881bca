"""Places, each one conversation, and the cast of characters present in each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, update

from dreamkin_memory.base.sections import Care
from dreamkin_memory.base.types import REAL_LIFE, CharacterId, CircleId, PlaceId, StoryId
from dreamkin_memory.log.circles import Circle, CircleKind
from dreamkin_memory.log.minds import MINDS, Mind, ensure_mind, mind_from
from dreamkin_memory.log.people import Address, tidy_name
from dreamkin_memory.store.rows import AnyRow, add_row, add_rows, drop_rows, find_row, find_rows, get_row
from dreamkin_memory.store.tables.audience import casts, circles, minds, places, stories, story_casts
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.transactions import batches

LOCAL = "terminal"  # the platform of the accounts and places of this machine's own users
IMPORTED = "import"  # the platform of the places that hold imported history

_PARENT = places.alias()
_PLACES = select(
    places,
    circles.c.kind,
    circles.c.person_id,
    circles.c.parent_id.label("server_circle"),
    select(_PARENT.c.care).where(_PARENT.c.id == places.c.parent_id).scalar_subquery().label("parent_care"),
).join(circles, circles.c.id == places.c.circle_id)
_BY_ID = _PLACES.where(places.c.id == bindparam("place"))
_BY_ADDRESS = _PLACES.where(
    places.c.platform == bindparam("platform"), places.c.outside_id == bindparam("outside_id")
)
_PRESENT = (
    MINDS.join_from(minds, casts, casts.c.character_id == minds.c.character_id)
    .where(casts.c.place_id == bindparam("place"), minds.c.circle_id == bindparam("circle"))
    .where(minds.c.story_id == REAL_LIFE)
    .order_by(casts.c.position)
)
_ON_STAGE = (
    MINDS.join_from(minds, story_casts, story_casts.c.character_id == minds.c.character_id)
    .where(story_casts.c.story_id == bindparam("story"), minds.c.story_id == bindparam("story"))
    .where(minds.c.circle_id == bindparam("circle"))
    .order_by(story_casts.c.position)
)
_LIVE = places.c.platform != IMPORTED


@dataclass(frozen=True)
class Place:
    id: PlaceId
    address: Address
    name: str
    circle: Circle
    parent: PlaceId | None = None  # the channel, forum or group of a thread or topic
    fresh_after: int = 0  # messages up to this one are out of view
    care: Care | None = None  # if an admin has said, here or in the parent
    local: bool = False  # it is on no platform, and the process that hears a message there answers it
    server: Address | None = None  # or its group
    deleted: bool = False  # on its platform
    erase_at: datetime | None = None  # when what was said there goes, unless an admin keeps it
    story: StoryId = REAL_LIFE  # the one that is open there

    def in_story(self, story: StoryId) -> "Place":
        """The same place as it is in a story, or in real life, whichever is open there."""
        return replace(self, story=story)


def read_places(db: Connection, *conditions: ColumnElement[bool]) -> list[Place]:
    return [_place_from(row) for row in db.execute(_PLACES.where(*conditions).order_by(places.c.id))]


def get_place(db: Connection, place: PlaceId) -> Place:
    return _place_from(db.execute(_BY_ID, {"place": place}).one())


def find_place(db: Connection, address: Address) -> Place | None:
    row = db.execute(_BY_ADDRESS, vars(address)).first()
    return None if row is None else _place_from(row)


def _place_from(row: AnyRow) -> Place:
    circle = Circle(row.circle_id, CircleKind(row.kind), row.person_id, row.server_circle)
    address = Address(row.platform, row.outside_id)
    return Place(
        row.id,
        address,
        row.name,
        circle,
        row.parent_id,
        row.fresh_after,
        row.care or row.parent_care,
        row.local,
        row.server and Address(row.platform, row.server),
        row.deleted,
        row.erase_at,
        story=row.story_id,
    )


def new_place(db: Connection, address: Address, name: str, circle: Circle, *, local: bool = False) -> Place:
    name = tidy_name(name)
    place = add_row(
        db,
        places,
        platform=address.platform,
        outside_id=address.outside_id,
        name=name,
        circle_id=circle.id,
        local=local,
    )
    return Place(PlaceId(place), address, name, circle, local=local)


def change_place(db: Connection, place: PlaceId, **columns: object) -> Place:
    db.execute(update(places).filter_by(id=place).values(**columns))
    return get_place(db, place)


def history_address(place: Place) -> Address:
    """Give the address of a place's imported history.

    Imported history has a place of its own, so that it never lands in the middle of a conversation.
    """
    return Address(IMPORTED, f"circle-{place.circle.id}" if place.circle.person else f"place-{place.id}")


def story_address(story: StoryId) -> Address:
    """Give the address of the local place that is kept for one story, whatever is open elsewhere."""
    return Address(LOCAL, f"story-{story}")


def story_places(db: Connection, homes: Iterable[PlaceId]) -> list[Place]:
    """List the local places that are kept for the stories of some channels or groups."""
    played = [
        each
        for batch in batches(homes)
        for each in db.scalars(select(stories.c.id).where(stories.c.place_id.in_(batch)))
    ]
    return [place for story in played if (place := find_place(db, story_address(story)))]


def with_threads(db: Connection, place: Place) -> list[Place]:
    """List a place and its threads, with their imported history and the terminal's talk beside them."""
    found = [place, *read_places(db, places.c.parent_id == place.id)]
    annexes = [
        annex
        for batch in batches(f"place-{each.id}" for each in found)
        for annex in read_places(db, places.c.platform.in_([IMPORTED, LOCAL]), places.c.outside_id.in_(batch))
    ]
    return [*found, *annexes, *story_places(db, (each.id for each in found))]


def family_of(db: Connection, place: Place) -> list[Place]:
    """List a place and all that follow it from circle to circle."""
    return [each for each in with_threads(db, place) if each.circle == place.circle]


def characters_in(db: Connection, place: Place) -> list[CharacterId]:
    if place.story:
        named = find_rows(db, story_casts, story_id=place.story)
    else:
        named = find_rows(db, casts, place_id=_cast_holder(db, place))
    return [row.character_id for row in sorted(named, key=lambda row: row.position)]


def cast_of(db: Connection, place: Place) -> list[Mind]:
    """The minds present in a place, in the order in which they were named. A story has its own cast."""
    if place.story:
        present = db.execute(_ON_STAGE, {"story": place.story, "circle": place.circle.id})
    else:
        present = db.execute(_PRESENT, {"place": _cast_holder(db, place), "circle": place.circle.id})
    return [mind_from(row) for row in present]


def _cast_holder(db: Connection, place: Place) -> PlaceId:
    """Find the place whose cast applies. A thread with no cast of its own has its parent's."""
    return place.parent if place.parent and not find_row(db, casts, place_id=place.id) else place.id


def set_cast(db: Connection, place: Place, cast: Sequence[CharacterId]) -> list[Mind]:
    table, key = (story_casts, {"story_id": place.story}) if place.story else (casts, {"place_id": place.id})
    wanted = dict(enumerate(dict.fromkeys(cast)))
    if wanted != {row.position: row.character_id for row in find_rows(db, table, **key)}:
        drop_rows(db, table, **key)
        add_rows(db, table, *({**key, "character_id": each, "position": at} for at, each in wanted.items()))
    return [ensure_mind(db, character, place.circle.id, place.story) for character in wanted.values()]


def remove_from_casts(db: Connection, character: CharacterId) -> None:
    db.execute(delete(casts).filter_by(character_id=character))


@dataclass(frozen=True)
class PlaceSettings:
    """What admins have set for a place, or for its parent."""

    enabled: bool | None
    enabled_at: datetime | None
    quiet_until: datetime | None
    join_in: float | None

    def is_quiet(self, now: datetime) -> bool:
        return self.quiet_until is not None and now < self.quiet_until


def place_settings(db: Connection, place: Place) -> PlaceSettings:
    rows = [get_row(db, places, id=each) for each in (place.id, place.parent) if each]

    def setting(name: str) -> Any:  # noqa: ANN401
        return next((value for row in rows if (value := getattr(row, name)) is not None), None)

    return PlaceSettings(*(setting(field.name) for field in fields(PlaceSettings)))


def places_in_circles(db: Connection, wanted: Iterable[CircleId], *, imported: bool = True) -> list[Place]:
    return read_places(db, places.c.circle_id.in_(list(wanted)), *([] if imported else [_LIVE]))


def live_places(db: Connection, platform: str | None = None, server: str | None = None) -> list[Place]:
    """List the places in which people talk: all of them, or those of one platform or server."""
    given = {places.c.platform: platform, places.c.server: server}
    return read_places(
        db, _LIVE, ~places.c.deleted, *(column == value for column, value in given.items() if value)
    )


def places_in_servers(db: Connection, platform: str) -> list[tuple[Address, Address]]:
    """List a platform's channels and threads, the newest first, each with its server."""
    known = select(*places.c["outside_id", "server"]).filter_by(platform=platform, deleted=False)
    rows = db.execute(known.where(places.c.server.is_not(None)).order_by(places.c.id.desc()))
    return [(Address(platform, place), Address(platform, server)) for place, server in rows]


def start_afresh(db: Connection, place: PlaceId) -> None:
    """Put all that has been said so far out of view."""
    change_place(db, place, fresh_after=db.scalar(select(func.max(messages.c.id))) or 0)
