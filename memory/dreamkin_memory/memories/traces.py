"""Traces: what a reply's prompt held. They keep links and figures, never a copy of anyone's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, exists, select

from dreamkin_memory.base.types import ItemId, PlaceId
from dreamkin_memory.gate import Condition, Gate
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.derivation import Role, Source, derive
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.places import Place, cast_of
from dreamkin_memory.log.records import Memory, Message, Speaker, Summary
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.conversations import derivations, messages, summaries, traces


@dataclass(frozen=True)
class Trace:
    sources: Sequence[Source]
    model: str
    prompt_tokens: int
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Explanation:
    """A trace read back through the gate as it stands now."""

    reply: Message
    answered: list[Message]
    recent: list[Message]
    summary: Summary | None
    recalled: list[Message | Memory]
    sources: dict[ItemId, list[Message]]  # of the recalled memories
    withheld: int  # items that have since been erased or gone out of reach
    model: str
    prompt_tokens: int
    remarks: tuple[str, ...]


def keep_trace(db: Connection, reply: ItemId, mind: Mind, trace: Trace) -> None:
    derive(db, reply, trace.sources)
    figures = {"model": trace.model, "prompt_tokens": trace.prompt_tokens, "remarks": list(trace.remarks)}
    add_rows(db, traces, {"id": reply, "mind_id": mind.id, **figures})


def explain_last_reply(
    db: Connection, gate: Gate, place: PlaceId, *conditions: Condition
) -> Explanation | None:
    traced = exists().where(traces.c.id == messages.c.id, traces.c.mind_id == gate.mind.id)
    replies = gate.messages(
        db, messages.c.place_id == place, traced, *conditions, order=[messages.c.id.desc()], limit=1
    )
    if not replies:
        return None
    reply = replies[0]
    trace = db.execute(select(traces).filter_by(id=reply.id)).one()
    links = db.execute(
        select(derivations).filter_by(derived_id=reply.id).order_by(derivations.c.position)
    ).all()

    def held(role: Role) -> list[ItemId]:
        return [link.source_id for link in links if link.role == role]

    readable = gate.lasting(db, held(Role.RECALLED))
    recalled = [readable[item] for item in held(Role.RECALLED) if item in readable]
    return Explanation(
        reply=reply,
        answered=gate.messages(db, messages.c.id.in_(held(Role.ANSWERED))),
        recent=gate.messages(db, messages.c.id.in_(held(Role.RECENT))),
        summary=gate.summary(db, place, summaries.c.id.in_(held(Role.SUMMARY))),
        recalled=recalled,
        sources=gate.sources(db, [item.id for item in recalled if isinstance(item, Memory)]),
        withheld=trace.forgotten + len(held(Role.RECALLED)) - len(recalled),
        model=trace.model,
        prompt_tokens=trace.prompt_tokens,
        remarks=tuple(trace.remarks),
    )


def log_unprompted(
    db: Connection, place: Place, mind: Mind, text: str, trace: Trace, now: datetime
) -> ItemId:
    speaker, present = Speaker(mind.name, character=mind.character), (mind, *cast_of(db, place))
    message = log_message(db, place, NewMessage(speaker, text, now, present))
    assert message is not None  # only a message with an outside id can be a repeat
    keep_trace(db, message, mind, trace)
    return message
