"""Publishes memories and conversations, and shows all that is published."""

from collections.abc import Collection
from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import Connection, select

from dreamkin_bot.console import count
from dreamkin_bot.web.diary.book import group_into_books
from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here
from dreamkin_bot.web.studio.mind.conversation_pages import lines_of
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.log.circle_names import circle_names
from dreamkin_memory.log.people import get_person
from dreamkin_memory.privacy.publishing.contributors import Contributor
from dreamkin_memory.privacy.publishing.diary_file import read_diary
from dreamkin_memory.privacy.publishing.flags import publish, published_of, unpublish
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import publications

router = APIRouter()
_PAGE = 25

Switch = Annotated[bool, Form()]


@router.get("/published")
def overview(studio: Here, page: PageNumber = 1) -> HTMLResponse:
    """It is read from the public database, so it is what a visitor can see, and needs no audit."""
    studio.issue()
    books = list(group_into_books(read_diary(studio.installation.publisher.folder)).values())
    with studio.installation.store.reading() as db:
        held = select(publications, minds.c.character_id, messages.c.scene_id).join_from(publications, minds)
        rows = db.execute(held.outerjoin(messages, messages.c.id == publications.c.item_id)).all()
    paths = {
        (row.character_id, row.scene_id is not None, row.scene_id or row.item_id): _path_of(row)
        for row in rows
    }
    entries = sorted((e for book in books for e in book.entries), key=lambda each: each.day, reverse=True)
    settings = studio.installation.settings.diary
    return studio.show(
        "published", books=books, result_page=result_page(entries, page, _PAGE), paths=paths, diary=settings
    )


def _path_of(published: AnyRow) -> str:
    page = f"conversations/{published.scene_id}" if published.scene_id else f"memories/{published.item_id}"
    return f"/minds/{published.mind_id}/{page}"


@router.post("/minds/{mind}/memories/{memory}/publish")
def set_memory(studio: Here, mind: Id, memory: Id, on: Switch) -> RedirectResponse:
    with studio.changing(mind, f"{'published' if on else 'unpublished'} memory {memory}") as view:
        db, item = view.db, view.memory(memory)
        if not on:
            unpublish(db, view.mind, [item.id])
        elif refusing := publish(db, view.mind, [item], studio.find_author(db), studio.now):
            raise DreamkinError(f"It was not published. {still_needed(db, refusing)}")
    studio.issue()
    return studio.done(f"{view.path}/memories/{memory}", "Published." if on else "Taken out of the diary.")


@router.post("/minds/{mind}/conversations/{scene}/publish")
def set_conversation(
    studio: Here, mind: Id, scene: Id, on: Switch, through: Annotated[int, Form()] = 0
) -> RedirectResponse:
    """`through` is the last line that the author had before them. What is said later stays private."""
    with studio.changing(mind, f"{'published' if on else 'unpublished'} scene {scene}") as view:
        db, lines, outcome = view.db, lines_of(view, scene), "Taken out of the diary."
        if on:
            lines = [line for line in lines if line.id <= through]
            needed = still_needed(db, publish(db, view.mind, lines, studio.find_author(db), studio.now))
            public = len(published_of(db, view.mind).intersection(line.id for line in lines))
            if not public:
                raise DreamkinError(f"Nothing was published. {needed or 'These lines are not to be kept.'}")
            outcome = f"Published {public:,} of {count(len(lines), 'line')}. {needed}".strip()
        else:
            unpublish(db, view.mind, [line.id for line in lines])
    studio.issue()
    return studio.done(f"{view.path}/conversations/{scene}", outcome)


@router.post("/minds/{mind}/messages/{message}/unpublish")
def withhold_line(studio: Here, mind: Id, message: Id) -> RedirectResponse:
    with studio.changing(mind, f"unpublished message {message}") as view:
        unpublish(view.db, view.mind, [view.message(message).id])
    return studio.done(f"{view.path}/messages/{message}", "That line is out of the diary.")


def still_needed(db: Connection, refusing: Collection[Contributor]) -> str:
    """Whose consent is missing, and how they can give it."""
    names = circle_names(db, (contributor.circle for contributor in refusing))
    people = sorted(
        f"{get_person(db, contributor.person).name} (in {names[contributor.circle]})"
        for contributor in refusing
        if contributor.person
    )
    sentences = []
    if people:
        sentences.append(f"It needs the consent of {', '.join(people)}, given there with /diary allow.")
    if any(contributor.person is None for contributor in refusing):
        sentences.append("A bot, or a name in imported history, cannot consent.")
    return " ".join(sentences)
