"""What every private page works through. A mind can be opened only in ways that are audited."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.commands.command import Button
from dreamkin_bot.config.where import read_where
from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.platforms.local import LocalPlatform
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.web.rendering import Pages
from dreamkin_memory import (
    LOCAL,
    Address,
    Circle,
    Connection,
    DreamkinError,
    Gate,
    Memory,
    Message,
    Mind,
    PersonId,
    Where,
    circle_names,
    ensure_character,
    get_circle,
    inner_gate,
    locate,
    login_name,
    minds_among,
    record_audit,
    words,
)

ACCOUNT = "studio"  # in the audit log


@dataclass(frozen=True)
class MindView:
    """One mind, within one transaction. Its gate borrows nothing, so a page shows no other circle's words."""

    db: Connection
    mind: Mind
    circle: Circle
    where: str

    @property
    def gate(self) -> Gate:
        return inner_gate(self.mind)

    @property
    def path(self) -> str:
        return f"/minds/{self.mind.id}"

    def memory(self, wanted: int) -> Memory:
        if found := self.gate.memory(self.db, wanted):
            return found
        raise HTTPException(404)

    def message(self, wanted: int) -> Message:
        if found := self.gate.message(self.db, wanted):
            return found
        raise HTTPException(404)


@dataclass(frozen=True)
class Banner:
    text: str
    good: bool
    buttons: Sequence[Button] = ()  # for the page that it leads to, which knows where they are sent


@dataclass
class Studio:
    installation: Installation
    pages: Pages
    _notices: list[Banner] = field(default_factory=list)  # for the next page; it has one user

    @property
    def now(self) -> datetime:
        return self.installation.clock()

    @property
    def author(self) -> Where:
        return read_where(self.installation.settings.studio.author or login_name())

    def find_author(self, db: Connection) -> PersonId | None:
        """Find the author as a person. None until they have talked here."""
        try:
            person = locate(db, self.author).person
        except DreamkinError:
            return None
        return person.id if person else None

    @contextmanager
    def looking(self, mind: int, at: str) -> Iterator[MindView]:
        """Open a mind for reading.

        A look at DMs is in the audit log before anything is read. `at` holds ids, and nobody's words.
        """
        store = self.installation.store
        with store.reading() as db:
            view = _sight(db, mind)
            if view.circle.person:
                with store.writing() as log:
                    self._audit(log, view, f"viewed {at}")
            yield view

    @contextmanager
    def changing(self, mind: int, action: str) -> Iterator[MindView]:
        with self.installation.store.writing() as db:
            view = _sight(db, mind)
            yield view
            self._audit(db, view, action)

    def note(self, action: str) -> None:
        """Audit a change that is in no one circle."""
        with self.installation.store.writing() as db:
            record_audit(db, self.now, ACCOUNT, None, action)

    def issue(self) -> None:
        self.installation.memory.issue_diary()

    def show(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        notices, self._notices = self._notices, []
        return self.pages.show(template, status, notices=notices, now=self.now, **values)

    def done(
        self, path: str, notice: str = "", *, good: bool = True, buttons: Sequence[Button] = ()
    ) -> RedirectResponse:
        self._notices = [Banner(notice, good, buttons)] if notice else []
        return RedirectResponse(path, 303)

    def _audit(self, db: Connection, view: MindView, action: str) -> None:
        record_audit(db, self.now, ACCOUNT, view.circle.id, f"{action} of {view.mind.name}")


def _sight(db: Connection, wanted: int) -> MindView:
    for mind in minds_among(db, [wanted]):
        return MindView(db, mind, get_circle(db, mind.circle), circle_names(db, [mind.circle])[mind.circle])
    raise HTTPException(404)


async def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


Here = Annotated[Studio, Depends(_studio)]


def matcher(query: str) -> Callable[[str], bool]:
    """Make a test for the texts that match a search.

    As typed, in any case; or with every word, in any order and whatever its accents and English ending.
    """
    typed, wanted = query.strip().casefold(), set(words(query))
    # Stemming is slow, and changes only a word's last letters, so most texts can be ruled out without it.
    beginnings = [stem[:-2] for stem in wanted]

    def matches(text: str) -> bool:
        folded = text.casefold()
        if typed in folded:
            return True
        if not wanted or (text.isascii() and not all(each in folded for each in beginnings)):
            return False
        return wanted.issubset(words(text))

    return matches


def in_workshop(db: Connection, author: Where, character: str) -> Origin:
    """Say who the author is, and where they talk with a character.

    The place is in the author's own DMs, so what they teach there holds wherever they talk in private.
    """
    location = locate(db, author, create=True)
    place = Address(LOCAL, f"workshop-{location.circle.id}-{ensure_character(db, character)}")
    return LocalPlatform.origin(location, place, [character])
