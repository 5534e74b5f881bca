"""`dreamkin import` and `dreamkin log`: history in, and history out."""

from collections.abc import Sequence
from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.console import count
from dreamkin_bot.transfer.importing import Report, import_history
from dreamkin_bot.transfer.log_format import read_log, write_line
from dreamkin_bot.where import Where, locate, said_in, terminal_place
from dreamkin_memory.access import transcript
from dreamkin_memory.errors import DreamkinError, ModelError, VectorSearchError
from dreamkin_memory.log import Tally
from dreamkin_memory.people import tidy_name


def import_log(file: Path, user: str | None, group: str | None, characters: Sequence[str]) -> None:
    where = Where(user, group)
    if not all(map(tidy_name, characters)):
        raise DreamkinError("A name cannot be empty. Give one after --character.")
    with opened() as installation:
        names = [installation.roster.get(tidy_name(name)).name for name in characters]
        with installation.store.writing() as db:
            spot = locate(db, where, create=True)
            place = spot.group or terminal_place(db, spot)
            report = import_history(db, read_log(file, installation.zone), place, spot.person, names)
            if report.tally == Tally():
                raise DreamkinError(f"{file} holds no messages. Check that it is the right file.")
        console.show(f"Imported {count(report.tally.added, 'message')} into {spot}.")
        _tell_exceptions(report)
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
        "empty": report.empty,
    }
    for reason, number in skipped.items():
        if number:
            console.tell(f"Skipped {count(number, 'message')}: {reason}.")
    if report.strangers:
        names = ", ".join(sorted(report.strangers))
        console.tell(f"Kept under their own names, since neither --user nor --character names them: {names}.")
    if report.not_named:
        names = ", ".join(sorted(report.not_named))
        console.tell(f"Not made witnesses, since no --character names them: {names}.")


def print_log(user: str | None, group: str | None) -> None:
    where = Where(None if group else user, group)  # a group's log is the same whoever speaks there
    with opened() as installation, installation.store.reading() as db:
        for message, present in transcript(db, said_in(db, locate(db, where))):
            console.show(write_line(message, present))
