"""Takes in a card or a lorebook, through the same reader as `dreamkin character add`."""

import re
import shutil
import tempfile
from pathlib import Path, PureWindowsPath

from fastapi import APIRouter, UploadFile
from fastapi.responses import RedirectResponse

from dreamkin_bot.studio.session import Here
from dreamkin_bot.studio.sheets import character_called, reread, save
from dreamkin_bot.web.pages import Typed, link
from dreamkin_memory.errors import DreamkinError
from dreamkin_personality.authoring.intake import Intake, take_in, told_to
from dreamkin_personality.authoring.parcels import FILE_MEGABYTES
from dreamkin_personality.world import World

router = APIRouter()
CARDS = "/workshop/cards"
CARD_BYTES = FILE_MEGABYTES * 1_000_000 + 10_000  # with the form around it


@router.post(CARDS)
def bring_in(studio: Here, card: UploadFile, knower: Typed = "") -> RedirectResponse:
    """`knower` is the character who is to know it, if it turns out to be a world."""
    knowers = [character_called(studio, knower).name] if knower else []
    intake = told_to(reread(studio), _read(card), knowers)
    sheet, filed = intake.sheet, save(studio, intake, "brought in")
    outcome = [f"Added {sheet.name}."]
    if filed.earlier:
        outcome.append(f"The one that it replaces is kept as {filed.earlier}.")
    if intake.unused:
        outcome.append(f"Not used: {'; '.join(intake.unused)}.")
    if isinstance(sheet, World):
        outcome += [] if sheet.known_by else ["Nobody knows this world yet. Add it again, and say who does."]
        return studio.done("/workshop", " ".join(outcome))
    return studio.done(link("/workshop/character", name=sheet.name), " ".join(outcome))


def _read(card: UploadFile) -> Intake:
    """The reader falls back on a file's name for a sheet's, so as much of it is kept as is safe."""
    given = PureWindowsPath(card.filename or "")  # which splits at either kind of slash
    stem, suffix = (re.sub(r"[^\w -]", "", part).strip() for part in (given.stem, given.suffix))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"{stem[:50] or 'card'}.{suffix[:10] or 'json'}"
        with file.open("wb") as copy:
            shutil.copyfileobj(card.file, copy)
        try:
            return take_in(file)
        except DreamkinError as error:
            raise DreamkinError(str(error).replace(str(file), file.name)) from None
