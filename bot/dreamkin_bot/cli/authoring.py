"""The work of `dreamkin character`. Only drafting and showing growth need more than the files."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.config.home import Home
from dreamkin_bot.console import count
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.people import name_key, tidy_name
from dreamkin_memory.quoting import clip, tokens
from dreamkin_personality.authoring.drafting import blank, draft
from dreamkin_personality.authoring.export import as_png
from dreamkin_personality.authoring.filing import as_toml, file_away, stem_for
from dreamkin_personality.authoring.intake import Intake, take_in, told_to
from dreamkin_personality.character import Character
from dreamkin_personality.portrayal import sections
from dreamkin_personality.roster import Roster
from dreamkin_personality.world import World

_LONG_TOKENS = 1500


def new(name: str, idea: str) -> None:
    roster, name = _roster(), tidy_name(name)
    if not name:
        raise DreamkinError("A character's name cannot be empty. Give one after `character new`.")
    if roster.find(name):
        raise DreamkinError(f"There is already a character called {name}. Choose another name.")
    intake = _drafted(name, idea) if idea.strip() else Intake(Character(name=name), text=blank(name))
    console.show(f"Wrote {file_away(roster, intake).path}. Edit it as you like, then: {_chat_with(name)}")


def add(file: Path, knowers: Sequence[str]) -> None:
    roster, intake = _roster(), take_in(file)
    if knowers and not isinstance(intake.sheet, World):
        raise DreamkinError(f"{file} is a character, and --character is for worlds. Leave it out.")
    intake = told_to(roster, intake, [_character(roster, name).name for name in knowers])
    sheet, filed = intake.sheet, file_away(roster, intake)
    console.show(f"Added {sheet.name} ({_contents(sheet)}) as {filed.path}.")
    if filed.earlier:
        console.show(f"The {sheet.name} that it replaces is kept as {filed.earlier}.")
    if intake.unused:
        console.show(f"Not used: {'; '.join(intake.unused)}.")
    if isinstance(sheet, World):
        if not sheet.known_by:
            console.tell("Nobody knows this world yet. Add it again with --character NAME.")
        return
    if (length := sum(map(tokens, sections(sheet)))) > _LONG_TOKENS:
        console.tell(
            f"It runs to {length:,} tokens, and a prompt holds {_LONG_TOKENS:,}. Move some into lore."
        )
    console.tell(f"To talk: {_chat_with(sheet.name)}")


def list_all() -> None:
    roster = _roster()
    for character in map(roster.get, _all_names(roster)):
        about = " ".join((character.essence or character.temperament or character.description).split())
        console.show(f"{character.name}: {clip(about, 30) or 'blank'}")
    for world in roster.worlds:
        console.show(f"{world.name} ({_contents(world)})")


def show(name: str, user: str | None, group: str | None, *, as_json: bool) -> None:
    roster = _roster()
    world = None if roster.find(name) else roster.find_world(name)
    sheet = world or _as_known(roster, name, user, group)
    console.show(json.dumps(sheet.model_dump(mode="json")) if as_json else as_toml(sheet).rstrip())


def export(name: str, file: Path | None, user: str | None, group: str | None) -> None:
    roster = _roster()
    character = _as_known(roster, name, user, group)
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
    if character := roster.find(name):
        return character
    known = {name_key(each): each for each in _all_names(roster)}
    if name_key(name) in known:
        return roster.get(known[name_key(name)])
    raise DreamkinError(f"There is no character called {name}. Choose from {', '.join(known.values())}.")


def _all_names(roster: Roster) -> list[str]:
    """Those that have a file, and those that came with imported history and are blank."""
    from dreamkin_bot.config.loading import load_settings

    home = Home.find()
    if not (home.database.exists() or load_settings(home).database.url):
        return roster.names
    from dreamkin_bot.cli.opening import opened
    from dreamkin_memory.minds import character_names

    with opened() as installation, installation.store.reading() as db:
        return roster.names_with(character_names(db))


def _as_known(roster: Roster, name: str, user: str | None, group: str | None) -> Character:
    """The character with all that its worlds give it, and with one mind's growth if one is named."""
    character = _character(roster, name)
    if user or group:
        character = _grown(character, user, group)
    return roster.standing_alone(character)


def _grown(character: Character, user: str | None, group: str | None) -> Character:
    from dreamkin_bot.cli.opening import opened
    from dreamkin_bot.where import Where, locate
    from dreamkin_memory.minds import find_character, find_mind
    from dreamkin_personality.growth.history import read_persona

    with opened() as installation, installation.store.reading() as db:
        spot, known = locate(db, Where(user, group)), find_character(db, character.name)
        mind = find_mind(db, known, spot.circle.id) if known else None
        if mind is None:
            raise DreamkinError(f"{character.name} has never been in {spot}. Leave out --user and --group.")
        return read_persona(db, mind, character, installation.settings.growth).character


def _drafted(name: str, idea: str) -> Intake:
    from dreamkin_bot.cli.opening import run_opened
    from dreamkin_bot.installation import Installation

    async def ask(installation: Installation) -> Intake:
        if installation.model.small:
            console.tell("The built-in model is too small to draft, so your sentence is the whole character.")
            return Intake(Character(name=name), text=blank(name, " ".join(console.harmless(idea).split())))
        return Intake(await draft(installation.model, name, idea))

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
