"""Stories: named fictions, each with a log, a cast and minds of its own. Real life is the absence of one.

A story belongs to a person's DMs, or to one channel, thread or group. Who may hear it is still up to the
circle.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import REAL_LIFE, CharacterId, PersonId, PlaceId, StoryId
from dreamkin_memory.log.minds import ensure_mind
from dreamkin_memory.log.people import name_key, tidy_name
from dreamkin_memory.log.places import (
    IMPORTED,
    Place,
    change_place,
    characters_in,
    get_place,
    read_places,
    set_cast,
)
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.log.scenes import close_scenes_in
from dreamkin_memory.log.story_entries import EntryKind, add_entry
from dreamkin_memory.store.rows import AnyRow, add_row, change_rows, drop_rows, find_rows, get_row
from dreamkin_memory.store.tables.audience import places, stories, story_casts
from dreamkin_memory.store.tables.conversations import items, messages, story_entries
from dreamkin_memory.store.tables.operations import unanswered

STORY_NAME_LIMIT = 80  # characters
MOST_STORIES = 200  # in one person's DMs, or one channel

_ANNEX = re.compile(r"(place|story)-(\d+)")
_ASIDE = re.compile(
    r"\s*(?:\(\((?:(?!\)\)).)*\)\)|\(\s*ooc\b.*\)|\[\s*ooc\b.*\]|ooc\s*:.*)\s*", re.IGNORECASE | re.DOTALL
)


class StoryNameError(DreamkinError):
    """A story cannot be made or renamed as asked."""


@dataclass(frozen=True)
class Story:
    id: StoryId
    name: str
    knows_me: bool  # its minds may draw on real life


def is_aside(text: str) -> bool:
    """Whether all of a message is marked as out of character: ((like this)), or opening with OOC."""
    return _ASIDE.fullmatch(text) is not None


def get_story(db: Connection, story: StoryId) -> Story:
    return _story_from(get_row(db, stories, id=story))


def stories_of(db: Connection, place: Place) -> list[Story]:
    """List the stories that can be opened in a place, oldest first."""
    return [_story_from(row) for row in find_rows(db, stories, **_home(db, place)) if row.name]


def find_story(db: Connection, place: Place, name: str) -> Story | None:
    return next((each for each in stories_of(db, place) if name_key(each.name) == name_key(name)), None)


def new_story(
    db: Connection, place: Place, name: str, starter: Speaker, now: datetime, cast: Sequence[CharacterId] = ()
) -> Story:
    """Make a story, with the place's cast unless it is given one. It is not opened."""
    if len(stories_of(db, place)) >= MOST_STORIES:
        raise StoryNameError(f"There are {MOST_STORIES} stories here, which is the most. Delete one.")
    story = StoryId(add_row(db, stories, name=_vacant(db, place, name), **_home(db, place)))
    set_cast(db, place.in_story(story), cast or characters_in(db, place))
    add_entry(db, place.in_story(story), EntryKind.START, starter, "", now)
    return get_story(db, story)


def open_story(db: Connection, place: Place, story: StoryId) -> Place:
    """Move a place into a story, or into real life. Any reply that was owed there no longer is."""
    if get_place(db, place.id).story != story:
        close_scenes_in(db, place.id)
        drop_rows(db, unanswered, place_id=place.id)
        for character in characters_in(db, change_place(db, place.id, story_id=story)):
            ensure_mind(db, character, place.circle.id, story)
    return place.in_story(story)


def rename_story(db: Connection, place: Place, story: Story, name: str) -> Story:
    change_rows(db, stories, {"id": story.id}, name=_vacant(db, place, name, but=story))
    return get_story(db, story.id)


def set_knows_me(db: Connection, story: StoryId, *, on: bool) -> None:
    change_rows(db, stories, {"id": story}, knows_me=on)


def started_by(db: Connection, story: StoryId) -> PersonId | None:
    starter = (
        select(messages.c.person_id)
        .filter_by(story_id=story)
        .join(story_entries)
        .filter_by(kind=EntryKind.START)
    )
    found: PersonId | None = db.scalar(starter)
    return found


def end_emptied_stories(db: Connection, touched: Collection[StoryId]) -> None:
    """Close the stories of which every message has been erased, and drop their names."""
    for story in filter(None, touched):
        living = (
            select(messages.c.id).filter_by(story_id=story).join(items).where(items.c.erased_at.is_(None))
        )
        if db.scalar(living.limit(1)) is None:
            for place in read_places(db, places.c.story_id == story):
                open_story(db, place, REAL_LIFE)
            drop_rows(db, story_casts, story_id=story)
            change_rows(db, stories, {"id": story}, name=None, knows_me=False)


def _story_from(row: AnyRow) -> Story:
    return Story(row.id, row.name or "", row.knows_me)


def _home(db: Connection, place: Place) -> dict[str, PersonId | PlaceId]:
    """Say whose stories a place has. What is kept beside a group has that group's."""
    if place.circle.person:
        return {"person_id": place.circle.person}
    beside = place.local or place.address.platform == IMPORTED
    if not (beside and (annex := _ANNEX.fullmatch(place.address.outside_id))):
        return {"place_id": place.id}
    number = int(annex[2])
    return {"place_id": PlaceId(number) if annex[1] == "place" else get_row(db, stories, id=number).place_id}


def _vacant(db: Connection, place: Place, name: str, but: Story | None = None) -> str:
    if not tidy_name(name) or len(name.strip()) > STORY_NAME_LIMIT:
        raise StoryNameError(f"A story needs a name, of at most {STORY_NAME_LIMIT} characters.")
    if find_story(db, place, name) not in (None, but):
        raise StoryNameError(f"There is a story called {tidy_name(name)} here already. Choose another name.")
    return tidy_name(name)
