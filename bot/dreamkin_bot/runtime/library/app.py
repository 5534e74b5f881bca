"""Opens an installation for a program to use."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from dreamkin_bot.config.home import Home
from dreamkin_bot.config.where import read_where
from dreamkin_bot.runtime.dream_runner import lapses_of
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.chat import Chat
from dreamkin_bot.runtime.library.chat_parts import ChatParts
from dreamkin_bot.runtime.library.reading import FrontEnd
from dreamkin_bot.runtime.library.results import Dreamt
from dreamkin_bot.runtime.library.tracking import untracked
from dreamkin_bot.runtime.library.turns import Turns
from dreamkin_bot.runtime.library.validation import read_characters, read_path, require_type
from dreamkin_bot.transfer.import_file import Tracker
from dreamkin_memory import DreamkinError, login_name


@asynccontextmanager
async def open_app(home: str | os.PathLike[str] | None = None) -> AsyncIterator["App"]:
    """Open Dreamkin with the same settings and data as the command line, or with those under `home`."""
    installation = await asyncio.to_thread(lambda: Installation.open(_home_under(home) if home else None))
    turns = Turns()
    try:
        yield App(installation, turns=turns)
    finally:
        await turns.close()
        await installation.close()


def _home_under(folder: object) -> Home:
    home = Home.under(read_path("home", folder))
    if home.config.is_file():
        raise DreamkinError(f"{folder} is a file. Give the folder in which Dreamkin is to keep its data.")
    return home


class App:
    """An open installation. Get one from `dreamkin.open`."""

    def __init__(
        self, installation: Installation, front_end: FrontEnd | None = None, turns: Turns | None = None
    ) -> None:
        self._installation = installation
        self._front_end, self._turns = front_end or FrontEnd(), turns or Turns()

    def chat(
        self,
        user: str | None = None,
        character: str | Sequence[str] = (),
        group: str | None = None,
        story: str | None = None,
    ) -> Chat:
        """Choose a conversation: a person's DMs, or a group.

        `user` and `group` are names, or a platform's ids such as "discord:123". Without a `user`, your login
        name talks. Without a `character`, the default one answers, or a group's or story's own cast. A
        `story` that is new is begun when something is first said in it.
        """
        self._turns.require_open()
        require_type(str, user="" if user is None else user, group="" if group is None else group)
        require_type(str, story="" if story is None else story)
        where = read_where(login_name() if user is None and group is None else user, group, story)
        parts = ChatParts.of(self._installation)
        return Chat(parts, self._turns, self._front_end, where, read_characters(character))

    async def dream(self, *, long_imports: bool = False, track: Tracker = untracked) -> Dreamt:
        """Close the open scenes, turn them into memories, and let the characters grow.

        A long imported history costs many model calls, so it is dreamt only with `long_imports`.
        """
        self._turns.require_open()
        dreams = self._installation.dreams
        with track("Dreaming") as progress:
            result = await dreams.dream(asked=True, confirmed=long_imports, progress=progress)
        growth = await dreams.grow(asked=True)
        return Dreamt(
            result.scenes,
            result.kept,
            result.dropped,
            tuple(result.faults),
            (*growth, *lapses_of(result)),
            result.held_back,
            result.doubted,
        )

    async def dream_again(self, *, confirmed: bool = False, track: Tracker = untracked) -> Dreamt:
        """Dream all history again, as after a change to a stronger model. No memory is lost or doubled.

        Until it is `confirmed`, this only gives the cost, as `held_back`.
        """
        self._turns.require_open()
        dreamer = self._installation.dreams.dreamer
        if not confirmed:
            return Dreamt(0, 0, 0, (), (), await dreamer.cost_of_dreaming_again())
        await dreamer.reopen()
        return await self.dream(long_imports=True, track=track)
