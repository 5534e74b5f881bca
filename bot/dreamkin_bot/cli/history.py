"""`dreamkin import` and `dreamkin log`: history in, and history out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.console import count
from dreamkin_bot.installation import Installation
from dreamkin_bot.transfer.bundle import Bundle
from dreamkin_bot.transfer.characters import unpack_character
from dreamkin_bot.transfer.documents import Document, documents_in
from dreamkin_bot.transfer.entry import GUESSED, Entry, Skip
from dreamkin_bot.transfer.formats import read_history
from dreamkin_bot.transfer.formats.own_export import read_bundle
from dreamkin_bot.transfer.importing import Report, import_history
from dreamkin_bot.transfer.log_format import write_line
from dreamkin_bot.transfer.options import DateOrder, Options
from dreamkin_bot.transfer.reviving import revive
from dreamkin_bot.transfer.roll import take_roll
from dreamkin_bot.transfer.speakers import alias_of, match_voices, read_aliases, rename
from dreamkin_bot.where import Where, locate, said_in, terminal_place
from dreamkin_memory.access import transcript
from dreamkin_memory.errors import DreamkinError, ModelError
from dreamkin_memory.people import name_key, tidy_name
from dreamkin_memory.quoting import spell_date
from dreamkin_memory.store import batches
from dreamkin_personality.authoring.filing import file_away
from dreamkin_personality.roster import Roster

STEP = 2000  # messages in one transaction, so that a running bot never waits long
_MEGABYTE = 10**6
_INDEX_LIMIT = 50 * _MEGABYTE  # an index is held in memory, which an import must not need


def import_log(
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
        voices = take_roll(
            _read("Checking", documents, options, report.skipped),
            again=lambda: _read("Checking", documents, options, Counter()),
        )
        if not voices:
            skipped = f" (skipped: {'; '.join(report.skipped)})" if report.skipped else ""
            raise DreamkinError(f"{file} holds no messages{skipped}. Check that it is the right file.")
        exports = [(document, bundle) for document in documents if (bundle := read_bundle(document))]
        for _, bundle in exports:
            _require_cast(bundle, renamed, names)
            _file_characters(installation.roster, bundle, renamed)
        for step in batches(_read("Importing", documents, options, Counter()), STEP):
            with installation.store.writing() as db:
                spot = locate(db, where, create=True)
                ours = match_voices(voices, renamed, spot.person.name if spot.person else None, names)
                entries = [rename(entry, ours, renamed) for entry in step]
                import_history(
                    db,
                    entries,
                    spot.group or terminal_place(db, spot),
                    spot.person,
                    names,
                    report,
                    installation.clock(),
                )
        console.show(f"Imported {count(report.tally.added, 'message')} into {spot}.")
        for document, bundle in exports:
            minds = {name_key(mind.name): mind for mind in report.minds}
            cast = {name_key(name): minds[name_key(alias_of(name, renamed))] for name in bundle.characters}
            with installation.store.writing() as db, _reviving(document):
                revival = revive(db, bundle, spot, cast, installation.clock())
            memories, steps = count(revival.memories, "memory", "memories"), count(revival.steps, "step")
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


def _require_cast(bundle: Bundle, aliases: Mapping[str, str], names: Sequence[str]) -> None:
    named = set(map(name_key, names))
    if missing := [name for name in bundle.characters if name_key(alias_of(name, aliases)) not in named]:
        raise DreamkinError(
            f"The export holds a relationship with {missing[0]}. Add --character '{missing[0]}'."
        )


def _file_characters(roster: Roster, bundle: Bundle, aliases: Mapping[str, str]) -> None:
    """A character that is here already stays as it is."""
    files = {alias_of(file.name, aliases): file for file in bundle.character_files}
    for name in (alias_of(each, aliases) for each in bundle.characters):
        if name in files and not roster.find(name):
            console.show(f"Added {name} as {file_away(roster, unpack_character(files[name], name)).path}.")
        elif name in files:
            console.tell(f"There is a {name} here already, so the export's file for {name} was not used.")
        elif not roster.find(name):
            console.tell(f"The export has no file for {name}, who is blank until you add one.")


@contextmanager
def _reviving(document: Document) -> Iterator[None]:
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
