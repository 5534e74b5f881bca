"""Opens an installation for a program to use."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from dreamkin_bot.config.home import Home
from dreamkin_bot.config.where import read_where
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.conversation import Chat, untracked
from dreamkin_bot.runtime.library.results import Dreamt
from dreamkin_bot.transfer.import_file import Tracker
from dreamkin_memory import login_name


@asynccontextmanager
async def open_app(home: str | os.PathLike[str] | None = None) -> AsyncIterator["App"]:
    """Open Dreamkin with the same settings and data as the command line, or with those under `home`."""
    installation = await asyncio.to_thread(Installation.open, Home.under(Path(home)) if home else None)
    try:
        yield App(installation)
    finally:
        await installation.close()


class App:
    """An open installation. Get one from `dreamkin.open`."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation

    def chat(
        self, user: str | None = None, character: str | Sequence[str] = (), group: str | None = None
    ) -> Chat:
        """Choose a conversation: a person's DMs, or a group.

        `user` and `group` are names, or a platform's ids such as "discord:123". Without a `user`, your login
        name talks. Without a `character`, the default one answers.
        """
        where = read_where(login_name() if user is None and group is None else user, group)
        return Chat(self._installation, where, [character] if isinstance(character, str) else character)

    async def dream(self, *, long_imports: bool = False, track: Tracker = untracked) -> Dreamt:
        """Close the open scenes, turn them into memories, and let the characters grow.

        A long imported history costs many model calls, so it is dreamt only with `long_imports`.
        """
        dreams = self._installation.dreams
        with track("Dreaming") as progress:
            result = await dreams.dream(asked=True, confirmed=long_imports, progress=progress)
        growth = await dreams.grow(asked=True)
        lapses = [f"A reflection will be tried again another day. {lapse}" for lapse in result.lapses]
        return Dreamt(
            result.scenes,
            result.kept,
            result.dropped,
            tuple(result.faults),
            (*growth, *lapses),
            result.held_back,
        )
