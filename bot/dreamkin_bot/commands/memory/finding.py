"""Finds what a command is about, through the gates of the characters present."""

from collections.abc import Collection, Sequence

from dreamkin_bot.commands.command import Call, RefusalError
from dreamkin_bot.locales.catalogue import N_, _, grouped
from dreamkin_memory import (
    CharacterId,
    Connection,
    Doubt,
    Gate,
    ItemId,
    Memory,
    Message,
    Mind,
    PersonId,
    Rights,
    doubts_of,
    inner_gate,
    latest_messages,
    memories_among,
    messages_among,
    minds_here,
    open_gate,
    rights_of,
    worded_entries,
)

NOT_YOURS = N_("That comes from someone else's words, so only they or an admin of its group can change it.")
GONE = N_("That is no longer there. It may have been forgotten already.")


def rights_in(db: Connection, call: Call) -> Rights:
    return rights_of(db, call.person.id, call.place, admin=call.admin)


def ids_in(argument: str) -> list[ItemId]:
    return [ItemId(int(each)) for each in argument.split()]


def find_items(db: Connection, call: Call, wanted: Sequence[ItemId]) -> list[Message | Memory | Doubt]:
    found: dict[ItemId, Message | Memory | Doubt] = {each.id: each for each in worded_entries(db, call.place)}
    for mind in minds_here(db, rights_in(db, call)):
        gate = open_gate(db, mind)
        found |= {each.id: each for each in messages_among(db, gate, wanted)}
        found |= {each.id: each for each in memories_among(db, gate, wanted)}
        found |= {each.id: each for each in doubts_of(db, gate)}
    return [found[each] for each in wanted if each in found]


def find_memory(db: Connection, call: Call, memory: str) -> tuple[Gate, Memory]:
    for gate in (open_gate(db, mind) for mind in call.cast):
        if found := gate.memory(db, int(memory)):
            return gate, found
    raise RefusalError(_(GONE))


def last_line(
    db: Connection,
    call: Call,
    *,
    person: PersonId | None = None,
    characters: Collection[CharacterId] | None = None,
    through: ItemId | None = None,
) -> Message | None:
    lines = [
        line
        for mind in call.cast
        for line in latest_messages(
            db,
            inner_gate(mind),
            1,
            place=call.place.id,
            person=person,
            characters=characters,
            through=through,
        )
    ]
    return max(lines, key=lambda line: line.id, default=None)


def find_reply(db: Connection, call: Call) -> tuple[Mind, Message]:
    """Find the reply that a button names or the command was sent in reply to, or else the latest."""
    chosen = call.arguments.get("reply") or (call.replied_to and call.replied_to.id)
    through = ItemId(int(chosen)) if chosen else None
    reply = last_line(db, call, characters=[mind.character for mind in call.cast], through=through)
    if reply is None or (through and reply.id != through):
        raise RefusalError(
            _("That is no reply by a character who is here.") if chosen else _("There is no reply here yet.")
        )
    return next(mind for mind in call.cast if mind.character == reply.speaker.character), reply


def require_text(text: str, limit: int) -> str:
    if not text.strip():
        raise RefusalError(_("That was empty, so nothing has changed."))
    if len(text) > limit:
        raise RefusalError(
            _("That is longer than {limit} characters. Say it more briefly.", limit=grouped(limit))
        )
    return text.strip()
