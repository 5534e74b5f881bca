"""Publishes memories and conversations, and shows all that is published."""

from collections.abc import Collection
from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import Connection, select

from dreamkin_bot.console import count
from dreamkin_bot.diary.book import bind
from dreamkin_bot.diary.edition import read_edition
from dreamkin_bot.publishing.flags import publish, published_of, unpublish
from dreamkin_bot.publishing.voices import Voice
from dreamkin_bot.studio.naming import circle_names
from dreamkin_bot.studio.pages.conversations import lines_of
from dreamkin_bot.studio.session import Here
from dreamkin_bot.web.pages import Id, PageNumber, leaf
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.people import get_person
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.publishing import publications

router = APIRouter()
_PAGE = 25

Switch = Annotated[bool, Form()]


@router.get("/published")
def overview(studio: Here, page: PageNumber = 1) -> HTMLResponse:
    """It is read from the public database, so it is what a visitor can see, and needs no audit."""
    studio.issue()
    books = list(bind(read_edition(studio.installation.press.folder)).values())
    with studio.installation.store.reading() as db:
        held = select(publications, minds.c.character_id, messages.c.scene_id).join_from(publications, minds)
        rows = db.execute(held.outerjoin(messages, messages.c.id == publications.c.item_id)).all()
    paths = {
        (row.character_id, row.scene_id is not None, row.scene_id or row.item_id): _path_of(row)
        for row in rows
    }
    entries = sorted((e for book in books for e in book.entries), key=lambda each: each.day, reverse=True)
    settings = studio.installation.settings.diary
    return studio.show("published", books=books, leaf=leaf(entries, page, _PAGE), paths=paths, diary=settings)


def _path_of(published: AnyRow) -> str:
    page = f"conversations/{published.scene_id}" if published.scene_id else f"memories/{published.item_id}"
    return f"/minds/{published.mind_id}/{page}"


@router.post("/minds/{mind}/memories/{memory}/publish")
def set_memory(studio: Here, mind: Id, memory: Id, on: Switch) -> RedirectResponse:
    with studio.changing(mind, f"{'published' if on else 'unpublished'} memory {memory}") as sight:
        db, item = sight.db, sight.memory(memory)
        if not on:
            unpublish(db, sight.mind, [item.id])
        elif refusing := publish(db, sight.mind, [item], studio.find_author(db), studio.now):
            raise DreamkinError(f"It was not published. {still_needed(db, refusing)}")
    studio.issue()
    return studio.done(f"{sight.path}/memories/{memory}", "Published." if on else "Taken out of the diary.")


@router.post("/minds/{mind}/conversations/{scene}/publish")
def set_conversation(
    studio: Here, mind: Id, scene: Id, on: Switch, through: Annotated[int, Form()] = 0
) -> RedirectResponse:
    """`through` is the last line that the author had before them. What is said later stays private."""
    with studio.changing(mind, f"{'published' if on else 'unpublished'} scene {scene}") as sight:
        db, lines, outcome = sight.db, lines_of(sight, scene), "Taken out of the diary."
        if on:
            lines = [line for line in lines if line.id <= through]
            needed = still_needed(db, publish(db, sight.mind, lines, studio.find_author(db), studio.now))
            public = len(published_of(db, sight.mind).intersection(line.id for line in lines))
            if not public:
                raise DreamkinError(f"Nothing was published. {needed or 'These lines are not to be kept.'}")
            outcome = f"Published {public:,} of {count(len(lines), 'line')}. {needed}".strip()
        else:
            unpublish(db, sight.mind, [line.id for line in lines])
    studio.issue()
    return studio.done(f"{sight.path}/conversations/{scene}", outcome)


@router.post("/minds/{mind}/messages/{message}/unpublish")
def withhold_line(studio: Here, mind: Id, message: Id) -> RedirectResponse:
    with studio.changing(mind, f"unpublished message {message}") as sight:
        unpublish(sight.db, sight.mind, [sight.message(message).id])
    return studio.done(f"{sight.path}/messages/{message}", "That line is out of the diary.")


def still_needed(db: Connection, refusing: Collection[Voice]) -> str:
    """Whose consent is missing, and how they can give it."""
    names = circle_names(db, (voice.circle for voice in refusing))
    people = sorted(
        f"{get_person(db, voice.person).name} (in {names[voice.circle]})"
        for voice in refusing
        if voice.person
    )
    sentences = []
    if people:
        sentences.append(f"It needs the consent of {', '.join(people)}, given there with /diary allow.")
    if any(voice.person is None for voice in refusing):
        sentences.append("A bot, or a name in imported history, cannot consent.")
    return " ".join(sentences)
