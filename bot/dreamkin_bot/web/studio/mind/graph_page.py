"""The people, places and things that a mind knows of, and how they connect."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here, MindView, matcher
from dreamkin_bot.web.studio.drawing import wheel
from dreamkin_memory import GraphNode, entity_profile, find_connection, name_key, whole_graph

router = APIRouter(prefix="/minds/{mind}")
_DRAWN = 22
_PAGE = 25

Name = Annotated[str, Query(max_length=200)]


@router.get("/graph")
def graph(studio: Here, mind: Id, name: Name = "", to: Name = "", page: PageNumber = 1) -> HTMLResponse:
    """Draw a mind's graph.

    With a `name`, what touches it. With `to` as well, the shortest chain of memories between the two.
    """
    with studio.looking(mind, "the graph") as view:
        web = whole_graph(view.db, view.gate)
        meant = [_meant(view, web.nodes, each) for each in (name, to)]
        name, to = (
            found[0] if len(found) == 1 else typed for typed, found in zip((name, to), meant, strict=True)
        )
        dossier = entity_profile(view.db, view.gate, name) if name.strip() else None
        chain = find_connection(view.db, view.gate, name, to) if dossier and to.strip() else []
    called = set(map(name_key, dossier.names if dossier else ()))
    focus = next((node for node in web.nodes if name_key(node.name) in called), None)
    near = (
        {end for k in web.links if focus in (k.one, k.other) for end in (k.one, k.other)} if focus else None
    )
    nodes = [node for node in web.nodes if near is None or node in near or node == focus]
    hub = focus or next(iter(nodes), None)
    rim = [node for node in nodes if node != hub][:_DRAWN]
    drawn = {hub, *rim}
    links = [link for link in web.links if link.one in drawn and link.other in drawn]
    return studio.show(
        "graph",
        view=view,
        name=name,
        to=to,
        perhaps=meant[0],
        dossier=dossier,
        chain=chain,
        result_page=result_page(dossier.memories[::-1] if dossier else [], page, _PAGE),
        nodes=web.nodes,
        undrawn=[node for node in nodes if node not in drawn],
        wheels=[
            wheel(hub, rim, links, narrow=narrow)
            for narrow in (False, True)
            if hub and (focus or not dossier)
        ],
    )


def _meant(view: MindView, nodes: Sequence[GraphNode], typed: str) -> list[str]:
    """Find the names that a search may mean: its own, or else those of which it is a part."""
    if not typed.strip() or entity_profile(view.db, view.gate, typed):
        return [typed]
    matches = matcher(typed)
    return list(dict.fromkeys(node.name for node in nodes if matches(node.name)))
