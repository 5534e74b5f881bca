"""Declares the commands that move history in and out. Each imports its work only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from dreamkin_bot.transfer.options import DateOrder

app = typer.Typer()

User = Annotated[str | None, typer.Option(metavar="NAME", help="A person's DMs: a name, or discord:ID.")]
Group = Annotated[str | None, typer.Option(metavar="NAME", help="A group: a name, or telegram:ID.")]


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
