"""`dreamkin import`, `log`, `export` and `forget`: history in, out and erased."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.cli.session import confirm, opened, run_app
from dreamkin_bot.config.cli_choices import DateOrder
from dreamkin_bot.config.where import read_where
from dreamkin_bot.console import count
from dreamkin_bot.runtime.library.app import App
from dreamkin_bot.transfer.exporting import markdown, pack
from dreamkin_bot.transfer.formats.log_format import json_line, write_line
from dreamkin_bot.transfer.formats.sillytavern import write_chat
from dreamkin_bot.transfer.scan import read_aliases
from dreamkin_memory import DreamkinError, Export, locate, messages_by


def import_file(
    file: Path,
    user: str | None,
    group: str | None,
    story: str | None,
    characters: Sequence[str],
    aliases: Sequence[str],
    dates: DateOrder | None,
    chat: str | None,
) -> None:
    read_where(user, group, story)  # refuses to name nobody, whom the library takes for the login name
    speakers = read_aliases(aliases)
    imported = run_app(
        lambda app: app.chat(user, characters, group, story).import_history(
            file, speakers=speakers, dates=dates, chat=chat, track=console.progress
        )
    )
    for line in imported.summary:
        console.show(line)
    for line in imported.notes:
        console.tell(line)
    for line in imported.warnings:
        console.complain(line)


def print_log(user: str | None, group: str | None, story: str | None) -> None:
    where = read_where(user, group, story)

    async def show(app: App) -> None:
        async with aclosing(app.chat(user, group=group, story=story).history()) as lines:
            async for line in lines:
                console.show(write_line(line.id, line.time, line.speaker, line.text, line.present))

    run_app(show, where)


def export(
    user: str | None,
    group: str | None,
    story: str | None,
    target: Path | None,
    *,
    readable: bool,
    as_chat: bool,
) -> None:
    if as_chat and (story is None or readable or target):
        raise DreamkinError("--sillytavern needs --story, and goes with neither --markdown nor --to.")
    read_where(user, group, story)  # refuses to name nobody
    if target and target.exists():
        raise DreamkinError(f"{target} is there already. Choose another name, or move it away.")
    gathered = run_app(lambda app: app.chat(user, group=group, story=story).export())
    exported = Export.model_validate(gathered)
    if as_chat:
        console.show(write_chat(exported))
        return
    if names := [file.name for file in exported.character_files if target or not readable]:
        console.tell(f"This holds the whole file of {', '.join(names)}, with any secrets in its lore.")
    if target:
        target.touch(mode=0o600)
        target.write_bytes(pack(exported))
        console.show(f"Exported {exported.of} to {target}. It is not encrypted.")
    else:
        console.show(markdown(exported) if readable else json_line(gathered))


def forget(user: str | None, group: str | None, story: str | None, *, confirmed: bool) -> None:
    where = read_where(user, group, story)
    with opened() as installation:
        chat = App(installation).chat(user, group=group, story=story)
        with installation.store.reading() as db:
            location = locate(db, where)
        what = (
            f"what {location.person.name} said in {location}"
            if location.person and location.group
            else str(location)
        )
        if not confirmed:
            expected = asyncio.run(chat.forget_everything(preview=True))
            confirm(
                f"Forgetting {what} erases {expected.description} for good. "
                "A reply elsewhere that only paraphrases it may survive."
            )
        console.show(f"Forgot {what}: {asyncio.run(chat.forget_everything()).description}.")
        with installation.store.reading() as db:
            elsewhere = (
                messages_by(db, location.person.id) if location.person and not (group or story) else []
            )
        if elsewhere:
            console.tell(
                f"Left {count(len(elsewhere), 'message')} of theirs in groups; add --group for those."
            )
