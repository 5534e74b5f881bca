"""Publishes memories and conversations, and shows all that is published."""

from collections.abc import Collection
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.console import count
from dreamkin_bot.web.diary.address import served_at
from dreamkin_bot.web.diary.book import group_into_books
from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.character_files import reread
from dreamkin_bot.web.studio.context import Here
from dreamkin_bot.web.studio.mind.conversation_pages import lines_of
from dreamkin_memory import (
    Connection,
    Contributor,
    DreamkinError,
    all_published,
    circle_names,
    dismiss_taken_down,
    facets_taken_down,
    get_person,
    leave_out,
    left_out_among,
    publish,
    published_memories_from,
    published_of,
    read_diary,
    unpublish,
)

router = APIRouter()
_PAGE = 25

Switch = Annotated[bool, Form()]


@router.get("/published")
def overview(studio: Here, page: PageNumber = 1) -> HTMLResponse:
    """List all that is published.

    It is read from the public database, so it is what a visitor can see, and needs no audit.
    """
    with suppress(DreamkinError):  # a fault in a character's file is for the workshop to show
        reread(studio)
    studio.issue()
    books = list(group_into_books(read_diary(studio.installation.memory.publisher.folder)).values())
    with studio.installation.store.reading() as db:
        published, taken_down = all_published(db), facets_taken_down(db)
    paths = {
        (character, scene is not None, scene or item): f"/minds/{mind}/"
        + (f"conversations/{scene}" if scene else f"memories/{item}")
        for character, mind, item, scene in published
    }
    entries = sorted((e for book in books for e in book.entries), key=lambda each: each.day, reverse=True)
    return studio.show(
        "published",
        books=books,
        result_page=result_page(entries, page, _PAGE),
        paths=paths,
        taken_down=taken_down,
        address=served_at(studio.installation.home),
    )


@router.post("/published/dismiss")
def dismiss(studio: Here) -> RedirectResponse:
    with studio.installation.store.writing() as db:
        dismiss_taken_down(db)
    return studio.done("/published")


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
    """Take a conversation down, or publish it as far as the line `through`, but for what was left out."""
    with studio.changing(mind, f"{'published' if on else 'unpublished'} scene {scene}") as view:
        db, lines, outcome = view.db, lines_of(view, scene), "Taken out of the diary."
        if on:
            lines = [line for line in lines if line.id <= through]
            needed = still_needed(db, publish(db, view.mind, lines, studio.find_author(db), studio.now))
            public = len(published_of(db, view.mind).intersection(line.id for line in lines))
            if kept_out := left_out_among(db, (line.id for line in lines)):
                needed = f"You left out {count(len(kept_out), 'line')}. {needed}".strip()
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
        line = view.message(message).id
        leave_out(view.db, [line])
        resting = len(published_memories_from(view.db, [line]))
    outcome = "That line is out of every character’s diary, and stays out until you choose it again."
    if resting:
        outcome += f" The diary still has {count(resting, 'memory', 'memories')} made from it."
    return studio.done(f"{view.path}/messages/{message}", outcome)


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
