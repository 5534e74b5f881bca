"""Declares `dreamkin shelf`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Give characters books to draw on.", rich_markup_mode=None)

Characters = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Whose shelf. Repeat it for several.")
]


@app.command()
def add(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Markdown, text, PDF or EPUB.")],
    character: Characters = None,
    title: Annotated[
        str | None,
        typer.Option("--title", metavar="TITLE", help="In place of the book's own, or its file's name."),
    ] = None,
) -> None:
    """Put a book on a shelf: by default, the default character's."""
    from dreamkin_bot.cli.shelving import add_book

    add_book(file, character or [], title)


@app.command("list")
def list_(character: Characters = None) -> None:
    """List the books."""
    from dreamkin_bot.cli.shelving import show_books

    show_books(character or [])


@app.command()
def remove(title: Annotated[str, typer.Argument(metavar="TITLE")], character: Characters = None) -> None:
    """Take a book away: by default, from every shelf."""
    from dreamkin_bot.cli.shelving import remove_book

    remove_book(title, character or [])
