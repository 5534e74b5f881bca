"""Finds the person or group that the operator names."""

import getpass
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches

from sqlalchemy import ColumnElement, Connection, Table, and_, select, true

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.translatable import translatable
from dreamkin_memory.base.types import REAL_LIFE, PlaceId, StoryId
from dreamkin_memory.log.circles import Circle, CircleKind, dm_circle, dm_circles, new_circle
from dreamkin_memory.log.minds import Mind, ensure_character
from dreamkin_memory.log.people import Address, Person, ensure_person, find_person, name_key
from dreamkin_memory.log.places import (
    LOCAL,
    Place,
    cast_of,
    find_place,
    history_address,
    new_place,
    story_address,
    story_places,
)
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.log.stories import Story, find_story, new_story, open_story, stories_of
from dreamkin_memory.store.tables.audience import accounts, characters, minds, places
from dreamkin_memory.store.tables.conversations import messages, witnesses

_GROUP = "group "


class UnknownLocationError(DreamkinError):
    """No such person or group has talked here."""


@dataclass(frozen=True)
class Where:
    """Each is a name, or an address on a platform. A user alone means their DMs."""

    user: str | Address | None = None
    group: str | Address | None = None
    story: str | None = None


@dataclass(frozen=True)
class Location:
    """What a `Where` turned out to mean."""

    circle: Circle
    person: Person | None
    account: Address | None
    group: Place | None
    story: Story | None = None
    audience_only: bool = False  # leave out what was said to the audiences that the group had before

    def __str__(self) -> str:
        home = (
            translatable("the group {name}", name=self.group.name)
            if self.group
            else translatable("{name}'s DMs", name=self.person and self.person.name)
        )
        return (
            translatable("the story {name} in {home}", name=self.story.name, home=home)
            if self.story
            else home
        )

    @property
    def story_id(self) -> StoryId:
        return self.story.id if self.story else REAL_LIFE


def login_name() -> str:
    """Who is at the terminal, unless they say."""
    return getpass.getuser().capitalize()


def locate(db: Connection, where: Where, *, create: bool = False) -> Location:
    """Find the person or group that the operator named.

    With `create`, a name that is new becomes a person or a group. A platform's id must be known, and so
    must a story.
    """
    if where.story is not None:
        return _in_story(db, locate(db, replace(where, story=None), create=create), where.story)
    person, account = _person(db, where.user, create=create) if where.user else (None, None)
    if where.group:
        group = _group(db, where.group, create=create)
        return Location(group.circle, person, account, group)
    assert person is not None
    return Location(dm_circle(db, person.id), person, account, None)


def locate_or_begin(db: Connection, where: Where, now: datetime, cast: Sequence[str] = ()) -> Location:
    """Find a person or group, and any story that is named. Whichever is new is made, a story with `cast`."""
    location = locate(db, replace(where, story=None), create=True)
    if where.story is None:
        return location
    home, person = local_place(db, location), location.person
    starter = Speaker(person.name, person.id) if person else Speaker("")
    story = find_story(db, home, where.story) or new_story(
        db, home, where.story, starter, now, [ensure_character(db, name) for name in cast]
    )
    return replace(location, story=story)


def cast_at(db: Connection, location: Location) -> list[Mind]:
    """The minds present in a group or a story."""
    return cast_of(db, _home(location).in_story(location.story_id))


def _home(location: Location) -> Place:
    """The group, or a stand-in for any place of a person's DMs."""
    return location.group or Place(PlaceId(0), _beside(location), "", location.circle)


def _in_story(db: Connection, location: Location, name: str) -> Location:
    home = _home(location)
    if story := find_story(db, home, name):
        return replace(location, story=story)
    known = ", ".join(each.name for each in stories_of(db, home))
    remedy = f"Choose from {known}." if known else "It has none yet."
    raise UnknownLocationError(f"There is no story called {name} in {location}. {remedy}")


def local_place(db: Connection, location: Location) -> Place:
    """Where the terminal talks: in the location's circle, but never in a platform's own conversation."""
    if story := location.story:
        address, name = story_address(story.id), str(replace(location, story=None))
        kept = find_place(db, address) or new_place(db, address, name, location.circle, local=True)
        return open_story(db, kept, story.id)
    if location.group and location.group.local:
        return location.group
    address = _beside(location)
    return find_place(db, address) or new_place(db, address, str(location), location.circle, local=True)


def said_in(db: Connection, location: Location) -> ColumnElement[bool]:
    """The messages of a person's DMs or of a group; or, given both, the person's own in that group.

    Those of all its stories are among them, unless it names one.
    """
    if location.story:
        return and_(said_in(db, replace(location, story=None)), messages.c.story_id == location.story.id)
    if location.group is None:
        assert location.person is not None
        return messages.c.circle_id.in_(dm_circles(db, location.person.id))
    annexes = [find_place(db, address) for address in (history_address(location.group), _beside(location))]
    annexes += story_places(db, [location.group.id])
    here = messages.c.place_id.in_([place.id for place in (location.group, *annexes) if place])
    if location.audience_only:
        return and_(
            said_in(db, replace(location, audience_only=False)), messages.c.circle_id == location.circle.id
        )
    return and_(here, messages.c.person_id == location.person.id) if location.person else here


def witnessed_by(names: Sequence[str] | None) -> ColumnElement[bool]:
    """The messages at which any of these characters was present; or, with none given, all."""
    if names is None:
        return true()
    heard = select(witnesses.c.message_id).select_from(witnesses.join(minds).join(characters))
    named = characters.c.key.in_([name_key(name) for name in names])
    return heard.where(named, witnesses.c.message_id == messages.c.id).exists()


def _beside(location: Location) -> Address:
    return Address(LOCAL, f"place-{location.group.id}" if location.group else f"circle-{location.circle.id}")


def _person(db: Connection, name: str | Address, *, create: bool) -> tuple[Person, Address]:
    account = name if isinstance(name, Address) else Address(LOCAL, name_key(name))
    if person := find_person(db, account):
        return person, account
    if create and isinstance(name, str):
        return ensure_person(db, account, name), account
    raise UnknownLocationError(f"Nobody called {name} has talked here. {_remedy(db, accounts, account, '')}")


def _group(db: Connection, name: str | Address, *, create: bool) -> Place:
    address = name if isinstance(name, Address) else Address(LOCAL, _GROUP + name_key(name))
    group = find_place(db, address)
    if group and group.circle.person is None:
        return group
    if create and isinstance(name, str):
        return new_place(db, address, name, new_circle(db, CircleKind.GROUP), local=True)
    raise UnknownLocationError(f"There is no group called {name}. {_remedy(db, places, address, _GROUP)}")


def _remedy(db: Connection, table: Table, wanted: Address, prefix: str) -> str:
    named = select(table.c.outside_id).filter_by(platform=LOCAL).where(table.c.outside_id.startswith(prefix))
    known = [name.removeprefix(prefix) for name in db.scalars(named)]
    nearest = get_close_matches(wanted.outside_id.removeprefix(prefix), known, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else "Check the name, or give an id as PLATFORM:NUMBER."
