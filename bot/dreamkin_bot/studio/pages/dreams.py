"""What each of a mind's dreams did."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from dreamkin_bot.studio.session import Here
from dreamkin_bot.web.pages import Id, PageNumber, leaf
from dreamkin_memory.dreamscape.account import waiting_scenes
from dreamkin_memory.dreamscape.journal import dream_at, dream_times
from dreamkin_memory.store.tables.memories import dreams

router = APIRouter(prefix="/minds/{mind}")
_PAGE = 10


@router.get("/dreams")
def journal(studio: Here, mind: Id, page: PageNumber = 1) -> HTMLResponse:
    with studio.looking(mind, "the dreams") as sight:
        times = dream_times(sight.db, sight.gate)
        shown = leaf(range(len(times)), page, _PAGE)
        return studio.show(
            "dreams",
            sight=sight,
            leaf=shown,
            dreams=[dream_at(sight.db, sight.gate, times, number) for number in shown.items],
            waiting=waiting_scenes(sight.db, dreams.c.mind_id == mind),
            curated=studio.installation.roster.get(sight.mind.name).curated,
        )
