"""Traces: what a reply's prompt held. They keep links and figures, never a copy of anyone's words."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, exists, select

from dreamkin_memory.access import Condition, Gate
from dreamkin_memory.derivation import Role, Source, derive
from dreamkin_memory.ids import ItemId, PlaceId
from dreamkin_memory.minds import Mind
from dreamkin_memory.records import Memory, Message, Summary
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.items import derivations
from dreamkin_memory.store.tables.log import messages, summaries, traces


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
