"""Imports the author's history with a character, dreams it, and downloads it. Long work shows progress."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import HTMLResponse

from dreamkin_bot.config.caller import in_a_form
from dreamkin_bot.console import count
from dreamkin_bot.transfer.exporting import build_export, pack
from dreamkin_bot.web.rendering import Typed, attachment, link
from dreamkin_bot.web.studio.character_files import Name, character_called
from dreamkin_bot.web.studio.chat.talk import Talking
from dreamkin_bot.web.studio.chat.talk_page import is_partial
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_memory import DreamkinError, Estimate, Progress, get_person, locate, report_failure

router = APIRouter(prefix="/workshop/history")
IMPORT = "/workshop/history"
IMPORT_BYTES = 2_000_000_000
_LABELS = {
    "speakers=": "each name below",
    "user=, character= or speakers=": "field below",
    "character=": "field below",
    "chat=": "“Which chat”",
    "dates=": "“Dates”",
    'dates="day-first" or dates="month-first"': "a choice under “Dates”",
    "Call app.dream()": "Press “Dream of it now”",
}


@dataclass
class Job:
    """One import or dream. There is one at a time, and it goes on if its page is closed."""

    character: str
    step: str = "Starting"
    done: int = 0
    total: int = 0
    outcome: list[str] = field(default_factory=list)
    fault: str = ""
    undreamt: bool = False
    cost: Estimate | None = None  # of a dream that must be confirmed
    task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return bool(self.task and not self.task.done())

    @contextmanager
    def track(self, step: str) -> Iterator[Progress]:
        def progress(done: int, total: int) -> None:
            self.done, self.total = done, total

        self.step, self.done, self.total = step.removesuffix(" (MB)"), 0, 0
        yield progress

    async def run(self, work: Callable[["Job"], Awaitable[None]]) -> None:
        try:
            with in_a_form(_LABELS):
                await work(self)
        except DreamkinError as error:
            self.fault = str(error)
        except Exception as error:  # noqa: BLE001 (nobody waits on this task, so the page must be told)
            report_failure("chore", "An import in the studio failed.", error)
            self.fault = "There was a fault on this side. The program's log has the cause."


@router.get("")
def show(studio: Here, request: Request, name: Name) -> HTMLResponse:
    character, job = character_called(studio, name), request.app.state.job
    return studio.show(
        "job" if is_partial(request) else "history",
        character=character,
        job=job if job and job.character == character.name else None,
    )


@router.post("")
async def bring_in(
    studio: Here,
    request: Request,
    talk: Talking,
    file: UploadFile,
    you: Typed = "",
    them: Typed = "",
    dates: Annotated[Literal["", "day-first", "month-first", "year-first"], Form()] = "",
    chat: Typed = "",
) -> Response:
    place, _ = await talk.where()
    assert place.circle.person is not None
    author = await studio.installation.store.read(get_person, place.circle.person)
    speakers = {theirs: ours for theirs, ours in ((you, author.name), (them, talk.name)) if theirs}
    folder = tempfile.TemporaryDirectory(dir=studio.installation.home.data)
    copy = await asyncio.to_thread(_copy, file, Path(folder.name))

    async def work(job: Job) -> None:
        with folder:
            try:
                imported = await talk.import_history(
                    copy, speakers=speakers, dates=dates or None, chat=chat or None, track=job.track
                )
            except DreamkinError as error:
                raise DreamkinError(str(error).replace(str(copy), copy.name)) from None
        told = [*imported.summary, *imported.warnings, *imported.notes]
        job.outcome, job.undreamt = (
            [each.replace(str(copy), copy.name) for each in told],
            imported.messages > 0,
        )
        await asyncio.to_thread(studio.note, f"imported history for {talk.name}")

    return _begin(studio, request, talk.name, work)


@router.post("/dream")
async def dream(
    studio: Here, request: Request, talk: Talking, confirmed: Annotated[bool, Form()] = False
) -> Response:
    place, _ = await talk.where()

    async def work(job: Job) -> None:
        with job.track("Dreaming") as progress:
            result = await studio.installation.dreams.dream(
                asked=True, confirmed=confirmed, circle=place.circle.id, progress=progress
            )
        kept = count(result.kept, "memory", "memories")
        job.cost, job.fault = result.held_back, next(iter(result.faults), "")
        if result.scenes or not (job.cost or job.fault):
            job.outcome = [f"Dreamt of {count(result.scenes, 'conversation')}, and kept {kept}."]

    return _begin(studio, request, talk.name, work)


@router.get("/export")
async def export(studio: Here, talk: Talking) -> Response:
    _, mind = await talk.where()
    installation = studio.installation

    def packed() -> bytes:
        with studio.looking(mind.id, "an export") as view:
            location = locate(view.db, studio.author)
            return pack(build_export(view.db, location, studio.now, installation.zone, installation.roster))

    return attachment("dreamkin.zip", await asyncio.to_thread(packed), "application/zip")


def _begin(studio: Studio, request: Request, name: str, work: Callable[[Job], Awaitable[None]]) -> Response:
    if (last := request.app.state.job) and last.running:
        raise DreamkinError(
            f"Work on the history with {last.character} is still going on. Wait for it to end."
        )
    job = request.app.state.job = Job(name)
    job.task = asyncio.create_task(job.run(work))
    if is_partial(request):
        return studio.show("job", character=studio.installation.roster.get(name), job=job)
    return studio.done(link("/workshop/history", name=name))


def _copy(file: UploadFile, folder: Path) -> Path:
    """Readers go by a file's name, so as much of it is kept as is safe."""
    name = re.sub(r"[^\w .-]", "", PureWindowsPath(file.filename or "").name).strip(". ")[-60:]
    with (path := folder / (name or "history")).open("wb") as copy:
        shutil.copyfileobj(file.file, copy)
    return path
