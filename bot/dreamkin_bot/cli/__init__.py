"""The command line."""

import io
import os
import sys
from collections.abc import Sequence

import typer

from dreamkin_bot.cli.arguments import app
from dreamkin_bot.config.caller import on_command_line
from dreamkin_memory import DreamkinError


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status. Every failure that someone can act on is one line on stderr."""
    _speak_utf8()
    arguments = sys.argv[1:] if arguments is None else arguments
    if list(arguments) in ([], *([group.name] for group in app.registered_groups)):
        arguments = [*arguments, "--help"]
    try:
        with on_command_line():
            return app(arguments, prog_name="dreamkin", standalone_mode=False) or 0
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)  # a usage error knows its subcommand
        command = context.command_path if context else "dreamkin"
        return _fail(f"{error.format_message().rstrip('.')}. See {command} --help.", 2)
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
