"""Changes `config.toml`, and keeps the operator's other settings and comments as they are."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from dreamkin_memory.toml_file import TomlFile

_HEADER = "# Dreamkin's settings. config.example.toml, in its repository, explains them all.\n"


def write_settings(path: Path, sections: Mapping[str, Mapping[str, object]]) -> None:
    """A value of None removes its key. The file holds tokens, so only its owner may read it."""
    document = tomlkit.parse(TomlFile.read(path).text if path.exists() else _HEADER)
    for name, values in sections.items():
        table = document.setdefault(_as_spelt(name, document), tomlkit.table())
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
