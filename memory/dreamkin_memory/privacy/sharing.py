"""How a person releases something from their DMs to a group, and takes it back.

Sharing is saying: the words become a line of the person's in the group, witnessed by the one character that
knew them. So the gate needs no exception, and the DM behind them stays out of reach. Taking it back erases
that line, and with it all that was built on it.
"""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, insert, select

from dreamkin_memory.base.types import ItemId, PersonId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.appending import NewMessage, append_message
from dreamkin_memory.log.circles import dm_circles
from dreamkin_memory.log.derivation import Role, link_sources, require_unchanged
from dreamkin_memory.log.minds import Mind, find_mind
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Memory, Message, Provenance, Speaker
from dreamkin_memory.memories.storing import NewMemory, bar_sources, remember
from dreamkin_memory.store.tables.conversations import derivations, messages, shares

SHARED_MARK = "[shared from our DMs] "


def dm_minds(db: Connection, mind: Mind, person: PersonId) -> list[Mind]:
    """The same character's minds in a person's DMs. Their inner gates hold what is that person's to share."""
    return [
        found
        for circle in dm_circles(db, person)
        if (found := find_mind(db, mind.character, circle, mind.story))
    ]


def share_item(
    db: Connection, place: Place, mind: Mind, sharer: Speaker, item: Message | Memory, now: datetime
) -> None:
    require_unchanged(db, [item])
    line = append_message(db, place, NewMessage(sharer, SHARED_MARK + item.text, now, (mind,)))
    db.execute(insert(shares).values(message_id=line))
    # A bare link: erasing the original reaches the line, but the line inherits none of its sources.
    link_sources(db, line, {item.id: Role.CITED})
    if isinstance(item, Memory):
        said = inner_gate(mind).messages(db, messages.c.id == line)
        told = NewMemory(
            item.kind,
            item.text,
            said,
            Provenance.TOLD,
            item.confidence,
            item.significance,
            about=item.about,
            told_by=sharer.name,
            when=item.when,
            outcome=item.outcome,
            exact=item.exact,
        )
        remember(db, mind, told)
        bar_sources(db, mind.id, [line])


def shared_by(db: Connection, present: Sequence[Mind], person: PersonId) -> dict[ItemId, Message]:
    """The lines by which a person has shared things with these minds, each under the id of its original."""
    theirs = (messages.c.person_id == person, messages.c.id.in_(select(shares.c.message_id)))
    lines = {line.id: line for mind in present for line in inner_gate(mind).messages(db, *theirs)}
    links = db.execute(select(derivations).where(derivations.c.derived_id.in_(lines)))
    return {link.source_id: lines[link.derived_id] for link in links}


def shareable(memory: Memory) -> bool:
    """Whether a memory may be shared with a group.

    A lesson stays where it was taught, and the portrait would give everything away at once.
    """
    return memory.active and not memory.at_hand
