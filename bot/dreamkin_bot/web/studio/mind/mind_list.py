"""Lists the minds: choose a character and a circle. It shows names and counts, and nobody's words."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse

from dreamkin_bot.web.rendering import Id, PageNumber, result_page
from dreamkin_bot.web.studio.context import Here
from dreamkin_memory import name_key, summarise_minds

router = APIRouter()
_PAGE = 48


@router.get("/minds")
def choose(studio: Here, q: str = "", page: PageNumber = 1) -> HTMLResponse:
    with studio.installation.store.reading() as db:
        listed = summarise_minds(db)
    found = [
        each
        for each in listed
        if all(word in f"{name_key(each.mind.name)} {each.where.casefold()}" for word in name_key(q).split())
    ]
    found.sort(key=lambda each: -each.talked_at.timestamp() if each.talked_at else 0)
    return studio.show("minds", result_page=result_page(found, page, _PAGE), q=q, any_minds=bool(listed))


@router.get("/minds/{mind}")
def begin(mind: Id) -> RedirectResponse:
    return RedirectResponse(f"/minds/{mind}/memories")
