"""How things stand in a story, as one mind knows it.

It is stored as a summary is, resting on the lines that it was read from. So a character has no state of a
scene that it missed, and when a line goes, the last state from before it takes over.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, exists, select

from dreamkin_memory.gate import LASTING, NEWEST_FIRST, inner_gate
from dreamkin_memory.log.appending import add_witnesses
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Message, Summary, SummaryKind
from dreamkin_memory.log.scenes import unsettle_scenes
from dreamkin_memory.memories.summaries import extend_summary
from dreamkin_memory.store.tables.conversations import messages, scenes, witnesses

_SINCE = (messages.c.story_id == bindparam("story")) & (messages.c.id > bindparam("after"))


class PresentState(BaseModel):
    where: str = ""
    when: str = ""
    here: list[str] = Field(default_factory=list)
    holds: list[str] = Field(default_factory=list)
    threads: list[str] = Field(default_factory=list)

    def __bool__(self) -> bool:
        return any(value for _, value in self)


@dataclass(frozen=True)
class KnownState:
    state: PresentState
    stored: Summary | None
    since: list[Message]  # the lines that it does not cover yet


def read_state(db: Connection, mind: Mind, most_lines: int = 0) -> KnownState:
    """Read a mind's state of its story, and the latest of the lines that came after it."""
    gate = inner_gate(mind)
    stored = gate.latest(db, SummaryKind.STATE)
    after = stored.through if stored else 0
    since = (
        gate.messages(
            db, _SINCE, LASTING, order=NEWEST_FIRST, limit=most_lines, story=mind.story, after=after
        )
        if most_lines
        else []
    )
    state = PresentState.model_validate_json(stored.text) if stored else PresentState()
    return KnownState(state, stored, since[::-1])


def save_state(
    db: Connection, mind: Mind, earlier: Summary | None, lines: Sequence[Message], state: PresentState
) -> bool:
    """Store the state that follows from an earlier one and some lines, unless another came first."""
    if inner_gate(mind).latest(db, SummaryKind.STATE) != earlier:
        return False
    extend_summary(db, mind, earlier, lines, state.model_dump_json(), SummaryKind.STATE)
    return True


def fill_in(db: Connection, place: Place, newcomer: Mind, informant: Mind) -> None:
    """Have a mind witness all that was played without it in a place's story, as a narrator must.

    If it has no summary or state, it starts from the informant's.
    """
    heard = exists().where(witnesses.c.message_id == messages.c.id)
    missed = select(messages.c.id).filter_by(circle_id=place.circle.id, story_id=place.story)
    missed = missed.where(heard, ~heard.where(witnesses.c.mind_id == newcomer.id))
    unsettle_scenes(db, scenes.c.id.in_(missed.with_only_columns(messages.c.scene_id)))
    add_witnesses(db, place, dict.fromkeys(db.scalars(missed), (newcomer,)))
    gate = inner_gate(newcomer)
    for kind in (SummaryKind.SUMMARY, SummaryKind.STATE):
        theirs = None if gate.latest(db, kind) else inner_gate(informant).latest(db, kind)
        if theirs and (last := gate.message(db, theirs.through)):
            extend_summary(db, newcomer, theirs, [last], theirs.text, kind)
