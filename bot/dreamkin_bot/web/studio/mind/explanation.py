"""Gathers what a reply was made from, for its own page and for the chat."""

from collections.abc import Sequence

from fastapi import HTTPException

from dreamkin_bot.web.studio.context import MindView, Studio
from dreamkin_memory import Remark, RemarkKind, explain_last_reply, lookups_of, open_gate, tokens


def explained(studio: Studio, view: MindView, reply: int) -> dict[str, object]:
    """It is read through the gate that the reply was, so it may show what was borrowed from a group."""
    db, gate, line = view.db, open_gate(view.db, view.mind), view.message(reply)
    why = explain_last_reply(db, gate, line.place, line.id)
    if why is None:
        raise HTTPException(404)
    model, written = studio.installation.settings.model, tokens(line.text)
    priced = why.prompt_tokens * (model.input_price or 0) + written * (model.output_price or 0)
    return {
        "why": why,
        "remarks": sort_remarks(why.remarks),
        "lookups": [(each, list(gate.lasting(db, each.found).values())) for each in lookups_of(db, line.id)],
        "written": written,
        "estimate": priced / 1e6,
    }


def sort_remarks(remarks: Sequence[Remark]) -> dict[str, list[str]]:
    headings = {"lookups": RemarkKind.LOOKUP, "review": RemarkKind.REVIEW, "rest": RemarkKind.PROMPT}
    return {
        heading: [each.text for each in remarks if each.kind is kind] for heading, kind in headings.items()
    }
