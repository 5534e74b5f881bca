"""The chat page. With scripts, parts of it are redrawn and replies stream; without, each form waits."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from dreamkin_bot.commands.memory.dreams import why_doubted
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.platforms.signatures import Scope
from dreamkin_bot.platforms.typed_commands import is_command
from dreamkin_bot.web.markdown import markdown
from dreamkin_bot.web.rendering import PageNumber, Typed, as_typed, attachment, link, result_page
from dreamkin_bot.web.studio.chat.talk import Talk, Talking
from dreamkin_bot.web.studio.chat.thread import (
    PAGE,
    by_day,
    dreams_after,
    earlier_lines,
    latest_lines,
    minds_behind,
)
from dreamkin_bot.web.studio.context import Here, MindView, Studio
from dreamkin_bot.web.studio.home_page import about, acquaintances
from dreamkin_memory import (
    BLANK,
    Message,
    Place,
    doubts_of,
    get_story,
    is_greeting,
    models_behind,
    next_pending,
    pinned_by_choice,
    takes_beside,
)
from dreamkin_personality.character.portrayal import invites_a_story

router = APIRouter(prefix="/workshop/talk")
LOOKED_AT = "the chat"
_MESSAGE_LIMIT = 10_000  # characters
_PULSE_SECONDS = 20  # so that a proxy does not give up on a slow model
_SHOWN_BY_THE_PAGE = (
    *("retry", "continue", "take", "edit", "greeting"),
    *("story new", "story open", "story leave", "story branch"),
)
_ANSWERED = (
    *("story player", "story cast", "story narrator", "story note", "story skip"),
    *("story knows", "story recap", "story rename", "story delete"),
)

Since = Annotated[int | None, Query(ge=0, lt=2**31)]


def is_partial(request: Request) -> bool:
    return request.headers.get("hx-request") == "true"


async def redrawn(studio: Studio, request: Request, talk: Talk, now_with: str = "") -> Response:
    """Answer a form of the chat page: with its messages as they now stand, or else by showing it again."""
    if not is_partial(request):
        await talk.answered()
    if not is_partial(request) or now_with not in ("", talk.name):
        return studio.done(link("/workshop/talk", name=now_with or talk.name))
    return await _thread(studio, request, talk)


async def _thread(studio: Studio, request: Request, talk: Talk) -> Response:
    """Draw the messages of a page that is open. If it is of another story by now, all of it is drawn anew."""
    place, _ = await talk.where()
    since, story = (request.headers.get(name, "") for name in ("since", "story"))
    if story not in ("", str(place.story)):
        return studio.done(link("/workshop/talk", name=talk.name))
    return await _draw(studio, talk, "chat/thread", int(since) if since.isdecimal() else None)


@router.get("")
async def show(studio: Here, talk: Talking) -> HTMLResponse:
    return await _draw(
        studio,
        talk,
        "chat/page",
        None,
        others=await asyncio.to_thread(acquaintances, studio),
        about=about(studio.installation.roster.get(talk.name)),
        commands=[each for each in SIGNATURES if each.scope in (Scope.ANYWHERE, Scope.DM)],
        limit=_MESSAGE_LIMIT,
    )


@router.get("/thread")
async def thread(studio: Here, request: Request, talk: Talking) -> Response:
    return await _thread(studio, request, talk)


@router.get("/earlier")
async def earlier(
    studio: Here, request: Request, talk: Talking, before: Since = None, page: PageNumber = 1
) -> HTMLResponse:
    place, mind = await talk.where()

    def draw() -> HTMLResponse:
        with studio.looking(mind.id, LOOKED_AT, again=True) as view:
            shown = result_page(earlier_lines(view, place, before or 0, page * PAGE + 1), page, PAGE)
            lines = list(shown.items)[::-1]
            return studio.show(
                "chat/earlier" if is_partial(request) else "chat/earlier_page",
                talk=talk,
                days=by_day(lines, studio.zone),
                earlier=shown.more and link(request.url.path, name=talk.name, before=before, page=page + 1),
                **_marks(view, lines),
            )

    return await asyncio.to_thread(draw)


@router.get("/live")
async def live(talk: Talking, version: int) -> StreamingResponse:
    """Send the reply as it is written, until the page that was drawn at `version` is out of date."""

    async def events() -> AsyncIterator[str]:
        while talk.version == version and talk.busy:
            changed = talk.changed
            rows = (markdown(talk.unfinished) or "<p></p>").split("\n")
            yield "".join(f"data: {row}\n" for row in rows) + "\n"
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _PULSE_SECONDS)
        yield "event: stale\ndata:\n\n"

    return StreamingResponse(events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


@router.post("")
async def say(
    studio: Here, request: Request, talk: Talking, text: Typed = "", again: Annotated[bool, Form()] = False
) -> Response:
    """Send a message or a command. With `again`, nothing is said, and what is still owed is answered."""
    if again:
        talk.begin_answer()
    elif is_command(require_text(text, _MESSAGE_LIMIT)):
        return await redrawn(studio, request, talk, await talk.run(text))
    else:
        await talk.send(text)
    return await redrawn(studio, request, talk)


@router.post("/press")
async def press(
    studio: Here,
    request: Request,
    talk: Talking,
    answer: Annotated[int, Form()],
    button: Annotated[int, Form()],
    text: Typed = "",
) -> Response:
    """Press a button under a command's answer."""
    return await redrawn(studio, request, talk, await talk.press(answer, button, text or None))


