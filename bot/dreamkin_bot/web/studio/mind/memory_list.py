"""A mind's memories, searched and filtered, and its open contradictions."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import select, true

from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here, matcher
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.gate import Condition
from dreamkin_memory.log.records import Memory, MemoryKind, Message, Provenance
from dreamkin_memory.memories.beliefs import open_conflicts, supersede
from dreamkin_memory.memories.storing import ACTIVE, CURRENT
from dreamkin_memory.memories.strength import strength
from dreamkin_memory.privacy.publishing.flags import published_of
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, recall
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.tables.operations import publications

router = APIRouter(prefix="/minds/{mind}")
_PAGE = 25
_RECALLED = 50

Standing = Literal["active", "pinned", "published", "archived", "replaced", "all"]
_STANDINGS: dict[Standing, Condition] = {
    "active": ACTIVE,
    "pinned": CURRENT & memories.c.pinned,
    "published": memories.c.id.in_(select(publications.c.item_id)),
    "archived": CURRENT & memories.c.archived,
    "replaced": ~CURRENT,
    "all": true(),
}
Order = Literal["latest", "strongest", "faintest", "least sure"]
_ORDERS: dict[Order, Callable[[Memory, datetime], float]] = {
    "latest": lambda memory, now: 0,
    "strongest": lambda memory, now: -strength(memory, now),
    "faintest": strength,
    "least sure": lambda memory, now: memory.confidence,
}
_LATEST = (memories.c.said_at.desc(), memories.c.id.desc())


@router.get("/memories")
def search(
    studio: Here,
    mind: Id,
    q: Annotated[str, Query(max_length=500)] = "",
    by: Literal["words", "meaning"] = "words",
    kind: MemoryKind | Literal[""] = "",
    provenance: Provenance | Literal[""] = "",
    standing: Standing = "active",
    order: Order = "latest",
    page: PageNumber = 1,
) -> HTMLResponse:
    """By meaning, it finds what the character would: messages too, best first."""
    conditions = [_STANDINGS[standing]]
    conditions += [memories.c.kind == kind] if kind else []
    conditions += [memories.c.provenance == provenance] if provenance else []
    chosen = {"q": q, "by": by, "kind": kind, "provenance": provenance, "standing": standing, "order": order}
    with studio.looking(mind, "a search of the memories" if q else "the memories") as view:
        db, gate, now = view.db, view.gate, studio.now
        limit = None if q or order != "latest" else page * _PAGE + 1
        held = gate.memories(db, *conditions, order=_LATEST, limit=limit)
        found: Sequence[Message | Memory]
        if q.strip() and by == "meaning":
            fitting = {each.id for each in held}
            any_message = not (kind or provenance) and standing in ("active", "all")

            def wanted(item: Message | Memory) -> bool:
                return any_message if isinstance(item, Message) else item.id in fitting

            recalled = recall(
                studio.installation.index, gate, q, limit=_RECALLED, floor=RELEVANCE_FLOOR, wanted=wanted
            )
            found = [each.item for each in recalled]
        else:
            matches = matcher(q)
            found = sorted(
                (each for each in held if matches(each.text)), key=lambda m: _ORDERS[order](m, now)
            )
        shown = result_page(found, page, _PAGE)
        replaced = gate.memories(db, memories.c.superseded_by.in_([each.id for each in shown.items]))
        return studio.show(
            "memories",
            view=view,
            result_page=shown,
            chosen=chosen,
            choices={"kind": MemoryKind, "provenance": Provenance, "standing": _STANDINGS, "order": _ORDERS},
            replaced={old.superseded_by: old for old in replaced},
            published=published_of(db, view.mind),
            conflicts=len(open_conflicts(db, gate)),
            any_memories=bool(found or gate.memories(db, limit=1)),
        )


@router.get("/contradictions")
def contradictions(studio: Here, mind: Id, page: PageNumber = 1) -> HTMLResponse:
    with studio.looking(mind, "the contradictions") as view:
        shown = result_page(open_conflicts(view.db, view.gate), page, _PAGE)
        sources = view.gate.sources(view.db, [side.id for pair in shown.items for side in pair])
        return studio.show("contradictions", view=view, result_page=shown, sources=sources)


@router.post("/contradictions/settle")
def settle(
    studio: Here, mind: Id, winner: Annotated[int, Form()], loser: Annotated[int, Form()]
) -> RedirectResponse:
    with studio.changing(mind, f"chose memory {winner} over {loser}") as view:
        pairs = open_conflicts(view.db, view.gate)
        if not any({one.id, other.id} == {winner, loser} for one, other in pairs):
            raise DreamkinError("That contradiction has been settled already. Look at the list again.")
        supersede(view.db, view.memory(loser).id, view.memory(winner).id)
    return studio.done(f"{view.path}/contradictions", "Settled. The other is kept as a past belief.")
