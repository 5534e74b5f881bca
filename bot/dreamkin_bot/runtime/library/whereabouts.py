"""Keeps track of where a `Chat` is: its place, its cast and its story, which commands can change."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from dreamkin_bot.chat.origins import resolve_origin
from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.platforms.local import LocalPlatform
from dreamkin_bot.runtime.library.chat_parts import ChatParts
from dreamkin_bot.runtime.library.reading import FrontEnd
from dreamkin_bot.runtime.library.turns import Turns
from dreamkin_memory import (
    Connection,
    DreamkinError,
    Location,
    Mind,
    Place,
    Scope,
    Store,
    Story,
    UnknownLocationError,
    Where,
    cast_of,
    find_place,
    get_place,
    get_story,
    local_place,
    locate,
    locate_or_begin,
    login_name,
    open_story,
)

Entered = tuple[Origin, Place, list[Mind]]


class Whereabouts:
    def __init__(
        self, parts: ChatParts, turns: Turns, front_end: FrontEnd, where: Where, named: tuple[str, ...]
    ) -> None:
        self._parts, self._turns, self._front_end = parts, turns, front_end
        self.where, self.named = where, named
        self.origin: Origin | None = None  # it is found on first entering
        self.story: Story | None = None  # the one that was open when this was last used

    @property
    def store(self) -> Store:
        """The store, for a write that keeps to this chat's circle."""
        self._turns.require_open()
        store, place = self._parts.memory.store, self.origin and self.origin.place
        return store.within(Scope.address(place.platform, place.outside_id)) if place else store

    @property
    def characters(self) -> tuple[str, ...]:
        return (self.origin and self.origin.cast) or self.named or (self._parts.settings.character,)

    def witnesses(self, db: Connection) -> list[str] | None:
        """Name the characters whose part of the log this is, or none if it is everyone's."""
        return [self._parts.roster.require(db, name) for name in self.characters] if self.named else None

    def own_part(self, db: Connection) -> Location | None:
        """Find the conversation, or in a group the user's own lines. None if nothing has been said yet."""
        return _find(db, self.where)

    def whole(self, db: Connection) -> Location | None:
        """The same with everyone's lines, in the story that is open."""
        location = _find(db, replace(self.where, user=None) if self.where.group else self.where)
        return location and replace(location, story=location.story or self.story)

    @asynccontextmanager
    async def hold(self, *, alone: bool = False) -> AsyncIterator[Entered]:
        """Hold the place, with the cast as this chat last left it."""
        origin = self.origin = self.origin or await self.store.write(self._find_origin)
        async with self._turns.take(origin, alone=alone):
            yield await self.store.write(self._resolve, self.origin)

    async def enter(self) -> Entered:
        async with self.hold() as entered:
            return entered

    def follow_command(self, db: Connection, before: Place) -> None:
        """Keep to the cast and the story that a command has chosen."""
        assert self.origin is not None
        place = get_place(db, before.id)
        self.story = get_story(db, place.story) if place.story else None
        if self.origin.cast:
            self.origin = replace(self.origin, cast=tuple(mind.name for mind in cast_of(db, place)))
        if self.where.story is None:
            return
        self.where = replace(self.where, story=self.story.name if self.story else None)
        if place.story != before.story:  # that place is kept for its own story, so this moves to another
            if get_story(db, before.story).name:
                open_story(db, place, before.story)
            location = locate(db, replace(self.where, user=self.origin.account))
            moved = open_story(db, local_place(db, location), location.story_id)
            self.origin = replace(self.origin, place=moved.address)

    def _resolve(self, db: Connection, origin: Origin) -> Entered:
        parts = self._parts
        _, place, minds = resolve_origin(db, parts.roster, parts.settings.character, origin, parts.now())
        if self.where.story and not place.story:
            raise DreamkinError(f"The story {self.where.story} has been deleted. Start another chat.")
        self.story = get_story(db, place.story) if place.story else None
        return origin, place, minds

    def _find_origin(self, db: Connection) -> Origin:
        """Find or make the person and the place. A group or story keeps its cast unless one was named."""
        parts = self._parts
        named = [parts.roster.require(db, name) for name in self.named]
        where = replace(self.where, user=self.where.user or login_name())
        location = locate_or_begin(db, where, parts.now(), named)
        address = self._front_end.place or local_place(db, location).address
        place = find_place(db, address)
        if place and place.story:
            named = named if self._front_end.recasts_stories else []
        elif not (named or where.group):
            named = [parts.roster.require(db, parts.settings.character)]
        return LocalPlatform.origin(location, address, list(dict.fromkeys(named)))


def _find(db: Connection, where: Where) -> Location | None:
    try:
        return locate(db, where)
    except UnknownLocationError:
        return None
