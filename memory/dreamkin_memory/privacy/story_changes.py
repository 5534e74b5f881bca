"""Takes things out of a story: a player or note that is replaced, a take that is set aside, or all of it."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Column, Connection, select, update

from dreamkin_memory.base.types import ItemId, PersonId, StoryId
from dreamkin_memory.log.appending import add_witnesses
from dreamkin_memory.log.derivation import ItemKind, Role
from dreamkin_memory.log.minds import Mind, note_changes
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Consent, Message, Speaker
from dreamkin_memory.log.scenes import revise_scenes
from dreamkin_memory.log.story_entries import EntryKind, add_entry, read_entries
from dreamkin_memory.memories.traces import Trace, keep_trace
from dreamkin_memory.privacy.erasure import (
    Erasure,
    erase,
    erase_for_redreaming,
    messages_where,
    preview_erasure,
)
from dreamkin_memory.privacy.erasure_reach import resting_on
from dreamkin_memory.privacy.rights import messages_of_story
from dreamkin_memory.store.rows import add_rows, change_rows, drop_rows, find_row, find_rows
from dreamkin_memory.store.tables.conversations import (
    derivations,
    items,
    messages,
    story_entries,
    traces,
    witnesses,
)
from dreamkin_memory.store.tables.knowledge import vectors
from dreamkin_memory.store.tables.operations import deliveries, outbox, publications, unanswered
from dreamkin_memory.store.transactions import batches, recheck_before_commit, reindex_after_commit

_COPY, _ORIGINAL = messages.alias(), messages.alias()
_COPIED = (
    select(*derivations.c["derived_id", "source_id"])
    .join(_COPY, _COPY.c.id == derivations.c.derived_id)
    .join(_ORIGINAL, _ORIGINAL.c.id == derivations.c.source_id)
    .where(derivations.c.role == Role.CITED, _COPY.c.story_id != _ORIGINAL.c.story_id)
)


def set_player(
    db: Connection, place: Place, player: Speaker, description: str, consent: Consent, now: datetime
) -> None:
    """Say who a person is in a place's story. Their earlier lines keep the name that they had."""
    earlier = [
        each.id for each in read_entries(db, place, EntryKind.PLAYER) if each.speaker.person == player.person
    ]
    add_entry(db, place, EntryKind.PLAYER, player, description, now, consent)
    if earlier:
        _erase_but_for_copies(db, earlier, now)


def set_authors_note(
    db: Connection, place: Place, author: Speaker, text: str, consent: Consent, now: datetime
) -> None:
    """Replace the author's note of a place's story. With no text, it has none."""
    earlier = [each.id for each in read_entries(db, place, EntryKind.NOTE)]
    if text:
        add_entry(db, place, EntryKind.NOTE, author, text, now, consent)
    if earlier:
        _erase_but_for_copies(db, earlier, now)


def takes_beside(db: Connection, place: Place, reply: Message) -> list[Message]:
    """List a reply with the others that its character wrote for the same turn, oldest first."""
    turn = _answered(db, reply.id)
    others = [
        each
        for each in read_entries(db, place, EntryKind.TAKE)
        if each.speaker == reply.speaker and _answered(db, each.id) == turn
    ]
    return sorted([reply, *others], key=lambda each: each.id)


def set_take_aside(db: Connection, reply: Message, now: datetime) -> list[str]:
    """Take a reply from its witnesses, with all that they made of it, and keep its words to go back to.

    Return the outside ids under which the chat shows it.
    """
    made = resting_on(db, [reply.id], _copies_of(db, [reply.id]), answers=False)
    if unsound := [item for item, kind in made.items() if kind is not ItemKind.MESSAGE]:
        erase_for_redreaming(db, unsound, now)
    shown = [row.outside_id for row in find_rows(db, deliveries, message_id=reply.id)]
    heard_by = [row.mind_id for row in find_rows(db, witnesses, message_id=reply.id)]
    for table in (witnesses, deliveries, outbox, unanswered):
        drop_rows(db, table, message_id=reply.id)
    for table in (vectors, publications):
        drop_rows(db, table, item_id=reply.id)
    add_rows(db, story_entries, {"message_id": reply.id, "story_id": reply.story, "kind": EntryKind.TAKE})
    db.execute(update(items).filter_by(id=reply.id).values(revision=items.c.revision + 1))
    revise_scenes(db, [reply.scene])
    for mind in heard_by:
        note_changes(db, mind, [reply.id])
    reindex_after_commit(db, heard_by)
    recheck_before_commit(db)
    return shown


def restore_take(db: Connection, place: Place, take: Message, present: Sequence[Mind]) -> None:
    drop_rows(db, story_entries, message_id=take.id)
    add_witnesses(db, place, {take.id: tuple(present)})
    revise_scenes(db, [take.scene])
    if not find_row(db, traces, id=take.id):  # it was imported or copied, and only a reply with one is sent
        author = next(mind for mind in present if mind.character == take.speaker.character)
        keep_trace(db, take.id, author, Trace([], "none", 0))


def delete_story(db: Connection, story: StoryId, now: datetime) -> Erasure:
    """Erase a story. The stories that were branched from it keep their copies of its lines."""
    return _erase_but_for_copies(db, messages_of_story(db, story), now)


def preview_deletion(db: Connection, story: StoryId) -> Erasure:
    lines = messages_of_story(db, story)
    return preview_erasure(db, lines, spared=_copies_of(db, lines), secret=False)


def lines_of_others(db: Connection, story: StoryId, person: PersonId) -> int:
    return len(messages_where(db, messages.c.story_id == story, messages.c.person_id != person))


def _erase_but_for_copies(db: Connection, lines: Sequence[ItemId], now: datetime) -> Erasure:
    """Erase what a story no longer wants. If a line was itself a copy, its copies pass to its original."""
    originals = _originals(db, derivations.c.derived_id, lines)
    for copy, line in _copies_of(db, lines).items():
        link = {"derived_id": copy, "source_id": line}
        if line in originals:
            change_rows(db, derivations, link, source_id=originals[line])
        else:
            drop_rows(db, derivations, **link)
    return erase(db, lines, now, secret=False)


def _copies_of(db: Connection, lines: Sequence[ItemId]) -> dict[ItemId, ItemId]:
    return _originals(db, derivations.c.source_id, lines)


def _originals(db: Connection, end: Column[int], lines: Sequence[ItemId]) -> dict[ItemId, ItemId]:
    """Map copies in branches to their originals, for the pairs that have one of some lines at one `end`."""
    return {
        copy: original
        for batch in batches(lines)
        for copy, original in db.execute(_COPIED.where(end.in_(batch)))
    }


def _answered(db: Connection, reply: ItemId) -> set[ItemId]:
    return {row.source_id for row in find_rows(db, derivations, derived_id=reply, role=Role.ANSWERED)}
