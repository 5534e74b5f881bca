"""Characters' pictures, at the size that pages show them."""

import io
from functools import lru_cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from PIL import Image, ImageOps

from dreamkin_bot.web.rendering import drawn_portrait, link
from dreamkin_bot.web.studio.character_files import Name
from dreamkin_bot.web.studio.context import Here
from dreamkin_personality.character.roster import Roster

router = APIRouter()
_SIZE = (480, 480)


def portrait_address(roster: Roster, name: str) -> str:
    """Give the address of a character's picture, or nothing if it has none."""
    return link("/workshop/portrait", name=name) if portrait_file(roster, name) else ""


def portrait_file(roster: Roster, name: str) -> Path | None:
    file = roster.file_of(roster.get(name))
    if file and file.with_suffix(".png").is_file():
        return file.with_suffix(".png")
    return drawn_portrait(name)


def thumbnail(file: Path) -> bytes:
    return _thumbnail(file, file.stat().st_mtime_ns)


@lru_cache(64)
def _thumbnail(file: Path, _changed_at: int) -> bytes:
    """Crop to a square, nearer the top, where a card has its face."""
    saved = io.BytesIO()
    with Image.open(file) as image:
        ImageOps.fit(image.convert("RGBA"), _SIZE, centering=(0.5, 0.15)).save(saved, "WEBP", quality=85)
    return saved.getvalue()


@router.get("/workshop/portrait")
def show(studio: Here, name: Name) -> Response:
    file = portrait_file(studio.installation.roster, name)
    try:
        if file:
            return Response(thumbnail(file), media_type="image/webp")
    except OSError:
        pass
    raise HTTPException(404)
