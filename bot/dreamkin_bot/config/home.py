"""The folders of one installation."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Home:
    config: Path
    data: Path

    @classmethod
    def find(cls) -> Self:
        if home := os.environ.get("DREAMKIN_HOME"):
            return cls.under(Path(home))
        # On macOS and Windows these two folders are the same, and the key must stay apart from the data.
        config = platformdirs.user_config_path("dreamkin", appauthor=False)
        return cls(config, platformdirs.user_data_path("dreamkin", appauthor=False) / "data")

    @classmethod
    def under(cls, folder: Path) -> Self:
        return cls(folder.expanduser(), folder.expanduser() / "data")

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def key_file(self) -> Path:
        return self.config / "key"

    @property
    def characters(self) -> Path:
        return self.config / "characters"

    @property
    def database(self) -> Path:
        return self.data / "dreamkin.db"


def model_cache() -> Path:
    """Give the folder of downloaded models.

    Models are shared by every installation on a machine, so `DREAMKIN_HOME` does not move them.
    """
    return platformdirs.user_cache_path("dreamkin", appauthor=False)
