"""What every private page works through. A mind can be opened only in ways that are audited."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import Connection

from dreamkin_bot.auditing import record
from dreamkin_bot.installation import Installation
from dreamkin_bot.studio.naming import circle_names
from dreamkin_bot.web.pages import Pages
from dreamkin_bot.where import Where, locate, login_name
from dreamkin_memory.access import Gate, inner_gate
from dreamkin_memory.circles import Circle, get_circle
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.ids import PersonId
from dreamkin_memory.minds import Mind, read_minds
from dreamkin_memory.records import Memory, Message
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.memories import memories

ACCOUNT = "studio"  # in the audit log


@dataclass(frozen=True)
class Sight:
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
        for found in self.gate.memories(self.db, memories.c.id == wanted):
            return found
        raise HTTPException(404)

    def message(self, wanted: int) -> Message:
        for found in self.gate.messages(self.db, messages.c.id == wanted):
            return found
        raise HTTPException(404)


@dataclass(frozen=True)
class Notice:
    text: str
    good: bool


@dataclass
class Studio:
    installation: Installation
    pages: Pages
    _notices: list[Notice] = field(default_factory=list)  # for the next page; it has one user

    @property
    def now(self) -> datetime:
        return self.installation.clock()

    @property
    def author(self) -> Where:
        return Where(self.installation.settings.studio.author or login_name())

    def find_author(self, db: Connection) -> PersonId | None:
        """None until they have talked here."""
        try:
            person = locate(db, self.author).person
        except DreamkinError:
            return None
        return person.id if person else None

    @contextmanager
    def looking(self, mind: int, at: str) -> Iterator[Sight]:
        """A look at DMs is in the audit log before anything is read. `at` holds ids, and nobody's words."""
        store = self.installation.store
        with store.reading() as db:
            sight = _sight(db, mind)
            if sight.circle.person:
                with store.writing() as log:
                    self._audit(log, sight, f"viewed {at}")
            yield sight

    @contextmanager
    def changing(self, mind: int, action: str) -> Iterator[Sight]:
        with self.installation.store.writing() as db:
            sight = _sight(db, mind)
            yield sight
            self._audit(db, sight, action)

    def note(self, action: str) -> None:
        """Audit a change that is in no one circle."""
        with self.installation.store.writing() as db:
            record(db, self.now, ACCOUNT, None, action)

    def issue(self) -> None:
        self.installation.press.issue(self.installation.store)

    def show(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        notices, self._notices = self._notices, []
        return self.pages.show(template, status, notices=notices, now=self.now, **values)

    def done(self, path: str, notice: str = "", *, good: bool = True) -> RedirectResponse:
        self._notices = [Notice(notice, good)] if notice else []
        return RedirectResponse(path, 303)

    def _audit(self, db: Connection, sight: Sight, action: str) -> None:
        record(db, self.now, ACCOUNT, sight.circle.id, f"{action} of {sight.mind.name}")


def _sight(db: Connection, wanted: int) -> Sight:
    for mind in read_minds(db, minds.c.id == wanted):
        return Sight(db, mind, get_circle(db, mind.circle), circle_names(db, [mind.circle])[mind.circle])
    raise HTTPException(404)


async def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


Here = Annotated[Studio, Depends(_studio)]
