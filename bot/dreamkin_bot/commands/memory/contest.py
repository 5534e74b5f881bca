"""`/contest`: read what others have pinned about you in a group, and take it down."""

from collections.abc import Iterable

from dreamkin_bot.chat.name_forms import is_named
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.finding import GONE
from dreamkin_bot.locales.catalogue import N_, _, all_of, using_locale
from dreamkin_bot.locales.readers import locale_in
from dreamkin_bot.platforms.signatures import Scope, Signature
from dreamkin_memory import (
    Connection,
    Memory,
    Message,
    PersonId,
    accounts_of,
    erase,
    inner_gate,
    latest_messages,
    minds_in_circle,
    pinned_notes,
    post_notice,
    with_tellings,
)

_LINES_READ = 1000  # for the names that people have spoken under
_SHOWN = 10


def tell_those_named(db: Connection, call: Call, line: Message) -> None:
    """Say in a group that something was pinned about its members. The words stay out of the notice."""
    speakers = _speakers(db, call)
    own = _called(db, line.text, call.person.id, speakers.get(call.person.id, ()))
    named = [name for person, names in speakers.items() for name in _called(db, line.text, person, names)]
    if others := [name for name in named if name not in own]:
        with using_locale(locale_in(db, call.settings.language, call.place)):
            notice = _(
                "{person} has pinned a note about {names}, who can read it and take it down with /contest.",
                person=call.person.name,
                names=all_of(others),
            )
            post_notice(db, call.place.id, notice, {_("What is pinned about me?"): "contest"})


def _contest(call: Call) -> str | Answer:
    with call.store.writing() as db:
        notes = _notes_about_caller(db, call)
        if "note" in call.arguments:
            return _take_down(db, call, notes)
    if not notes:
        return _("Nobody has pinned anything about you here.")
    shown = list(enumerate(list(notes.values())[-_SHOWN:], start=1))
    return Answer(
        "\n".join(f"{number}. {one_line(copies[0].text, 300)}" for number, copies in shown),
        [
            Button(_("Take down {number}", number=number), "contest", {"note": str(copies[0].id)})
            for number, copies in shown
        ],
    )


def _take_down(db: Connection, call: Call, notes: dict[str, list[Memory]]) -> str:
    """Erase a note from every mind. The group is told, so that a borrowed name cannot do this unseen."""
    copies = next((each for each in notes.values() if str(each[0].id) == call.arguments["note"]), None)
    if copies is None:
        raise RefusalError(_(GONE))
    erase(db, [root for each in copies for root in with_tellings(db, each)], call.clock())
    with using_locale(locale_in(db, call.settings.language, call.place)):
        notice = _(
            "{person} has taken down a note that {teller} pinned.",
            person=all_of(_called(db, copies[0].text, call.person.id, _own_names(db, call))),
            teller=copies[0].told_by,
        )
    post_notice(db, call.place.id, notice)
    return _("That note is forgotten.")


def _notes_about_caller(db: Connection, call: Call) -> dict[str, list[Memory]]:
    """Gather each note's copies, one from each character who heard it."""
    names = _own_names(db, call)
    notes: dict[str, list[Memory]] = {}
    for mind in minds_in_circle(db, call.place.circle.id):
        for note in pinned_notes(db, inner_gate(mind)):
            if note.told_by not in names and _called(db, note.text, call.person.id, names):
                notes.setdefault(note.text, []).append(note)
    return notes


def _own_names(db: Connection, call: Call) -> list[str]:
    return list(dict.fromkeys([call.person.name, *_speakers(db, call).get(call.person.id, ())]))


def _speakers(db: Connection, call: Call) -> dict[PersonId, list[str]]:
    found: dict[PersonId, list[str]] = {}
    for mind in call.cast:
        for line in latest_messages(db, inner_gate(mind), _LINES_READ, circle=call.place.circle.id):
            if line.speaker.person and line.speaker.name not in found.setdefault(line.speaker.person, []):
                found[line.speaker.person].append(line.speaker.name)
    return found


def _called(db: Connection, text: str, person: PersonId, names: Iterable[str]) -> list[str]:
    """List what a text calls a person. A notice uses no other name, which would say who is behind a proxy."""
    mentions = (f"<@{account.outside_id}>" for account in accounts_of(db, person))
    return [name for name in names if is_named(name, text)] or [each for each in mentions if each in text]


CONTEST = Command(
    Signature("contest", N_("See what others have pinned about you, and take it down"), scope=Scope.GROUP),
    _contest,
    inalienable=True,
)
