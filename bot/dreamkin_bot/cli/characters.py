"""The work of `dreamkin character`. Only drafting and showing growth need more than the files."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.where import read_where
from dreamkin_bot.console import count
from dreamkin_memory import DreamkinError, clip, name_key, tidy_name, tokens
from dreamkin_personality.authoring.card_format import as_png
from dreamkin_personality.authoring.drafting import blank, draft
from dreamkin_personality.authoring.sheet_files import (
    ImportedSheet,
    as_toml,
    read_sheet_file,
    save_sheet,
    stem_for,
    with_knowers,
)
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.portrayal import invites_a_story, sections
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.character.world import World

_LONG_TOKENS = 1500


def new(name: str, idea: str) -> None:
    roster, name = _roster(), tidy_name(name)
    if not name:
        raise DreamkinError("A character's name cannot be empty. Give one after `character new`.")
    if roster.find(name):
        raise DreamkinError(f"There is already a character called {name}. Choose another name.")
    imported = _drafted(name, idea) if idea.strip() else ImportedSheet(Character(name=name), text=blank(name))
    console.show(f"Wrote {save_sheet(roster, imported).path}. Edit it as you like, then: {_chat_with(name)}")


def add(file: Path, knowers: Sequence[str]) -> None:
    roster, imported = _roster(), read_sheet_file(file)
    if knowers and not isinstance(imported.sheet, World):
        raise DreamkinError(f"{file} is a character, and --character is for worlds. Leave it out.")
    imported = with_knowers(roster, imported, [_character(roster, name).name for name in knowers])
    sheet, filed = imported.sheet, save_sheet(roster, imported)
    console.show(f"Added {sheet.name} ({_contents(sheet)}) as {filed.path}.")
    if filed.earlier:
        console.show(f"The {sheet.name} that it replaces is kept as {filed.earlier}.")
    if imported.unused:
        console.show(f"Not used: {'; '.join(imported.unused)}.")
    if isinstance(sheet, World):
        if not sheet.known_by:
            console.tell("Nobody knows this world yet. Add it again with --character NAME.")
        return
    if (length := sum(map(tokens, sections(sheet)))) > _LONG_TOKENS:
        console.tell(
            f"It runs to {length:,} tokens, and a prompt holds {_LONG_TOKENS:,}. Move some into lore."
        )
    console.tell(f"To talk: {_chat_with(sheet.name)}")
    if invites_a_story(sheet):
        console.tell(
            "It is written for role-play. In the chat, /story new starts a story with a memory of its own."
        )


def list_all() -> None:
    roster = _roster()
    for character in (roster.get(name) for name in _all_names(roster) if not roster.is_faulty(name)):
        about = " ".join((character.essence or character.temperament or character.description).split())
        console.show(f"{character.name}: {clip(about, 30) or 'blank'}")
    for world in roster.worlds:
        console.show(f"{world.name} ({_contents(world)})")
    if roster.faults:
        raise DreamkinError(" ".join(fault.text for fault in roster.faults))


def show(name: str, user: str | None, group: str | None, story: str | None, *, as_json: bool) -> None:
    roster = _roster()
    world = None if roster.find(name) else roster.find_world(name)
    sheet = world or _as_known(roster, name, user, group, story)
    console.show(json.dumps(sheet.model_dump(mode="json")) if as_json else as_toml(sheet).rstrip())


def export(name: str, file: Path | None, user: str | None, group: str | None, story: str | None) -> None:
    roster = _roster()
    character = _as_known(roster, name, user, group, story)
    file = file or Path(f"{stem_for(character.name)}.png")
    if file.exists():
        raise DreamkinError(f"{file} already exists. Remove it, or name another file.")
    file.write_bytes(as_png(character, roster.avatar(name)))
    console.show(f"Wrote {character.name} to {file}.")
    if user or group:
        console.tell("Its growth comes from private talk, so read the card before you share it.")


def _roster() -> Roster:
    return Roster(Home.find().characters)


def _character(roster: Roster, name: str) -> Character:
    roster.require_sound(name)
    if character := roster.find(name):
        return character
    known = {name_key(each): each for each in _all_names(roster)}
    if name_key(name) in known:
        return roster.get(known[name_key(name)])
    raise DreamkinError(f"There is no character called {name}. Choose from {', '.join(known.values())}.")


def _all_names(roster: Roster) -> list[str]:
    """List the characters of files, those that admins sent, and the blank ones of imported history."""
    from dreamkin_bot.config.files import load_settings

    home = Home.find()
    if not (home.database.exists() or load_settings(home).database.url):
        return roster.names
    from dreamkin_bot.cli.session import opened
    from dreamkin_memory import character_names

    with opened() as installation, installation.store.reading() as db:
        roster.hosted.catch_up(db)
        return sorted({*roster.names_with(character_names(db)), *roster.hosted.names}, key=str.casefold)


def _as_known(roster: Roster, name: str, user: str | None, group: str | None, story: str | None) -> Character:
    """The character with all that its worlds give it, and with one mind's growth if one is named."""
    character = _character(roster, name)
    if user or group or story:
        character = _grown(character, user, group, story)
    return roster.standing_alone(character)


def _grown(character: Character, user: str | None, group: str | None, story: str | None) -> Character:
    from dreamkin_bot.cli.session import opened
    from dreamkin_memory import find_character, find_mind, locate
    from dreamkin_personality.growth.step_history import read_persona

    with opened() as installation, installation.store.reading() as db:
        location, known = locate(db, read_where(user, group, story)), find_character(db, character.name)
        mind = find_mind(db, known, location.circle.id, location.story_id) if known else None
        if mind is None:
            raise DreamkinError(
                f"{character.name} has never been in {location}. Leave out --user and --group."
            )
        return read_persona(db, mind, character, installation.settings.growth).character


def _drafted(name: str, idea: str) -> ImportedSheet:
    from dreamkin_bot.cli.session import run_opened
    from dreamkin_bot.runtime.installation import Installation

    async def ask(installation: Installation) -> ImportedSheet:
        if installation.models.chat.profile.tiny:
            console.tell("The built-in model is too small to draft, so your sentence is the whole character.")
            return ImportedSheet(
                Character(name=name), text=blank(name, " ".join(console.harmless(idea).split()))
            )
        return ImportedSheet(await draft(installation.models.chat, name, idea))

    return run_opened(ask)


def _contents(sheet: Character | World) -> str:
    held = [count(len(sheet.lore), "lore entry", "lore entries")]
    if sheet.memories:
        held.append(count(len(sheet.memories), "seeded memory", "seeded memories"))
    if isinstance(sheet, World):
        return ", ".join(["a world", *held, f"known by {' and '.join(sheet.known_by) or 'nobody'}"])
    greetings = bool(sheet.greeting) + len(sheet.other_greetings) + len(sheet.group_greetings)
    return ", ".join([count(greetings, "greeting"), *held])


def _chat_with(name: str) -> str:
    return f"dreamkin chat --character {shlex.quote(name)}"
