"""Declares the command that keeps the bot running."""

from typing import Annotated

import typer

from dreamkin_bot.work.roles import Role

app = typer.Typer()


@app.command()
def run(
    role: Annotated[
        list[Role] | None,
        typer.Option(
            "--role",
            metavar="ROLE",
            case_sensitive=False,
            help="Be only the gateway, a worker or the scheduler. Repeat it for several. The default is all.",
        ),
    ] = None,
    studio: Annotated[
        bool, typer.Option("--studio", help="Serve the studio too, and the diary if it is on.")
    ] = False,
) -> None:
    """Start the configured platforms, the schedule and the workers."""
    from dreamkin_bot.cli.running import run

    run(role or list(Role), studio=studio)
