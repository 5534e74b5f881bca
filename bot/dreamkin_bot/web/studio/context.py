"""What every private page works through. A mind can be opened only in ways that are audited."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.config.findings import Finding, Grade
from dreamkin_bot.config.where import read_where
from dreamkin_bot.console import count
from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.platforms.local import LocalPlatform
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.web.rendering import Pages
from dreamkin_memory import (
    LOCAL,
    Address,
    Circle,
    CircleId,
    Connection,
    DreamkinError,
    Gate,
    Memory,
    Message,
    Mind,
    ModelError,
    PersonId,
    Where,
    circle_names,
    ensure_character,
    get_circle,
    get_person,
    get_story,
    inner_gate,
    locate,
    login_name,
    minds_among,
    record_audit,
    words,
)

ACCOUNT = "studio"  # in the audit log
_SAME_LOOK = timedelta(minutes=10)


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
    grade: Grade | None = None  # if it is the outcome of a test


@dataclass
class Studio:
    installation: Installation
    pages: Pages
    _notices: list[Banner] = field(default_factory=list)  # for the next page; it has one user
    _looks: dict[tuple[int, str], datetime] = field(default_factory=dict)
    _own_zone: tzinfo | None = None

    @property
    def now(self) -> datetime:
        return self.installation.clock()

    @property
    def author(self) -> Where:
        return read_where(self.installation.settings.studio.author or login_name())

    @property
    def login(self) -> str:
        """The author's name in a terminal. Nothing, if they are an account, which its platform names."""
        user = self.author.user
        return user if isinstance(user, str) else ""

    @property
    def zone(self) -> tzinfo:
        """The zone in which pages tell the time: the author's own, if they have given one in a chat."""
        return self._own_zone or self.installation.zone

    async def follow_zone(self) -> None:
        def read(db: Connection) -> tzinfo | None:
            author = self.find_author(db)
            return get_person(db, author).zone if author else None

        self._own_zone = await self.installation.store.read(read)

    def author_name(self, db: Connection) -> str:
        author = self.find_author(db)
        return get_person(db, author).name if author else str(self.author.user)

    def find_author(self, db: Connection) -> PersonId | None:
        """Find the author as a person. None until they have talked here."""
        try:
            person = locate(db, self.author).person
        except DreamkinError:
            return None
        return person.id if person else None

    @contextmanager
    def looking(self, mind: int, at: str, *, again: bool = False) -> Iterator[MindView]:
        """Open a mind for reading.

        A look at DMs is in the audit log before anything is read. `at` holds ids, and nobody's words.
        A page that is only bringing itself up to date looks `again`, which is noted every few minutes.
        """
        store = self.installation.store
        with store.reading() as db:
            view = _sight(db, mind)
            noted = self._looks.get((mind, at))
            if view.circle.person and not (again and noted and self.now - noted < _SAME_LOOK):
                with store.writing() as log:
                    self._audit(log, view, f"viewed {at}")
                self._looks[mind, at] = self.now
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

    async def dream_now(self, circle: CircleId) -> str:
        """Have a circle dream, and say what came of it."""
        dreams = self.installation.dreams
        result = await dreams.dream(asked=True, circle=circle)
        if result.faults:
            raise ModelError(f"The dream failed, and will be tried again. {result.faults[0]}")
        await dreams.grow(asked=True, circle=circle)
        if result.held_back:
            return "A long imported history is waiting. That takes many model calls: start it under History."
        if not result.scenes:
            return "There is nothing new to dream of."
        kept = count(result.kept, "memory", "memories")
        return f"Dreamt of {count(result.scenes, 'conversation')}, and kept {kept}."

    def issue(self) -> None:
        self.installation.memory.issue_diary()

    def show(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        notices, self._notices = self._notices, []
        return self.pages.show(template, status, notices=notices, now=self.now, **values)

    def done(self, path: str, notice: str = "", *, good: bool = True) -> RedirectResponse:
        self._notices = [Banner(notice, good)] if notice else []
        return RedirectResponse(path, 303)

    def report(self, path: str, findings: Sequence[Finding]) -> RedirectResponse:
        self._notices = [Banner(each.text, each.grade is not Grade.FAULT, each.grade) for each in findings]
        return RedirectResponse(path, 303)

    def _audit(self, db: Connection, view: MindView, action: str) -> None:
        record_audit(db, self.now, ACCOUNT, view.circle.id, f"{action} of {view.mind.name}")


def _sight(db: Connection, wanted: int) -> MindView:
    for mind in minds_among(db, [wanted]):
        story = f", in the story {get_story(db, mind.story).name}" if mind.story else ""
        return MindView(
            db, mind, get_circle(db, mind.circle), circle_names(db, [mind.circle])[mind.circle] + story
        )
    raise HTTPException(404)


async def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    await studio.follow_zone()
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
