"""Imports a file, a folder or a zip of history from start to finish, and reports what came of it.

The file is checked to its end before anything is stored. It is then stored in batches, so that a running bot
carries on. A large import is indexed from its first search on, because an index is held in memory.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from dreamkin_bot.config.caller import for_caller
from dreamkin_bot.config.cli_choices import either_date_order
from dreamkin_bot.console import count
from dreamkin_bot.transfer.carried_characters import everyone_in, unpack_character
from dreamkin_bot.transfer.documents import Document, documents_in
from dreamkin_bot.transfer.entries import GUESSED, Entry, Options, Skip
from dreamkin_bot.transfer.formats.detect import is_role_play, read_history
from dreamkin_bot.transfer.formats.own_export import read_export, read_lines
from dreamkin_bot.transfer.formats.sillytavern import read_note
from dreamkin_bot.transfer.importing import Report, import_history
from dreamkin_bot.transfer.scan import alias_of, match_speakers, rename, scan_speakers
from dreamkin_bot.transfer.story_import import place_for, restore_story, set_up_story
from dreamkin_memory import (
    Clock,
    DreamkinError,
    Export,
    MemoryService,
    Mind,
    ModelError,
    Progress,
    Where,
    batches,
    locate_or_begin,
    name_key,
    restore_minds,
    spell_date,
    tidy_name,
)
from dreamkin_personality.authoring.sheet_files import save_sheet
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.growth.step_history import FORMS

STEP = 2000  # messages in one transaction, so that a running bot never waits long
_MEGABYTE = 10**6
_INDEX_LIMIT = 50 * _MEGABYTE  # an index is held in memory, which an import must not need

Tracker = Callable[[str], AbstractContextManager[Progress]]  # shows the progress of a named task


@dataclass
class Imported:
    """What an import added, with sentences for whoever asked for it."""

    messages: int = 0
    memories: int = 0
    summary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what was skipped, and what to do next
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FileImport:
    memory: MemoryService
    roster: Roster
    clock: Clock
    options: Options
    track: Tracker

    def run(
        self, file: Path, where: Where, characters: Sequence[str], aliases: Mapping[str, str]
    ) -> Imported:
        """Read the file twice: to the end to find its faults and its speakers, and only then into the log."""
        names = [self.roster.get(tidy_name(name)).name for name in characters]
        imported, report = Imported(), Report()
        with documents_in(file) as documents:
            speakers = scan_speakers(
                self._read("Checking", documents, report.skipped),
                again=lambda: self._read("Checking", documents, Counter()),
            )
            exports = [(document, export) for document in documents if (export := read_export(document))]
            stories = [
                (document, story) for document, export in exports for story in _stories_in(document, export)
            ]
            if not (speakers or stories):
                skipped = f" (skipped: {'; '.join(report.skipped)})" if report.skipped else ""
                raise DreamkinError(f"{file} holds no messages{skipped}. Check that it is the right file.")
            if where.story and any(export.stories for _, export in exports):
                option = for_caller("--story", "story=")
                raise DreamkinError(
                    f"{file} holds real life and stories, which stay apart. Import it without {option}."
                )
            of_stories = [document for document, export in exports if export.story]
            for _, export in exports:
                _require_cast(export, aliases, names)
                self._add_characters(export, aliases, imported)
            others = [document for document in documents if document not in of_stories]
            exports = [(document, export) for document, export in exports if not export.story]
            with self.memory.store.writing() as db:
                location = locate_or_begin(db, where, self.clock())
                if where.story and others:
                    note = read_note(others[0]) if is_role_play(others[0]) else ""
                    set_up_story(db, location, names, speakers, note, "", self.clock())

            person = location.person
            for step in batches(self._read("Importing", others, Counter()), STEP):
                ours = match_speakers(speakers, aliases, person.name if person else None, names)
                entries = [rename(entry, ours, aliases) for entry in step]
                with self.memory.store.writing() as db:
                    import_history(db, entries, place_for(db, location), person, names, report, self.clock())
            imported.messages = report.tally.added
            if others:
                imported.summary.append(f"Imported {count(imported.messages, 'message')} into {location}.")
            if imported.messages and not where.story and any(map(is_role_play, others)):
                option = for_caller("--story NAME", "story=")
                imported.notes.append(
                    f"It is taken as real life. Role-play belongs in a story: use {option}."
                )

            minds = {name_key(mind.name): mind for mind in report.minds}
            for document, export in exports:
                cast = {
                    name_key(name): minds[name_key(alias_of(name, aliases))] for name in export.characters
                }
                with self.memory.store.writing() as db, _restoring(document):
                    restored = restore_minds(db, export, location, cast, FORMS, self.clock())
                imported.memories += restored.memories
                imported.summary += _restoration(export, restored.memories, restored.steps)
            for document, story in stories:
                with self.memory.store.writing() as db, _restoring(document):
                    told, kept = restore_story(db, story, where, aliases, report, self.clock())
                added, imported.messages = report.tally.added - imported.messages, report.tally.added
                imported.memories += kept
                imported.summary.append(
                    f"Imported {count(added, 'message')} and {count(kept, 'memory', 'memories')} into {told}."
                )
            _note_exceptions(report, imported)
            self._index([*minds.values()], sum(document.size for document in documents), imported)
        return imported

    def _read(self, task: str, documents: list[Document], skipped: Counter[str]) -> Iterator[Entry]:
        total, done = sum(document.size for document in documents), 0
        with self.track(f"{task} (MB)") as progress:
            for document in documents:
                for number, found in enumerate(read_history(document, self.options)):
                    if number % 200 == 0:
                        progress((done + document.position) // _MEGABYTE, total // _MEGABYTE)
                    if isinstance(found, Skip):
                        skipped[found] += 1
                    else:
                        yield found
                done += document.size

    def _add_characters(self, export: Export, aliases: Mapping[str, str], imported: Imported) -> None:
        """Save the characters' files that an export carries. One that is here already stays as it is."""
        files = {alias_of(file.name, aliases): file for file in export.character_files}
        for name in (alias_of(each, aliases) for each in everyone_in(export)):
            if name in files and not self.roster.find(name):
                saved = save_sheet(self.roster, unpack_character(files[name], name))
                imported.summary.append(f"Added {name} as {saved.path}.")
            elif name in files:
                imported.notes.append(
                    f"There is a {name} here already, so the export's file for {name} was not used."
                )
            elif not self.roster.find(name):
                imported.notes.append(f"The export has no file for {name}, who is blank until you add one.")
        if files:
            self.roster.reload()

    def _index(self, minds: Sequence[Mind], size: int, imported: Imported) -> None:
        if size > _INDEX_LIMIT:
            imported.notes.append(
                "So long a history is indexed from its first search on. Run dreamkin reindex to do it now."
            )
            return
        try:
            for mind in minds:
                with self.track("Indexing") as progress:
                    self.memory.load(mind.id, progress)
        except ModelError as error:
            imported.warnings.append(f"The history is safe, and will be indexed at its first search. {error}")


