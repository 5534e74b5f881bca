"""Writes the reference pages and `config.example.toml` from the code's own declarations."""

import ast
import io
import json
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer
from babel.messages.catalog import Catalog
from babel.messages.pofile import write_po
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from dreamkin_bot.cli import app
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.config.model_sections import CharacterModelSettings, ModelSettings, NamedModelSettings
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.locales.catalogue import FOLDER
from dreamkin_bot.platforms.signatures import Scope
from dreamkin_bot.platforms.typed_commands import usage
from dreamkin_personality.character.roster import built_in_characters

ROOT = Path(__file__).parent.parent

_NOTICE = "<!-- `make generate` writes this page from the code. -->"
_EACH_MODEL = ("name", "model", "provider", "base_url", "api_key")
_SCOPES = {
    Scope.ANYWHERE: "Anywhere",
    Scope.DM: "In a DM",
    Scope.GROUP: "In a group",
    Scope.ADMIN: "For admins and the operator",
}
_EXAMPLE = """\
# Dreamkin's settings. Copy this file to config.toml in the config folder and uncomment what you change.
# The folder is $DREAMKIN_HOME if that is set, and otherwise ~/.config/dreamkin on Linux.
#
# The environment outranks a .env file, which outranks this file. There, model.name is DREAMKIN_MODEL__NAME.
# Values shown are the defaults, unless they are marked as examples.
"""


def generated() -> dict[Path, str]:
    pages = {
        "docs/reference/cli.md": ["# The command line", "", _NOTICE, *_command_line()],
        "docs/reference/chat.md": ["# Chat commands", "", _NOTICE, *_chat_commands()],
        "docs/reference/settings.md": ["# Settings", "", _NOTICE, *_settings()],
        "config.example.toml": [_EXAMPLE.rstrip(), *_example()],
    }
    written = {ROOT / name: "\n".join(lines) + "\n" for name, lines in pages.items()}
    return written | {FOLDER / "messages.pot": _catalogue()}


def contexts(parent: typer.Context | None = None) -> Iterator[typer.Context]:
    """One for the program, and one for each of its commands."""
    if parent is None:
        program = typer.main.get_command(app)
        parent = typer.Context(program, None, "dreamkin", terminal_width=100, **program.context_settings)
    yield parent
    for name, command in sorted(getattr(parent.command, "commands", {}).items()):
        yield from contexts(typer.Context(command, parent, name))


def sections() -> Iterator[tuple[str, str | None, dict[str, FieldInfo]]]:
    """Each table's name, purpose and settings. The first has no name."""
    tables = {
        name: field for name, field in Settings.model_fields.items() if isinstance(field.default, BaseModel)
    }
    named = {"models": NamedModelSettings, "characters": CharacterModelSettings}
    yield (
        "",
        None,
        {name: field for name, field in Settings.model_fields.items() if name not in tables | named},
    )
    for name, field in tables.items():
        yield name, type(field.default).__doc__, type(field.default).model_fields
    for name, section in named.items():
        yield f"{name}.NAME", section.__doc__, section.model_fields


def explained() -> Iterator[tuple[str, str | None, dict[str, FieldInfo]]]:
    """The same, but what the sections of models share is told only under `[model]`."""
    for table, purpose, fields in sections():
        repeats = table != "model" and "extra_body" in fields
        told = ModelSettings.model_fields.keys() - _EACH_MODEL if repeats else set()
        yield table, purpose, {name: field for name, field in fields.items() if name not in told}


def _command_line() -> Iterator[str]:
    for context in contexts():
        yield from ("", f"## {context.command_path}", "", "```text", context.get_help(), "```")


def _chat_commands() -> Iterator[str]:
    for scope, heading in _SCOPES.items():
        rows = (
            (
                f"`{usage(each)}`",
                each.description,
                " ".join(f"`{o.name}`: {o.description}." for o in each.options),
            )
            for each in SIGNATURES
            if each.scope is scope
        )
        yield from ("", f"## {heading}", "", *_table(("Command", "Does", "Options"), rows))


def _settings() -> Iterator[str]:
    yield from ("", "In the environment, `name` under `[model]` is `DREAMKIN_MODEL__NAME`.")
    for table, purpose, fields in explained():
        rows = (
            (
                f"`{name}`",
                "" if field.default in (None, (), {}) else f"`{_literal(field.default)}`",
                field.description,
            )
            for name, field in fields.items()
        )
        if table:
            yield from ("", f"## [{table}]", "", _one_line(purpose))
        yield from ("", *_table(("Setting", "Default", "Meaning"), rows))


def _example() -> Iterator[str]:
    for table, purpose, fields in explained():
        if table:
            yield from ("", "", *_comment(purpose), f"#[{table}]" if table.endswith("NAME") else f"[{table}]")
        for name, field in fields.items():
            value, remark = (field.examples[0], "  # example") if field.examples else (field.default, "")
            yield from ("", *_comment(field.description), f"#{name} = {_literal(value)}{remark}")


def _table(heads: tuple[str, ...], rows: Iterable[tuple[str | None, ...]]) -> Iterator[str]:
    for row in (heads, ["---"] * len(heads), *rows):
        yield "| " + " | ".join(_one_line(cell).replace("|", r"\|") for cell in row) + " |"


def _literal(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_literal(each)}" for key, each in value.items()) + " }"
    return json.dumps(to_jsonable_python(value), ensure_ascii=False)


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(_one_line(text), 108, initial_indent="# ", subsequent_indent="# ")


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _catalogue() -> str:
    """Gather every text that is marked for translation.

    Only files are named, so moved lines change nothing.
    """
    catalogue = Catalog()
    for file in sorted(FOLDER.parent.rglob("*.py"), key=Path.as_posix):
        for message in _marked_in(file):
            catalogue.add(message, locations=[(file.relative_to(FOLDER.parent).as_posix(), 0)])
    for character in built_in_characters():
        for line in (
            character.greeting,
            *character.group_greetings,
            character.when_unsure,
            character.when_stuck,
        ):
            catalogue.add(line, locations=[(f"builtin/{character.name.lower()}.toml", 0)])
    written = io.BytesIO()
    write_po(written, catalogue, width=110, include_lineno=False, omit_header=True)
    return (
        "# All that people read in a chat. `make generate` writes this file.\n\n"
        + written.getvalue().decode()
    )


def _marked_in(file: Path) -> Iterator[str | tuple[str, str]]:
    """Babel's own extractor misses a call that is inside an f-string."""
    calls = (node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda each: (each.lineno, each.col_offset)):
        match call.func, call.args:
            case ast.Name("_" | "N_"), [ast.Constant(str(text)), *_]:
                yield text
            case ast.Name("ngettext"), [ast.Constant(str(one)), ast.Constant(str(several)), *_]:
                yield one, several


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
