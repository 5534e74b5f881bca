"""Declares the command that keeps the bot running."""

import typer

app = typer.Typer()


@app.command()
def run() -> None:
    """Start the configured platforms and the schedule."""
    from dreamkin_bot.cli.running import run

    run()
