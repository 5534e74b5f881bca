"""The command line. Each command imports its work only when it runs, so that `--help` is quick."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from dreamkin_bot.cli.character import app as character_app
from dreamkin_bot.cli.options import Group, User
from dreamkin_bot.cli.service import app as service_app
from dreamkin_bot.cli.shelf import app as shelf_app
from dreamkin_bot.cli.studio import app as studio_app
from dreamkin_bot.cli.transfer import app as transfer_app
from dreamkin_memory.errors import DreamkinError

app = typer.Typer(
    help="An AI companion for Discord and Telegram that remembers, dreams and keeps secrets.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(character_app, name="character")
app.add_typer(service_app)
app.add_typer(studio_app)
app.add_typer(transfer_app)
app.add_typer(shelf_app, name="shelf")


@app.command()
def chat(
    user: User = None,
    group: Group = None,
    character: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Who is present. Repeat it for several.")
    ] = None,
) -> None:
    """Talk in the terminal.

    With piped input, each line is one message or chat command, answered before the next is read.
    """
    from dreamkin_bot.cli.chatting import chat

    chat(user, group, character or [])


@app.command()
def setup() -> None:
    """Write a config by asking, and test each answer."""
    from dreamkin_bot.cli.setup import setup

    setup()


@app.command()
def doctor() -> None:
    """Check the model, tokens, permissions and storage."""
    from dreamkin_bot.cli.doctor import doctor

    doctor()


@app.command()
def dream(
    yes: Annotated[bool, typer.Option("--yes", help="Dream a long import too, without asking.")] = False,
) -> None:
    """Close open scenes and dream now."""
    from dreamkin_bot.cli.dreaming import dream

    dream(confirmed=yes)


@app.command()
def log(user: User = None, group: Group = None) -> None:
    """Print the log as JSON Lines."""
    from dreamkin_bot.cli.history import print_log

    print_log(user, group)


@app.command()
def recall(
    character: Annotated[str, typer.Option(metavar="NAME", help="Whose mind to search.")],
    user: User = None,
    group: Group = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Results for each query.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each query.")] = False,
) -> None:
    """Search as a mind would, one query for each line of input."""
    from dreamkin_bot.cli.recalling import recall_lines

    recall_lines(user, group, character, limit, as_json=as_json)


@app.command()
def reindex() -> None:
    """Embed every mind now, as after changing the embedder."""
    from dreamkin_bot.cli.recalling import reindex

    reindex()


@app.command()
def forget(
    user: User = None,
    group: Group = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
) -> None:
    """Erase a conversation, and all that was made from it."""
    from dreamkin_bot.cli.forgetting import forget

    forget(user, group, confirmed=yes)


@app.command()
def usage(user: User = None, group: Group = None) -> None:
    """Show what model calls have cost."""
    from dreamkin_bot.cli.usage import usage

    usage(user, group)


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status. Every failure that someone can act on is one line on stderr."""
    _speak_utf8()
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return app(arguments or ["--help"], prog_name="dreamkin", standalone_mode=False) or 0
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        return _fail(f"{error.format_message().rstrip('.')}. See dreamkin --help.", 2)
    except DreamkinError as error:
        return _fail(str(error), 1)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error}. Check the path, its permissions and the free disk space.", 1)


def _speak_utf8() -> None:
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8")):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding=encoding, errors="replace")


def _fail(message: str, status: int) -> int:
    from dreamkin_bot.console import complain

    complain(message)
    return status
