"""The log as a mind witnessed it: its scenes, and the lines of each."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.rendering import Id, PageNumber, link, result_page
from dreamkin_bot.web.studio.context import Here, MindView, matcher
from dreamkin_memory import (
    Message,
    left_out_among,
    messages_backwards,
    models_behind,
    opening_lines,
    published_of,
    published_scenes,
    scene_lines,
    witnessed_scenes,
)

router = APIRouter(prefix="/minds/{mind}")
_SCENES = 25
LINES_A_PAGE = 100


@router.get("/conversations")
def browse(
    studio: Here, mind: Id, q: Annotated[str, Query(max_length=500)] = "", page: PageNumber = 1
) -> HTMLResponse:
    with studio.looking(mind, "a search of the log" if q else "the conversations") as view:
        if q.strip():
            matches, likely = matcher(q), studio.installation.memory.may_mention(view.mind.id, q)
            found = islice(
                (line for line in messages_backwards(view.db, view.gate, likely) if matches(line.text)),
                page * _SCENES + 1,
            )
            return studio.show(
                "conversations", view=view, q=q, result_page=result_page(list(found), page, _SCENES)
            )
        shown = result_page(witnessed_scenes(view.db, view.mind, page * _SCENES + 1), page, _SCENES)
        openings = {scene.id: opening_lines(view.db, view.gate, scene.id, 2) for scene in shown.items}
        published = published_scenes(view.db, view.mind)
        return studio.show(
            "conversations", view=view, q="", result_page=shown, openings=openings, published=published
        )


@router.get("/conversations/{scene}")
def read(studio: Here, mind: Id, scene: Id, page: PageNumber = 1) -> HTMLResponse:
    with studio.looking(mind, f"scene {scene}") as view:
        lines = lines_of(view, scene)
        shown, published = result_page(lines, page, LINES_A_PAGE), published_of(view.db, view.mind)
        return studio.show(
            "conversation",
            view=view,
            lines=lines,
            result_page=shown,
            published={line.id for line in lines} & published,
            left_out=left_out_among(view.db, (line.id for line in shown.items)),
            traced=models_behind(view.db, view.mind, [line.id for line in shown.items]),
        )


@router.get("/messages/{message}")
def find(studio: Here, mind: Id, message: Id) -> RedirectResponse:
    """Redirect to the page of its conversation that a message is on."""
    with studio.looking(mind, f"message {message}") as view:
        line = view.message(message)
        page = lines_of(view, line.scene).index(line) // LINES_A_PAGE + 1
    return RedirectResponse(f"{link(f'{view.path}/conversations/{line.scene}', page=page)}#line-{message}")


def lines_of(view: MindView, scene: int) -> list[Message]:
    if lines := scene_lines(view.db, view.gate, scene):
        return lines
    raise HTTPException(404)