@router.get("/file")
async def download(talk: Talking, answer: int, number: Annotated[int, Query(ge=0)] = 0) -> Response:
    """Give a file that came with a command's answer."""
    files = talk.asked.files if talk.asked and talk.asked.number == answer else ()
    if number >= len(files):
        raise HTTPException(404)
    return attachment(files[number].name, files[number].data)


@router.post("/act")
async def act(studio: Here, request: Request, talk: Talking, do: Annotated[str, Form()]) -> Response:
    """Do what a button of the page's own says. For a command, the form's other fields are its arguments."""
    if do == "stop":
        await talk.stop()
    elif do == "dismiss":
        talk.asked = None
    elif do in _SHOWN_BY_THE_PAGE or do in _ANSWERED:
        given = {
            name: as_typed(value) for name, value in (await request.form()).items() if isinstance(value, str)
        }
        await talk.act(do, given, quietly=do in _SHOWN_BY_THE_PAGE)
    else:
        raise HTTPException(404)
    return await redrawn(studio, request, talk)


async def _draw(studio: Studio, talk: Talk, template: str, since: int | None, **more: object) -> HTMLResponse:
    place, mind = await talk.where()
    await studio.follow_zone()  # a command may just have set it
    if template == "chat/page" and not place.story:
        await talk.greetings()
    # Read before the log is, so that whatever happens meanwhile has the page drawn again.
    version, busy, notices = talk.version, talk.busy, list(talk.notices)

    def read() -> HTMLResponse:
        with studio.looking(mind.id, LOOKED_AT, again=template != "chat/page") as view:
            lines = latest_lines(view, place, since)
            first = lines[0].id if lines else 0
            more_above = earlier_lines(view, place, first, 1)
            return studio.show(
                template,
                talk=talk,
                version=version,
                busy=busy,
                days=by_day(lines, studio.zone, notices, dreams_after(view, lines)),
                since=first,
                you=studio.author_name(view.db) if studio.login else "",
                last=lines[-1] if lines else None,
                earlier=more_above and link("/workshop/talk/earlier", name=talk.name, before=first),
                doubts=[(each, why_doubted(each)) for each in doubts_of(view.db, view.gate)],
                owed=next_pending(view.db, place.id),
                **_last_reply(studio, view, place, lines),
                **_marks(view, lines),
                **more,
            )

    return await asyncio.to_thread(read)


def _last_reply(studio: Studio, view: MindView, place: Place, lines: list[Message]) -> dict[str, object]:
    """Find what can be done with the last line."""
    last = lines[-1] if lines and lines[-1].speaker.character else None
    character = studio.installation.roster.get(last.speaker.name if last else view.mind.name)
    opening = bool(last and is_greeting(view.db, last.id))
    return {
        "takes": [each.id for each in takes_beside(view.db, place, last)] if last and place.story else [],
        "opening": opening,
        "other_openings": bool(character.other_greetings),
        "invites": opening and not place.story and invites_a_story(character),
    }


def _marks(view: MindView, lines: list[Message]) -> dict[str, object]:
    ids, minds = [line.id for line in lines], minds_behind(view)
    return {
        "view": view,
        "blank": BLANK,
        "kept": pinned_by_choice(view.db, ids),
        "story": get_story(view.db, view.mind.story) if view.mind.story else None,
        "traced": {line for mind in minds for line in models_behind(view.db, mind, ids)},
        "present_names": {mind.character: mind.name for mind in minds},  # a line keeps the name that it had
    }