def _stories_in(document: Document, export: Export) -> list[Export]:
    """List the stories of an export with their text, which `read_export` leaves out of its own messages."""
    if export.story:
        return [export.model_copy(update={"messages": list(read_lines(document))})]
    return [each for each in export.stories if each.story]


def _restoration(export: Export, memories: int, steps: int) -> Iterator[str]:
    yield f"Restored {count(memories, 'memory', 'memories')} and {count(steps, 'step')} of growth."
    if export.reminders:
        yield f"Left out {count(len(export.reminders), 'reminder')}. Ask for each again in the chat."


def _note_exceptions(report: Report, imported: Imported) -> None:
    notes = imported.notes
    skipped = {"already here": report.tally.known, "erased earlier": report.tally.erased, **report.skipped}
    notes += [
        f"Skipped {count(number, 'message')}: {reason}." for reason, number in skipped.items() if number
    ]
    if report.redated:
        notes.append(f"Corrected the date of {count(report.redated, 'message')} imported earlier.")
    if guess := report.guess:
        imported.warnings.append(
            f"{guess.origin}: day and month cannot be told apart, so {spell_date(guess.said_at)} is a guess, "
            f"and such messages have {GUESSED} before their ids. "
            f"To settle it, import the file again with {either_date_order()}."
        )
    if future := report.future:
        imported.warnings.append(
            f"{future.origin}: {spell_date(future.said_at)} is in the future, but was imported as it is."
        )
    if report.strangers:
        names = ", ".join(sorted(report.strangers))
        options = for_caller("--user, --character or --as", "user=, character= or speakers=")
        notes.append(f"Kept under their own names, since no {options} names them: {names}.")
    if report.not_named:
        names, option = ", ".join(sorted(report.not_named)), for_caller("--character", "character=")
        notes.append(f"Not made witnesses, since no {option} names them: {names}.")


def _require_cast(exported: Export, aliases: Mapping[str, str], names: Sequence[str]) -> None:
    named = set(map(name_key, names))
    if missing := [name for name in exported.characters if name_key(alias_of(name, aliases)) not in named]:
        remedy = for_caller(f"--character '{missing[0]}'", f"{missing[0]!r} to character=")
        raise DreamkinError(f"The export holds a relationship with {missing[0]}. Add {remedy}.")


@contextmanager
def _restoring(document: Document) -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise DreamkinError(
            f"The growth in {document} cannot be read, so only its messages were imported. Export it again."
        ) from None
