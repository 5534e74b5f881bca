"""Reads a card or a lorebook that was sent in a chat, and holds what a server keeps to its limits."""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path

from dreamkin_bot.chat.story_parts import DICE, NARRATOR
from dreamkin_bot.commands.command import RefusalError
from dreamkin_bot.locales.catalogue import _, translated
from dreamkin_bot.platforms.events import Attachment, Medium
from dreamkin_memory import Connection, DreamkinError, find_character, name_key, was_removed
from dreamkin_personality.authoring.sheet_files import ImportedSheet, read_sheet_file, stem_for
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.hosted import HostedSheet
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.character.world import World

FILE_MEGABYTES, TEXT_MEGABYTES, MOST_SHEETS, MOST_SEEDS = 10, 2, 50, 500


async def read_upload(file: Attachment) -> ImportedSheet:
    if file.medium is Medium.IMAGE:
        raise RefusalError(_("A photo loses the card that was in it. Send the original as a file."))
    limit = FILE_MEGABYTES * 2**20
    data = await file.fetch() if file.fetch and (file.size or 0) <= limit else None
    if max(file.size or 0, len(data or b"")) > limit:
        raise RefusalError(
            _("That file is over {megabytes} MB. Send a smaller one.", megabytes=FILE_MEGABYTES)
        )
    if data is None:
        raise RefusalError(_("That file could not be downloaded. Send it again."))
    return await asyncio.to_thread(_read, file.name, data)


def _read(name: str, data: bytes) -> ImportedSheet:
    stem, __, suffix = name.rpartition(".")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, stem_for(stem or "card")).with_suffix(
            ".toml" if suffix.lower() == "toml" else ".card"
        )
        path.write_bytes(data)
        try:
            imported = read_sheet_file(path)
        except DreamkinError as error:
            raise RefusalError(
                _(
                    "That is no card or lorebook that I can use. The fault: {fault}",
                    fault=translated(error).replace(str(path), name or path.stem),
                )
            ) from None
    if isinstance(imported.sheet, World) and imported.sheet.memories:  # they would be known in every server
        without = imported.sheet.model_copy(update={"memories": ()})
        return replace(imported, sheet=without, unused=[*imported.unused, _("its seeded memories")])
    return imported


def require_room(db: Connection, roster: Roster, new: HostedSheet, kept: list[HostedSheet]) -> None:
    """Refuse what is too large or one too many, or has a name that is taken. `kept` is all the server's."""
    sheet = new.sheet
    if (
        len(sheet.model_dump_json(exclude_defaults=True).encode()) > TEXT_MEGABYTES * 2**20
        or len(sheet.memories) > MOST_SEEDS
    ):
        raise RefusalError(
            _(
                "{name} is too large: the limit is {megabytes} MB of text, and {memories} seeded memories.",
                name=sheet.name,
                megabytes=TEXT_MEGABYTES,
                memories=MOST_SEEDS,
            )
        )
    if new.key in [each.key for each in kept]:
        return
    if len(kept) >= MOST_SHEETS:
        raise RefusalError(
            _("A server can keep {most} characters and lorebooks. Remove one first.", most=MOST_SHEETS)
        )
    # A removed character's minds stay, so only the server that had it can have its name again.
    known = find_character(db, sheet.name) and not was_removed(db, *new.key, new.server)
    if isinstance(sheet, Character) and (known or is_taken(roster, sheet.name)):
        raise name_is_taken(sheet.name)


def is_taken(roster: Roster, name: str) -> bool:
    """A story's narrator has no file, but speaks in every server."""
    return bool(roster.find(name)) or name_key(name) in map(name_key, (NARRATOR, DICE))


def name_is_taken(name: str) -> RefusalError:
    return RefusalError(
        _("The name {name} is taken on this bot. Give another, such as one with a surname.", name=name)
    )
