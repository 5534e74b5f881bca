"""Declares `dreamkin character`, `dreamkin shelf` and `dreamkin key`."""

from pathlib import Path
from typing import Annotated

import typer

character_app = typer.Typer(help="Write, bring in, show and export characters.", rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The character's name.")]
GrownWith = Annotated[
    str | None, typer.Option(metavar="NAME", help="Include its growth in this person's DMs.")
]
GrownWithin = Annotated[
    str | None, typer.Option(metavar="NAME", help="As it has grown in this story of theirs.")
]
GrownIn = Annotated[str | None, typer.Option(metavar="NAME", help="Include its growth in this group.")]

shelf_app = typer.Typer(help="Give characters books to draw on.", rich_markup_mode=None)

Characters = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Whose shelf. Repeat it for several.")
]

key_app = typer.Typer(help="Make, list and revoke keys for the API.", rich_markup_mode=None)


@character_app.command()
def new(
    name: Name,
    idea: Annotated[
        str, typer.Argument(metavar="IDEA", help="A sentence for the chat model to draft from.")
    ] = "",
) -> None:
    """Start a character's file, blank or drafted from one sentence."""
    from dreamkin_bot.cli.characters import new

    new(name, idea)


@character_app.command()
def add(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A card (JSON, PNG, CHARX), World Info, or Dreamkin's TOML."),
    ],
    character: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Who knows a world. Repeat it for several.")
    ] = None,
) -> None:
    """Bring in a character or a world.

    One of the same name is replaced, and its file is kept. Memories and growth stay with the name.
    """
    from dreamkin_bot.cli.characters import add

    add(file, character or [])


@character_app.command("list")
def list_() -> None:
    """List the characters and worlds."""
    from dreamkin_bot.cli.characters import list_all

    list_all()


@character_app.command()
def show(
    name: Name,
    user: GrownWith = None,
    group: GrownIn = None,
    story: GrownWithin = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every field as JSON.")] = False,
) -> None:
    """Show a character or a world."""
    from dreamkin_bot.cli.characters import show

    show(name, user, group, story, as_json=as_json)


@character_app.command()
def export(
    name: Name,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Where to write. The default is NAME.png, here.")
    ] = None,
    user: GrownWith = None,
    group: GrownIn = None,
    story: GrownWithin = None,
) -> None:
    """Write a character as a PNG card, in both V2 and V3."""
    from dreamkin_bot.cli.characters import export

    export(name, file, user, group, story)


@shelf_app.command("add")
def shelf_add(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Markdown, text, PDF or EPUB.")],
    character: Characters = None,
    title: Annotated[
        str | None,
        typer.Option("--title", metavar="TITLE", help="In place of the book's own, or its file's name."),
    ] = None,
) -> None:
    """Put a book on a shelf: by default, the default character's."""
    from dreamkin_bot.cli.books import add

    add(file, character or [], title)


@shelf_app.command("list")
def shelf_list(character: Characters = None) -> None:
    """List the books."""
    from dreamkin_bot.cli.books import show_books

    show_books(character or [])


@shelf_app.command("remove")
def shelf_remove(
    title: Annotated[str, typer.Argument(metavar="TITLE", help="As shelf list shows it.")],
    character: Characters = None,
) -> None:
    """Take a book away: by default, from every shelf."""
    from dreamkin_bot.cli.books import remove

    remove(title, character or [])


@key_app.command("add")
def key_add(
    user: Annotated[str, typer.Option(metavar="NAME", help="Whose it is: a name, or discord:ID.")],
    story: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Keep all that is said with it in this story, as fiction."),
    ] = None,
) -> None:
    """Print a new key, which talks as one person. This records their consent to be remembered."""
    from dreamkin_bot.cli.keys import add

    add(user, story)


@key_app.command("list")
def key_list() -> None:
    """List the keys, by their numbers and last characters."""
    from dreamkin_bot.cli.keys import show_keys

    show_keys()


@key_app.command("revoke")
def key_revoke(key: Annotated[str, typer.Argument(metavar="KEY", help="Its number, or the key.")]) -> None:
    """Stop a key from working, at once."""
    from dreamkin_bot.cli.keys import revoke

    revoke(key)
