"""The options that several commands share."""

from typing import Annotated

import typer

User = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A person's DMs, or with --group one member: a name, or discord:ID."),
]
Group = Annotated[str | None, typer.Option(metavar="NAME", help="A group: a name, or telegram:ID.")]
