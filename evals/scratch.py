"""Throw-away installations, from which nothing of the operator's own can be reached."""

import os
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.runtime.installation import Installation

ROOT = Path(__file__).parents[1]
EMBEDDER = ("embedder",)
MODELS = (*EMBEDDER, *(section for section in Settings.model_fields if section.endswith("model")))


def absolute(argument: str) -> Path:
    """For a path on the command line, which must mean the same inside `scratch`."""
    return Path(argument).absolute()


def variables(settings: Mapping[str, object]) -> dict[str, str]:
    return {f"DREAMKIN_{name.upper()}": str(value) for name, value in settings.items()}


def environment(settings: Mapping[str, object], taking: Sequence[str] = ()) -> dict[str, str]:
    """This process's, with no setting but those given and those of the sections in `taking`."""
    taken = tuple(f"DREAMKIN_{section.upper()}__" for section in taking)
    env = {}
    for name, value in os.environ.items():
        if name.upper().startswith(taken):
            is_file = value.lower().endswith(".gguf") and Path(value).is_file()
            env[name.upper()] = str(absolute(value)) if is_file else value
        elif not name.upper().startswith("DREAMKIN_"):
            env[name] = value
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(ROOT), env.get("PYTHONPATH"))))  # for `-m evals.…`
    direct = env.get("no_proxy") or env.get("NO_PROXY")
    env["no_proxy"] = env["NO_PROXY"] = ",".join(filter(None, (direct, "127.0.0.1")))
    return env | variables(settings)


@contextmanager
def scratch(taking: Sequence[str] = (), **settings: object) -> Iterator[Path]:
    """An empty home for this process and its children. It is their working folder too, so no `.env` is read.

    The environment and the working folder are put back afterwards.
    """
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, environment({**settings, "home": home}, taking), clear=True),
        chdir(home),
    ):
        yield Path(home)


@asynccontextmanager
async def scratch_installation(taking: Sequence[str] = (), **settings: object) -> AsyncIterator[Installation]:
    with scratch(taking, **settings):
        installation = Installation.open()
        try:
            yield installation
        finally:
            await installation.close()
