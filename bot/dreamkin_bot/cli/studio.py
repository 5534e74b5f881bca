"""Declares the commands that serve web pages."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def studio() -> None:
    """See a mind, shape it, and choose what to publish, in a browser.

    It prints a link that lets you in. With diary.enabled, the public diary is served too, on its own port.
    """
    from dreamkin_bot.cli.opening import run_opened
    from dreamkin_bot.studio.opening import serve_studio
    from dreamkin_bot.work.logs import service_handler

    run_opened(serve_studio, lambda settings: service_handler(settings, ()))


@app.command()
def diary(
    folder: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            exists=True,
            file_okay=False,
            help="Where diary.db is. The default is diary/ in the data folder.",
        ),
    ] = None,
) -> None:
    """Serve the public diary alone. It needs neither the private database nor its key."""
    from dreamkin_bot.diary.opening import serve_diary

    serve_diary(folder)
