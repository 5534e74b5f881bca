"""Traces: what a reply's prompt held. They keep links and figures, never a copy of anyone's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, exists, select

from dreamkin_memory.base.types import ItemId, PlaceId
from dreamkin_memory.gate import NEWEST_FIRST, Gate
from dreamkin_memory.log.appending import NewMessage, append_message
from dreamkin_memory.log.derivation import Role, Source, derive
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.places import Place, cast_of
from dreamkin_memory.log.records import Memory, Message, Speaker, Summary
from dreamkin_memory.memories.lookups import Lookup, keep_lookups
from dreamkin_memory.store.rows import AnyRow, add_rows, find_rows
from dreamkin_memory.store.tables.conversations import derivations, items, messages, summaries, traces

NO_MODEL = "none"  # in the trace of a line that code worded, such as a reminder


class RemarkKind(StrEnum):
    PROMPT = "prompt"
    LOOKUP = "lookup"
    REVIEW = "review"


class Remark(NamedTuple):
    """A sentence on how a reply was made. It is written by code, and quotes nobody."""

    text: str
    kind: RemarkKind = RemarkKind.PROMPT


@dataclass(frozen=True)
class Trace:
    sources: Sequence[Source]
    model: str
    prompt_tokens: int
    remarks: tuple[Remark, ...] = ()
    lookups: Sequence[Lookup] = ()


@dataclass(frozen=True)
class Explanation:
    """A trace read back through the gate as it stands now."""

    reply: Message
    answered: list[Message]
    recent: list[Message]
    summary: Summary | None
    recalled: list[Message | Memory]
    sources: dict[ItemId, list[Message]]  # of the recalled memories
    core: int  # how many core memories its prompt held
    withheld: int  # items that have since been erased or gone out of reach
    model: str
    prompt_tokens: int
    remarks: tuple[Remark, ...]


def keep_trace(db: Connection, reply: ItemId, mind: Mind, trace: Trace) -> None:
    derive(db, reply, trace.sources)
    figures = {"model": trace.model, "prompt_tokens": trace.prompt_tokens}
    remarks = {
        "remarks": [each.text for each in trace.remarks],
        "remark_kinds": [each.kind for each in trace.remarks],
    }
    add_rows(db, traces, {"id": reply, "mind_id": mind.id, **figures, **remarks})
    keep_lookups(db, reply, trace.lookups)


def explain_last_reply(
    db: Connection, gate: Gate, place: PlaceId, reply_id: ItemId | None = None
) -> Explanation | None:
    traced = exists().where(traces.c.id == messages.c.id, traces.c.mind_id == gate.mind.id)
    conditions = [messages.c.id == reply_id] if reply_id else []
    replies = gate.messages(
        db, messages.c.place_id == place, traced, *conditions, order=NEWEST_FIRST, limit=1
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
        core=len(held(Role.CORE)),
        withheld=trace.forgotten + len(held(Role.RECALLED)) - len(recalled),
        model=trace.model,
        prompt_tokens=trace.prompt_tokens,
        remarks=_remarks_in(trace),
    )


def log_unprompted(
    db: Connection, place: Place, mind: Mind, text: str, trace: Trace, now: datetime
) -> ItemId:
    place = place.in_story(mind.story)  # whichever is open there now
    speaker, present = Speaker(mind.name, character=mind.character), (mind, *cast_of(db, place))
    message = append_message(db, place, NewMessage(speaker, text, now, present))
    keep_trace(db, message, mind, trace)
    return message


def latest_traces(db: Connection, mind: Mind, limit: int) -> list[tuple[ItemId, Trace]]:
    """List a mind's latest replies, each with its trace but for the sources."""
    rows = db.execute(select(traces).filter_by(mind_id=mind.id).order_by(traces.c.id.desc()).limit(limit))
    return [(row.id, Trace((), row.model, row.prompt_tokens, _remarks_in(row))) for row in rows]


def models_behind(db: Connection, mind: Mind, lines: Sequence[ItemId]) -> dict[ItemId, str]:
    """Find which of these lines are a mind's own replies, and which model wrote each."""
    return dict(
        db.execute(
            select(*traces.c["id", "model"]).filter_by(mind_id=mind.id).where(traces.c.id.in_(lines))
        ).all()
    )


def recalled_for(db: Connection, reply: ItemId) -> list[ItemId]:
    return [link.source_id for link in find_rows(db, derivations, derived_id=reply, role=Role.RECALLED)]


def revisions_behind(db: Connection, reply: ItemId) -> dict[ItemId, int]:
    """Read how each item of a reply's prompt stands. Any edit or erasure of one changes the answer."""
    held = select(*items.c["id", "revision"]).join(derivations, derivations.c.source_id == items.c.id)
    return dict(db.execute(held.where(derivations.c.derived_id == reply)).all())


def _remarks_in(trace: AnyRow) -> tuple[Remark, ...]:
    return tuple(map(Remark, trace.remarks, map(RemarkKind, trace.remark_kinds)))
