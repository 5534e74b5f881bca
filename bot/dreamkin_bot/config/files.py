"""Reads the settings from the environment, `.env` and `config.toml`, in that rank, and writes the file."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from dotenv.parser import parse_stream
from pydantic import BaseModel, ValidationError
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsError

from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import Settings
from dreamkin_memory import DreamkinError, Section, TomlFile, first_fault, reading_file

S = TypeVar("S", bound=Section)

FIRST_CAP = 2_000_000  # tokens a day for each person: well over a hundred replies. Only a new setup gets it

_PREFIX = "DREAMKIN_"

# Settings under which the operator makes up the names. They are checked when they are read.
_OPEN_ENDED = re.compile(rf"{_PREFIX}(MODELS|CHARACTERS|[A-Z_]*MODEL__HEADERS)__")
_AS_WRITTEN = ("extra_body",)  # it goes to a provider, which minds the case of its keys

_HEADER = "# Dreamkin's settings. config.example.toml, in its repository, explains them all.\n"


def load_settings(home: Home) -> Settings:
    path = home.config_file
    file = TomlFile.read(path, as_written=_AS_WRITTEN) if path.exists() else TomlFile(path, "", {})
    env_files = _env_files(home)
    variables = dict(_variables(env_files))
    keys = list(setting_keys(Settings))
    _refuse_unknown(
        {name: at for name, at in variables.items() if not _OPEN_ENDED.match(name)},
        set(map(variable_for, keys)),
    )
    try:
        return _gather(_without_blanks(file.values), env_files)
    except SettingsError as error:
        raise DreamkinError(f"A section cannot be set as one variable ({error}). Set its keys.") from None
    except ValidationError as error:
        key, fault = first_fault(error, keys)
        name = variable_for(".".join(map(str, key)))
        origins = [origin for each, origin in variables.items() if f"{each}__".startswith(f"{name}__")]
        raise DreamkinError(f"{origins[-1] if origins else file.locate(key)}: {fault}") from None


def variables_set(home: Home) -> set[str]:
    """Name the variables, in the environment or a `.env`, that outrank the file."""
    return set(dict(_variables(_env_files(home))))


def _env_files(home: Home) -> list[Path]:
    return [each for each in (home.config / ".env", Path(".env")) if each.is_file()]


class _Gathered(Settings):
    """Ranks the environment over `.env`, and that over the file, whose values come as `from_file`."""

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, dotenv_settings, InitSettingsSource(settings_cls, init_settings()["from_file"])


def _gather(from_file: dict[str, Any], env_files: list[Path]) -> Settings:
    arguments: dict[str, Any] = {"_env_file": env_files, "from_file": from_file}
    return _Gathered(**arguments)


def setting_keys(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """The dotted name of every setting and section."""
    for name, field in model.model_fields.items():
        yield prefix + name
        if isinstance(field.default, BaseModel):
            yield from setting_keys(type(field.default), f"{prefix}{name}.")


def variable_for(key: str) -> str:
    return _PREFIX + key.upper().replace(".", "__")


def _variables(env_files: list[Path]) -> Iterator[tuple[str, str]]:
    """Each of our variables that is set, and where, from the lowest rank to the highest."""
    for path in env_files:
        with reading_file(path), path.open(encoding="utf-8-sig") as stream:
            for binding in parse_stream(stream):
                text = binding.original.string
                line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
                if binding.error and _PREFIX in text.upper():
                    raise DreamkinError(f"{path}, line {line}: this cannot be read. Write it as NAME=value.")
                if binding.value and (name := (binding.key or "").upper()).startswith(_PREFIX):
                    if name == "DREAMKIN_HOME":
                        raise DreamkinError(f"{path}, line {line}: set {name} in the environment, not here.")
                    yield name, f"{path}, line {line}"
    for name, value in os.environ.items():
        if value and name.upper().startswith(_PREFIX) and name != "DREAMKIN_HOME":
            yield name.upper(), f"The environment variable {name}"


def _refuse_unknown(variables: dict[str, str], known: set[str]) -> None:
    """Refuse variables that look like misspelt settings.

    Orchestrators set variables such as DREAMKIN_PORT by themselves, so only near misses are errors.
    """
    endings = [name.removeprefix(_PREFIX) for name in known]
    for name in sorted(variables.keys() - known - {f"{_PREFIX}PORT", f"{_PREFIX}HOST"}):
        ending = name.removeprefix(_PREFIX)
        nearest = [each for each in endings if each.endswith(f"__{ending}")]
        nearest = sorted(nearest, key=len) or get_close_matches(ending, endings, n=1, cutoff=0.7)
        if nearest or "__" in name:
            remedy = f"Did you mean {_PREFIX}{nearest[0]}?" if nearest else "Remove it."
            raise DreamkinError(f"{variables[name]}: {name} is not a setting. {remedy}")


def _without_blanks(table: dict[str, object]) -> dict[str, Any]:
    """Drop the empty values. `token = ""` means that there is none, as an empty variable does."""
    return {
        key: _without_blanks(value) if isinstance(value, dict) and key not in _AS_WRITTEN else value
        for key, value in table.items()
        if value != ""
    }


def write_settings(path: Path, sections: Mapping[str, Mapping[str, object]]) -> None:
    """Change some settings, and keep the file's others and its comments.

    A value of None removes its key, and "" names the top level. The file holds tokens, so only its owner
    may read it.
    """
    document = tomlkit.parse(TomlFile.read(path).text if path.exists() else _HEADER)
    for name, values in sections.items():
        table = document.setdefault(_as_spelt(name, document), tomlkit.table()) if name else document
        for key, value in values.items():
            if value is None:
                table.pop(_as_spelt(key, table), None)
            else:
                table[_as_spelt(key, table)] = value
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(tomlkit.dumps(document))
    Path(draft.name).replace(path)


def _as_spelt(key: str, table: Mapping[str, object]) -> str:
    return next((written for written in table if written.lower() == key), key)


def with_answers(current: S, answers: Mapping[str, object]) -> S:
    """Give a section as it would be with these changes. As in `write_settings`, None removes a setting."""
    values = current.model_dump(exclude_unset=True) | dict(answers)
    return current.model_validate({key: value for key, value in values.items() if value is not None})
