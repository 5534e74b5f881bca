"""Declares the commands that take data in and out."""

from pathlib import Path
from typing import Annotated

import typer

from dreamkin_bot.cli.options import Group, User
from dreamkin_bot.transfer.options import DateOrder

app = typer.Typer()


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, a folder or a zip.")],
    character: Annotated[
        list[str], typer.Option(metavar="NAME", help="Who witnessed it. Repeat it for several.")
    ],
    user: User = None,
    group: Group = None,
    alias: Annotated[
        list[str] | None,
        typer.Option("--as", metavar="THEIRS=OURS", help="Who a speaker is. Repeat it for several."),
    ] = None,
    dates: Annotated[
        DateOrder | None, typer.Option(case_sensitive=False, help="How to read a date such as 01/02/24.")
    ] = None,
    chat: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which chat, of a Telegram or ChatGPT account.")
    ] = None,
) -> None:
    """Add history, with its own dates and no model call.

    It reads Dreamkin, SillyTavern, Telegram, DiscordChatExporter, ChatGPT and WhatsApp files. Speakers are
    matched by name, and an unknown character is created blank. Importing twice adds nothing.
    """
    from dreamkin_bot.cli.history import import_log

    import_log(file, user, group, character, alias or [], dates, chat)


@app.command()
def export(
    user: User = None,
    group: Group = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown instead.")] = False,
    to: Annotated[Path | None, typer.Option(metavar="ZIP", help="Write both forms to a new zip.")] = None,
) -> None:
    """Print messages, memories, lessons and growth as JSON, which import reads."""
    from dreamkin_bot.cli.exporting import export

    export(user, group, to, readable=markdown)


@app.command()
def backup(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A new file, or a folder.")] = None,
) -> None:
    """Copy the database, encrypted, even while the bot runs. Restoring it takes the key."""
    from dreamkin_bot.cli.backups import backup

    backup(file)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What backup wrote.")],
    key_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The backup's key, if it is not this installation's.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Replace what is stored without asking.")] = False,
) -> None:
    """Replace the database with a backup, even while the bot runs."""
    from dreamkin_bot.cli.backups import restore

    restore(file, key_file, confirmed=yes)


@app.command()
def move(
    url: Annotated[
        str | None,
        typer.Argument(
            metavar="URL", help="postgresql://USER:PASSWORD@HOST/NAME, unless database.url is set."
        ),
    ] = None,
) -> None:
    """Move the database from SQLite to an empty PostgreSQL one, and verify it. Stop the bot first."""
    from dreamkin_bot.cli.moving import move

    move(url)
