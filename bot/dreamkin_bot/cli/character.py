"""Declares `dreamkin character`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Write, bring in, show and export characters.", rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME")]
GrownWith = Annotated[
    str | None, typer.Option(metavar="NAME", help="Include its growth in this person's DMs.")
]
GrownIn = Annotated[str | None, typer.Option(metavar="NAME", help="Include its growth in this group.")]


@app.command()
def new(
    name: Name,
    idea: Annotated[
        str, typer.Argument(metavar="IDEA", help="A sentence for the chat model to draft from.")
    ] = "",
) -> None:
    """Start a character's file, blank or drafted from one sentence."""
    from dreamkin_bot.cli.authoring import new

    new(name, idea)


@app.command()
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
    from dreamkin_bot.cli.authoring import add

    add(file, character or [])


@app.command("list")
def list_() -> None:
    """List the characters and worlds."""
    from dreamkin_bot.cli.authoring import list_all

    list_all()


@app.command()
def show(
    name: Name,
    user: GrownWith = None,
    group: GrownIn = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every field as JSON.")] = False,
) -> None:
    """Show a character or a world."""
    from dreamkin_bot.cli.authoring import show

    show(name, user, group, as_json=as_json)


@app.command()
def export(
    name: Name,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Where to write. The default is NAME.png, here.")
    ] = None,
    user: GrownWith = None,
    group: GrownIn = None,
) -> None:
    """Write a character as a PNG card, in both V2 and V3."""
    from dreamkin_bot.cli.authoring import export

    export(name, file, user, group)
