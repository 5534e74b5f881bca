"""Writes the reference pages and `config.example.toml` from the code's own declarations."""

import ast
import io
import json
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import get_args, get_type_hints

import typer
from babel.messages.catalog import Catalog
from babel.messages.pofile import write_po
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from dreamkin_bot.chat.reply.review.critic import Critique
from dreamkin_bot.chat.reply.tools.tool import Tool
from dreamkin_bot.cli import app
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.config.model_sections import CharacterModelSettings, ModelSettings, NamedModelSettings
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.locales.catalogue import FOLDER, LANGUAGES
from dreamkin_bot.platforms.signatures import Scope
from dreamkin_bot.platforms.typed_commands import usage
from dreamkin_memory import Care, EntryKind
from dreamkin_personality.character.roster import built_in_characters
from dreamkin_personality.growth.signs.evidence import Drop
from dreamkin_personality.growth.steps import AimStep, Ruling

ROOT = Path(__file__).parent.parent

_PACKAGES = [ROOT / each / f"dreamkin_{each}" for each in ("bot", "personality", "memory")]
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
    for package in _PACKAGES:
        for file in sorted(package.rglob("*.py"), key=Path.as_posix):
            for message in _marked_in(file):
                catalogue.add(message, locations=[(file.relative_to(package).as_posix(), 0)])
    for kind, words in _vocabulary().items():
        for word in words:
            catalogue.add(str(word), auto_comments=[kind])
    for character in built_in_characters():
        for line in (
            character.essence,
            *character.aims,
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


def _vocabulary() -> dict[str, Iterable[str]]:
    """The code's own names for things, which are passed to `_` where they are shown."""
    choices = [word for each in SIGNATURES for option in each.options for word in option.choices]
    return {
        "A choice that a command offers": [word for word in choices if word not in LANGUAGES.values()],
        "What follows a command, as /help shows it": [
            it.name for each in SIGNATURES for it in each.options if not (it.choices or it.named)
        ],
        "An entry in a message's menu": [each.name.capitalize() for each in SIGNATURES if each.on_message],
        "How much care is taken over replies": get_args(Care),
        "A tool that a character used": sorted(tool.called for tool in Tool.__subclasses__()),
        "What the critic marks": [name.replace("_", " ") for name in Critique.model_fields],
        "Why a sign of growth was dropped": Drop,
        "What became of a change": Ruling,
        "What became of an aim": get_args(get_type_hints(AimStep)["event"]),
        "A kind of entry in a story": [EntryKind.PLAYER, EntryKind.NOTE, EntryKind.TAKE],
    }


def _marked_in(file: Path) -> Iterator[str | tuple[str, str]]:
    """Babel's own extractor misses a call that is inside an f-string."""
    calls = (node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda each: (each.lineno, each.col_offset)):
        match call.func, call.args:
            case ast.Name("_" | "N_" | "translatable"), [ast.Constant(str(text)), *_]:
                yield text
            case ast.Name("ngettext"), [ast.Constant(str(one)), ast.Constant(str(several)), *_]:
                yield one, several


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
