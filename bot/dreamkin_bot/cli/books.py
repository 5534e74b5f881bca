"""The work of `dreamkin shelf`: adds, lists and removes books."""

from collections.abc import Sequence
from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.cli.session import opened
from dreamkin_bot.console import count
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.transfer.book_files import read_book
from dreamkin_memory import (
    Book,
    Connection,
    DreamkinError,
    add_book,
    ensure_character,
    list_books,
    name_key,
    remove_book,
    tidy_name,
)


def add(file: Path, characters: Sequence[str], title: str | None) -> None:
    with opened() as installation:
        with installation.store.reading() as db:
            names = [
                installation.roster.require(db, name)
                for name in characters or [installation.settings.character]
            ]
        with console.progress("Reading") as progress:
            text = read_book(file, progress)
        title = tidy_name(title or "") or text.title
        for name in dict.fromkeys(names):
            with installation.store.writing() as db:
                library = add_book(db, ensure_character(db, name), title, text.passages, installation.clock())
            console.show(f"Put “{title}” on {library.name}'s shelf: {count(len(text.passages), 'passage')}.")
            with console.progress("Indexing") as progress:
                installation.memory.load(library.id, progress)


def show_books(characters: Sequence[str]) -> None:
    with opened() as installation, installation.store.reading() as db:
        books = _books_of(db, installation, characters)
    for book in books:
        console.show(f"{book.library.name}: “{book.title}”, {count(book.passages, 'passage')}")
    if not books:
        console.tell("There are no books yet. Add one with `dreamkin shelf add FILE`.")


def remove(title: str, characters: Sequence[str]) -> None:
    with opened() as installation:
        with installation.store.writing() as db:
            wanted = {name_key(title), name_key(Path(title).stem)}
            books = [
                book for book in _books_of(db, installation, characters) if name_key(book.title) in wanted
            ]
            for book in books:
                remove_book(db, book, installation.clock())
        if not books:
            raise DreamkinError(
                f"There is no book called {title} there. `dreamkin shelf list` gives the titles."
            )
        for book in books:
            console.show(f"Took “{book.title}” off {book.library.name}'s shelf.")


def _books_of(db: Connection, installation: Installation, characters: Sequence[str]) -> list[Book]:
    wanted = {name_key(installation.roster.require(db, name)) for name in characters}
    return [book for book in list_books(db) if not wanted or name_key(book.library.name) in wanted]
