"""`dreamkin import` and `dreamkin log`: history in, and history out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.console import count
from dreamkin_bot.installation import Installation
from dreamkin_bot.transfer.documents import Document, documents_in
from dreamkin_bot.transfer.entry import Entry, Skip
from dreamkin_bot.transfer.formats import read_history
from dreamkin_bot.transfer.importing import Report, import_history
from dreamkin_bot.transfer.log_format import write_line
from dreamkin_bot.transfer.options import DateOrder, Options
from dreamkin_bot.transfer.speakers import Voice, match_voices, read_aliases
from dreamkin_bot.where import Where, locate, said_in, terminal_place
from dreamkin_memory.access import transcript
from dreamkin_memory.errors import DreamkinError, ModelError, VectorSearchError
from dreamkin_memory.people import tidy_name
from dreamkin_memory.store import batches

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
        voices = list(dict.fromkeys(map(Voice.of, _read("Checking", documents, options, report.skipped))))
        if not voices:
            skipped = f" (skipped: {'; '.join(report.skipped)})" if report.skipped else ""
            raise DreamkinError(f"{file} holds no messages{skipped}. Check that it is the right file.")
        for step in batches(_read("Importing", documents, options, Counter()), STEP):
            with installation.store.writing() as db:
                spot = locate(db, where, create=True)
                ours = match_voices(voices, renamed, spot.person.name if spot.person else None, names)
                entries = [replace(entry, speaker=ours[Voice.of(entry)]) for entry in step]
                import_history(
                    db, entries, spot.group or terminal_place(db, spot), spot.person, names, report
                )
        console.show(f"Imported {count(report.tally.added, 'message')} into {spot}.")
        _tell_exceptions(report)
        if sum(document.size for document in documents) > _INDEX_LIMIT:
            console.tell(
                "So long a history is indexed at its first search. Run dreamkin recall to do it now."
            )
        else:
            _index(installation, report)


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
    except (ModelError, VectorSearchError) as error:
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
