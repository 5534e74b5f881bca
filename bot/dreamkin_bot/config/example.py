"""Writes `config.example.toml` from the settings' own declarations."""

import json
import sys
import textwrap
from collections.abc import Iterator

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from dreamkin_bot.settings import Settings

_HEADER = """\
# Dreamkin's settings. Copy this file to config.toml in the config folder and uncomment what you change.
# The folder is $DREAMKIN_HOME if that is set, and otherwise ~/.config/dreamkin on Linux.
#
# The environment outranks a .env file, which outranks this file. There, model.name is DREAMKIN_MODEL__NAME.
# Values shown are the defaults, unless they are marked as examples.
"""


def example_config() -> str:
    return _HEADER + "\n".join(_table(Settings, "")) + "\n"


def _table(model: type[BaseModel], prefix: str) -> Iterator[str]:
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            section = type(field.default)
            yield from ("", "", *_comment(section.__doc__), f"[{prefix}{name}]")
            yield from _table(section, f"{prefix}{name}.")
        else:
            value, remark = (field.examples[0], "  # example") if field.examples else (field.default, "")
            literal = json.dumps(to_jsonable_python(value), ensure_ascii=False)
            yield from ("", *_comment(field.description), f"#{name} = {literal}{remark}")


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(" ".join((text or "").split()), 108, initial_indent="# ", subsequent_indent="# ")


if __name__ == "__main__":
    sys.stdout.write(example_config())
