"""A mind's memories, searched and filtered, and its open contradictions."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Form, Query
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here, matcher
from dreamkin_memory import (
    RELEVANCE_FLOOR,
    Correction,
    DreamkinError,
    Memory,
    MemoryKind,
    MemoryState,
    Message,
    Provenance,
    filter_memories,
    open_conflicts,
    overrule,
    published_of,
    replaced_by,
    strength,
)

router = APIRouter(prefix="/minds/{mind}")
_PAGE = 25
_RECALLED = 50

Order = Literal["latest", "strongest", "faintest", "least sure"]
_ORDERS: dict[Order, Callable[[Memory, datetime], float]] = {
    "latest": lambda memory, now: 0,
    "strongest": lambda memory, now: -strength(memory, now),
    "faintest": strength,
    "least sure": lambda memory, now: memory.confidence,
}


@router.get("/memories")
def search(
    studio: Here,
    mind: Id,
    q: Annotated[str, Query(max_length=500)] = "",
    by: Literal["words", "meaning"] = "words",
    kind: MemoryKind | Literal[""] = "",
    provenance: Provenance | Literal[""] = "",
    standing: MemoryState = "active",
    order: Order = "latest",
    page: PageNumber = 1,
) -> HTMLResponse:
    """List or search a mind's memories.

    By meaning, it finds what the character would: messages too, best first.
    """
    chosen = {"q": q, "by": by, "kind": kind, "provenance": provenance, "standing": standing, "order": order}
    with studio.looking(mind, "a search of the memories" if q else "the memories") as view:
        db, gate, now = view.db, view.gate, studio.now
        limit = None if q or order != "latest" else page * _PAGE + 1
        held = filter_memories(db, gate, standing, kind or None, provenance or None, limit)
        found: Sequence[Message | Memory]
        if q.strip() and by == "meaning":
            fitting = {each.id for each in held}
            any_message = not (kind or provenance) and standing in ("active", "all")

            def wanted(item: Message | Memory) -> bool:
                return any_message if isinstance(item, Message) else item.id in fitting

            recalled = studio.installation.memory.recall(
                gate, q, limit=_RECALLED, floor=RELEVANCE_FLOOR, wanted=wanted
            )
            found = [each.item for each in recalled]
        else:
            matches = matcher(q)
            found = sorted(
                (each for each in held if matches(each.text)), key=lambda m: _ORDERS[order](m, now)
            )
        shown = result_page(found, page, _PAGE)
        replaced = replaced_by(db, gate, [each.id for each in shown.items])
        return studio.show(
            "memories",
            view=view,
            result_page=shown,
            chosen=chosen,
            choices={
                "kind": MemoryKind,
                "provenance": Provenance,
                "standing": get_args(MemoryState),
                "order": _ORDERS,
            },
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
    studio: Here,
    mind: Id,
    winner: Annotated[int, Form()],
    loser: Annotated[int, Form()],
    how: Annotated[Literal["wrong", "changed"], Form()] = "wrong",
) -> RedirectResponse:
    with studio.changing(mind, f"chose memory {winner} over {loser}") as view:
        pairs = open_conflicts(view.db, view.gate)
        if not any({one.id, other.id} == {winner, loser} for one, other in pairs):
            raise DreamkinError("That contradiction has been settled already. Look at the list again.")
        overrule(view.db, view.memory(loser).id, view.memory(winner).id, Correction(how))
    other = "marked as never true" if how == "wrong" else "kept as a past belief"
    return studio.done(f"{view.path}/contradictions", f"Settled. The other is {other}.")
