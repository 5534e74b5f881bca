"""Scenes: runs of messages in one place with no long pause."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from dreamkin_memory.base.types import PlaceId, SceneId
from dreamkin_memory.log.places import Place
from dreamkin_memory.store.rows import add_row, change_rows
from dreamkin_memory.store.tables.conversations import scenes
from dreamkin_memory.store.transactions import batches

SCENE_PAUSE = timedelta(minutes=30)

_EACH = scenes.alias()
# The search for due dreams looks at these alone. A new revision puts a scene back among them.
UNSETTLED = select(_EACH.c.id).where(_EACH.c.settled != _EACH.c.revision)

_NEAR = (
    select(scenes)
    .where(
        scenes.c.place_id == bindparam("place_id"),
        scenes.c.circle_id == bindparam("circle_id"),
        scenes.c.story_id == bindparam("story_id"),
        scenes.c.closed == bindparam("imported"),
        scenes.c.imported == bindparam("imported"),
        scenes.c.ended_at >= bindparam("earliest"),
        scenes.c.began_at <= bindparam("latest"),
    )
    .order_by(scenes.c.ended_at)
    .limit(1)
)


def scene_for(db: Connection, place: Place, began: datetime, ended: datetime, *, imported: bool) -> SceneId:
    """The scene that a run of messages belongs to, stretched to hold it.

    Talk never reopens a closed scene. History may fill a gap in one, which is then dreamt again.
    """
    where = {
        "place_id": place.id,
        "circle_id": place.circle.id,
        "story_id": place.story,
        "imported": imported,
    }
    scene = db.execute(
        _NEAR, where | {"earliest": began - SCENE_PAUSE, "latest": ended + SCENE_PAUSE}
    ).first()
    if scene is None:
        return SceneId(add_row(db, scenes, **where, began_at=began, ended_at=ended, closed=imported))
    change_rows(
        db,
        scenes,
        {"id": scene.id},
        began_at=min(scene.began_at, began),
        ended_at=max(scene.ended_at, ended),
        revision=scene.revision + imported,
    )
    return SceneId(scene.id)


def close_scenes(db: Connection, *conditions: ColumnElement[bool]) -> None:
    db.execute(update(scenes).where(~scenes.c.closed, *conditions).values(closed=True))


def revise_scenes(db: Connection, changed: Iterable[SceneId]) -> None:
    """Mark scenes whose lines have changed, so that what is left of them is dreamt again."""
    for batch in batches(changed):
        db.execute(update(scenes).where(scenes.c.id.in_(batch)).values(revision=scenes.c.revision + 1))


def unsettle_scenes(db: Connection, *conditions: ColumnElement[bool]) -> None:
    """Have scenes looked at again, after a change that may make them due and that leaves their revision."""
    db.execute(update(scenes).where(scenes.c.settled != 0, *conditions).values(settled=0))


def close_scenes_in(db: Connection, place: PlaceId) -> None:
    close_scenes(db, scenes.c.place_id == place)


def close_ended_scenes(db: Connection, now: datetime) -> None:
    close_scenes(db, scenes.c.ended_at < now - SCENE_PAUSE)


def count_scenes(db: Connection, place: PlaceId) -> int:
    return db.execute(select(func.count()).where(scenes.c.place_id == place)).scalar_one()
