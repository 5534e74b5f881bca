"""`dreamkin import`, `log`, `export` and `forget`: history in, out and erased."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.cli.session import confirm, opened
from dreamkin_bot.commands.listing import describe_erasure, drop_vectors
from dreamkin_bot.console import count
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.transfer.documents import Document, documents_in
from dreamkin_bot.transfer.entries import GUESSED, DateOrder, Entry, Options, Skip
from dreamkin_bot.transfer.exporting import markdown, pack, unpack_character
from dreamkin_bot.transfer.formats.detect import read_history
from dreamkin_bot.transfer.formats.log_format import json_line, write_line
from dreamkin_bot.transfer.formats.own_export import read_export
from dreamkin_bot.transfer.importing import Report, import_history
from dreamkin_bot.transfer.scan import alias_of, match_speakers, read_aliases, rename, scan_speakers
from dreamkin_memory.archive.export_format import Export
from dreamkin_memory.archive.gather import gather_export
from dreamkin_memory.archive.restore import restore_minds
from dreamkin_memory.base.errors import DreamkinError, ModelError
from dreamkin_memory.base.text import spell_date
from dreamkin_memory.gate import transcript
from dreamkin_memory.log.locations import Where, local_place, locate, said_in
from dreamkin_memory.log.people import name_key, tidy_name
from dreamkin_memory.privacy.erasure import erase, messages_where, preview_erasure
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.transactions import batches
from dreamkin_personality.authoring.sheet_files import save_sheet
from dreamkin_personality.character.roster import Roster

STEP = 2000  # messages in one transaction, so that a running bot never waits long
_MEGABYTE = 10**6
_INDEX_LIMIT = 50 * _MEGABYTE  # an index is held in memory, which an import must not need


def import_file(
    file: Path,
    user: str | None,
    group: str | None,
    characters: Sequence[str],
    aliases: Sequence[str] = (),
    dates: DateOrder | None = None,
    chat: str | None = None,
) -> None:
    """The file is read twice: to the end to find its faults and its speakers, and only then into the log."""
    where, renamed = Where(user, group), read_aliases(aliases)
    if not all(map(tidy_name, characters)):
        raise DreamkinError("A name cannot be empty. Give one after --character.")
    with opened() as installation, documents_in(file) as documents:
        names = [installation.roster.get(tidy_name(name)).name for name in characters]
        options, report = Options(installation.zone, dates, chat), Report()
        speakers = scan_speakers(
            _read("Checking", documents, options, report.skipped),
            again=lambda: _read("Checking", documents, options, Counter()),
        )
        if not speakers:
            skipped = f" (skipped: {'; '.join(report.skipped)})" if report.skipped else ""
            raise DreamkinError(f"{file} holds no messages{skipped}. Check that it is the right file.")
        exports = [(document, exported) for document in documents if (exported := read_export(document))]
        for _, exported in exports:
            _require_cast(exported, renamed, names)
            _file_characters(installation.roster, exported, renamed)
        for step in batches(_read("Importing", documents, options, Counter()), STEP):
            with installation.store.writing() as db:
                location = locate(db, where, create=True)
                ours = match_speakers(
                    speakers, renamed, location.person.name if location.person else None, names
                )
                entries = [rename(entry, ours, renamed) for entry in step]
                import_history(
                    db,
                    entries,
                    location.group or local_place(db, location),
                    location.person,
                    names,
                    report,
                    installation.clock(),
                )
        console.show(f"Imported {count(report.tally.added, 'message')} into {location}.")
        for document, exported in exports:
            minds = {name_key(mind.name): mind for mind in report.minds}
            cast = {name_key(name): minds[name_key(alias_of(name, renamed))] for name in exported.characters}
            with installation.store.writing() as db, _restoring(document):
                restored = restore_minds(db, exported, location, cast, installation.clock())
            memories, steps = count(restored.memories, "memory", "memories"), count(restored.steps, "step")
            console.show(f"Restored {memories} and {steps} of growth.")
        _tell_exceptions(report)
        if days := installation.settings.privacy.keep_days:
            console.tell(
                f"Messages over {days} days old will soon lose their text. Run dreamkin dream first."
            )
        if sum(document.size for document in documents) > _INDEX_LIMIT:
            console.tell(
                "So long a history is indexed at its first search. Run dreamkin reindex to do it now."
            )
        else:
            _index(installation, report)


def _require_cast(exported: Export, aliases: Mapping[str, str], names: Sequence[str]) -> None:
    named = set(map(name_key, names))
    if missing := [name for name in exported.characters if name_key(alias_of(name, aliases)) not in named]:
        raise DreamkinError(
            f"The export holds a relationship with {missing[0]}. Add --character '{missing[0]}'."
        )


def _file_characters(roster: Roster, exported: Export, aliases: Mapping[str, str]) -> None:
    """A character that is here already stays as it is."""
    files = {alias_of(file.name, aliases): file for file in exported.character_files}
    for name in (alias_of(each, aliases) for each in exported.characters):
        if name in files and not roster.find(name):
            console.show(f"Added {name} as {save_sheet(roster, unpack_character(files[name], name)).path}.")
        elif name in files:
            console.tell(f"There is a {name} here already, so the export's file for {name} was not used.")
        elif not roster.find(name):
            console.tell(f"The export has no file for {name}, who is blank until you add one.")


@contextmanager
def _restoring(document: Document) -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise DreamkinError(
            f"The growth in {document} cannot be read, so only its messages were imported. Export it again."
        ) from None


def _read(task: str, documents: list[Document], options: Options, skipped: Counter[str]) -> Iterator[Entry]:
    total, done = sum(document.size for document in documents), 0
    with console.progress(f"{task} (MB)") as progress:
        for document in documents:
            for number, found in enumerate(read_history(document, options)):
                if number % 200 == 0:
                    progress((done + document.position) // _MEGABYTE, total // _MEGABYTE)
                if isinstance(found, Skip):
                    skipped[found.reason] += 1
                else:
                    yield found
            done += document.size


def _index(installation: Installation, report: Report) -> None:
    try:
        for mind in report.minds:
            with console.progress("Indexing") as progress:
                installation.index.load(mind.id, progress)
    except ModelError as error:
        console.complain(f"The history is safe, and will be indexed at its first search. {error}")


def _tell_exceptions(report: Report) -> None:
    skipped = {
        "already here": report.tally.known,
        "erased earlier": report.tally.erased,
        **report.skipped,
    }
    for reason, number in skipped.items():
        if number:
            console.tell(f"Skipped {count(number, 'message')}: {reason}.")
    if report.redated:
        console.tell(f"Corrected the date of {count(report.redated, 'message')} imported earlier.")
    if guess := report.guess:
        console.complain(
            f"{guess.origin}: day and month cannot be told apart, so {spell_date(guess.said_at)} is a guess, "
            f"and such messages have {GUESSED} before their ids. "
            "To settle it, import the file again with --dates day-first or --dates month-first."
        )
    if report.strangers:
        names = ", ".join(sorted(report.strangers))
        console.tell(f"Kept under their own names, since no --user, --character or --as names them: {names}.")
    if report.not_named:
        names = ", ".join(sorted(report.not_named))
        console.tell(f"Not made witnesses, since no --character names them: {names}.")


def print_log(user: str | None, group: str | None) -> None:
    where = Where(None if group else user, group)  # a group's log is the same whoever speaks there
    with opened() as installation, installation.store.reading() as db:
        for message, present in transcript(db, said_in(db, locate(db, where))):
            console.show(write_line(message, present))


def export(user: str | None, group: str | None, target: Path | None, *, readable: bool) -> None:
    where = Where(user, group)
    if target and target.exists():
        raise DreamkinError(f"{target} is there already. Choose another name, or move it away.")
    with opened() as installation, installation.store.reading() as db:
        exported = gather_export(
            db, locate(db, where), installation.clock(), installation.zone, installation.roster
        )
    if names := [file.name for file in exported.character_files if target or not readable]:
        console.tell(f"This holds the whole file of {', '.join(names)}, with any secrets in its lore.")
    if target:
        target.touch(mode=0o600)
        target.write_bytes(pack(exported))
        console.show(f"Exported {exported.of} to {target}. It is not encrypted.")
    else:
        console.show(markdown(exported) if readable else json_line(exported.model_dump(mode="json")))


def forget(user: str | None, group: str | None, *, confirmed: bool) -> None:
    where = Where(user, group)
    with opened() as installation:
        with installation.store.reading() as db:
            location = locate(db, where)
            scope = said_in(db, location)
            what = (
                f"what {location.person.name} said in {location}"
                if location.person and location.group
                else str(location)
            )
            expected = None if confirmed else preview_erasure(db, messages_where(db, scope))
        if expected:
            confirm(
                f"Forgetting {what} erases {describe_erasure(expected)} for good. "
                "A reply elsewhere that only paraphrases it may survive."
            )
        with installation.store.writing() as db:
            erased = erase(db, messages_where(db, scope), installation.clock())
            elsewhere = (
                messages_where(db, messages.c.person_id == location.person.id) if location.person else []
            )
        console.show(f"Forgot {what}: {describe_erasure(erased)}.")
        if elsewhere and not location.group:
            console.tell(
                f"Left {count(len(elsewhere), 'message')} of theirs in groups; add --group for those."
            )
        if installation.settings.qdrant.url:
            drop_vectors(installation, erased.minds)
