"""Brings in exported stories, and the player and note of a SillyTavern chat."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from dreamkin_bot.chat.story_parts import DICE
from dreamkin_bot.transfer.entries import Entry, Side, Skip
from dreamkin_bot.transfer.formats.own_export import entry_of
from dreamkin_bot.transfer.importing import Report, import_history
from dreamkin_bot.transfer.scan import FileSpeaker, alias_of, match_speakers, rename, scan_speakers
from dreamkin_memory import (
    Connection,
    Consent,
    EntryKind,
    Export,
    Location,
    Place,
    Speaker,
    Where,
    ensure_character,
    local_place,
    locate_or_begin,
    name_key,
    read_entries,
    restore_minds,
    set_authors_note,
    set_cast,
    set_player,
    tidy_name,
)
from dreamkin_personality.character.macros import USER
from dreamkin_personality.growth.step_history import FORMS


def place_for(db: Connection, location: Location) -> Place:
    """Find where a location's history goes: into the story that it names, or else into real life."""
    home = location.group or local_place(db, replace(location, story=None))
    return home.in_story(location.story_id)


def set_up_story(
    db: Connection,
    location: Location,
    characters: Sequence[str],
    speakers: Sequence[FileSpeaker],
    note: str,
    description: str,
    now: datetime,
) -> None:
    """Give a story the cast, the player and the note of a file. A player or note that it has is kept."""
    place, person = place_for(db, location), location.person
    set_cast(db, place, [ensure_character(db, name) for name in characters])
    if person is None:
        return
    own = [tidy_name(each.name) for each in speakers if each.side is Side.USER]
    played = next((name for name in reversed(own) if name != DICE and name.lower() != USER), "")
    if played and not any(
        each.speaker.person == person.id for each in read_entries(db, place, EntryKind.PLAYER)
    ):
        set_player(db, place, Speaker(played, person.id), description, Consent.GIVEN, now)
    if note and not read_entries(db, place, EntryKind.NOTE):
        set_authors_note(db, place, Speaker(person.name, person.id), note, Consent.GIVEN, now)


def restore_story(
    db: Connection, story: Export, where: Where, aliases: Mapping[str, str], report: Report, now: datetime
) -> tuple[Location, int]:
    """Restore an exported story, under its own name unless `where` gives one. Return how many memories came.

    "Knows me" is left off, since it is for this installation's person to choose.
    """
    assert story.story is not None
    location = locate_or_begin(db, replace(where, story=where.story or story.story.name), now)
    read = [entry_of(line, f"the story {story.story.name}") for line in story.messages]
    entries = [each for each in read if isinstance(each, Entry)]
    report.skipped.update(each for each in read if isinstance(each, Skip))
    speakers = scan_speakers(entries, lambda: entries)
    witnesses = dict.fromkeys([*story.characters, *(each.character for each in story.minds)])
    names = [alias_of(name, aliases) for name in witnesses]
    kept = [each for each in story.story.entries if each.remembered]
    player = next((each for each in kept if each.kind is EntryKind.PLAYER and each.own), None)
    set_up_story(
        db,
        location,
        [alias_of(name, aliases) for name in story.story.cast] or names,
        [FileSpeaker(player.name, "", Side.USER)] if player else [],
        next((each.text for each in kept if each.kind is EntryKind.NOTE), ""),
        player.text if player else "",
        now,
    )
    heard = {key for speaker in speakers for key in speaker.keys}
    apt = {theirs: ours for theirs, ours in aliases.items() if name_key(theirs) in heard}
    ours = match_speakers(speakers, apt, location.person.name if location.person else None, names)
    renamed = [rename(entry, ours, aliases) for entry in entries]
    import_history(db, renamed, place_for(db, location), location.person, names, report, now)
    minds = {name_key(mind.name): mind for mind in report.minds}
    cast = {name_key(name): minds[name_key(alias_of(name, aliases))] for name in witnesses}
    return location, restore_minds(db, story, location, cast, FORMS, now).memories
