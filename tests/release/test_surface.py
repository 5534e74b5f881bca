"""What programs and people may rely on. A line may be added to `promised.txt`, but never changed or removed.

`pytest tests/release --inline-snapshot=fix` records additions, and any new wording of the help.
"""

from pathlib import Path
from unittest.mock import Mock

from inline_snapshot import external_file
from pydantic import BaseModel

import dreamkin_bot
import dreamkin_memory
import dreamkin_personality
from dreamkin_bot.commands import SIGNATURES
from dreamkin_bot.diary.app import diary_app
from dreamkin_bot.studio.app import studio_app
from dreamkin_bot.studio.lock import Lock
from dreamkin_bot.work.metrics import registry_of
from scripts.reference import contexts, sections


def python_names():
    for package in (dreamkin_bot, dreamkin_memory, dreamkin_personality):
        for name in package.__all__:
            yield f"python {package.__name__}.{name}"
            if issubclass(kind := getattr(package, name), BaseModel):
                yield from (f"python {package.__name__}.{name}.{field}" for field in kind.model_fields)


def command_line():
    for context in contexts():
        yield context.command_path
        yield from (f"{context.command_path} {name}" for each in context.command.params for name in each.opts)


def chat_commands():
    for command in SIGNATURES:
        yield f"chat /{command.name}"
        for option in command.options:
            yield from (f"chat /{command.name} {option.name}:{choice}" for choice in ("", *option.choices))


def routes(part, guarded):
    for path, methods in guarded.app.openapi()["paths"].items():
        yield from (f"{part} {method.upper()} {path}" for method in methods)


def surface(installation):
    visits = Mock(**{"purse.daily_tokens": 1})
    return {
        *python_names(),
        *command_line(),
        *chat_commands(),
        *(f"setting {table}{table and '.'}{name}" for table, _, fields in sections() for name in fields),
        *routes("studio", studio_app(installation, Lock())),
        *routes("diary", diary_app(Path(), visits, (), "")),
        *(
            f"metric {metric.name}"
            for metric in registry_of(installation, with_spending=True).collect()
            if metric.name.startswith("dreamkin")
        ),
    }


def test_all_that_was_promised_is_there_and_all_that_is_there_is_promised(installation):
    promised = set(Path(__file__).with_name("promised.txt").read_text(encoding="utf-8").splitlines())
    now = surface(installation)

    assert promised - now == set(), "a program written against a release must keep working"
    assert "".join(f"{line}\n" for line in sorted(now)) == external_file("promised.txt")


def test_the_help_is_as_it_was(dreamkin, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    helps = (dreamkin([*context.command_path.split()[1:], "--help"]).out for context in contexts())

    assert "\n".join(helps) == external_file("help.txt")
