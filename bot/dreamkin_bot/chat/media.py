"""Puts what is attached to a message into words, one line in square brackets for each thing."""

import asyncio
import base64
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.models import Models
from dreamkin_bot.locales.catalogue import N_
from dreamkin_bot.platforms.events import Attachment, Incoming, Medium
from dreamkin_memory import ModelError, NoticeKind

DOWNLOAD_LIMIT = 10 * 2**20  # bytes
_LONGEST = 8000  # characters in one description or transcript
_PICTURE_SIDE = 1280  # pixels
_MOST_PIXELS = 64_000_000
_MISSED = {Medium.IMAGE: "not seen", Medium.VOICE: "not heard"}

_NOTICES = {
    Medium.IMAGE: (
        NoticeKind.CANNOT_SEE,
        N_("I can't see pictures: no model has been set up for that. You could describe them."),
    ),
    Medium.VOICE: (
        NoticeKind.CANNOT_HEAR,
        N_("I can't hear voice notes: no model has been set up for that. You could type it instead."),
    ),
}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FirstReading:
    """A message as it can be logged at once, before any download."""

    text: str
    lacks: list[tuple[NoticeKind, str]]  # notices of what there is no model for, yet to be translated
    needs_describing: bool


@dataclass(frozen=True)
class Described:
    lines: list[str]  # one for each attachment
    perceived: bool  # a model could describe or transcribe one
    picture: str | None  # the last, as a data URL, if a chat model can see


def holds(logged: str, medium: Medium) -> bool:
    """Whether a logged text has a line that stands for such an attachment."""
    return bool(re.search(rf"^\[{medium}[:\]]", logged, re.MULTILINE))


def any_missed(logged: str) -> bool:
    """Whether a logged text stands for a picture or a voice note that no model could put into words."""
    return any(f"[{medium}: {missed}" in logged for medium, missed in _MISSED.items())


def first_reading(settings: Settings, incoming: Incoming) -> FirstReading:
    media = {each.medium for each in incoming.attachments}
    return FirstReading(
        _joined(
            incoming.text, [_line(each, _MISSED.get(each.medium, each.name)) for each in incoming.attachments]
        ),
        [
            notice
            for medium, notice in _NOTICES.items()
            if medium in media and not _has_model(settings, medium)
        ],
        any(_has_model(settings, medium) for medium in media),
    )


def with_attachments(logged: str, lines: Sequence[str]) -> str:
    """Replace the lines that stand for a logged text's attachments.

    Its own words may have been edited meanwhile.
    """
    return _joined("\n".join(logged.split("\n")[: -len(lines)]), lines)


def _has_model(settings: Settings, medium: Medium) -> bool:
    if medium is Medium.IMAGE:
        return settings.describes_pictures
    return medium is Medium.VOICE and bool(settings.transcription_model.name)


def _line(attachment: Attachment, words: str) -> str:
    words = " ".join(words.split())[:_LONGEST]
    return f"[{attachment.medium}: {words}]" if words else f"[{attachment.medium}]"


def _joined(text: str, lines: Sequence[str]) -> str:
    return "\n".join(filter(None, [text, *lines]))


async def describe_attachments(settings: Settings, models: Models, incoming: Incoming) -> Described:
    found = [(each, *await _describe(settings, models, each)) for each in incoming.attachments]
    pictures = [data for each, _, data in found if data and each.medium is Medium.IMAGE]
    seen = pictures and any(map(settings.can_see, settings.speaking_models()))
    return Described(
        [_line(each, words) for each, words, _ in found],
        any(data for _, _, data in found),
        await asyncio.to_thread(_scaled_down, pictures[-1]) if seen else None,
    )


def _scaled_down(data: bytes) -> str | None:
    """Make a small JPEG of a picture, without its metadata. None if it cannot be read."""
    from PIL import Image, ImageOps  # slow to import

    small = BytesIO()
    try:
        with Image.open(BytesIO(data), formats=("PNG", "JPEG", "WEBP", "GIF")) as picture:
            if picture.width * picture.height > _MOST_PIXELS:
                return None
            picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
            upright = ImageOps.exif_transpose(picture).convert("RGBA")
        Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB").save(
            small, "JPEG"
        )
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return f"data:image/jpeg;base64,{base64.b64encode(small.getvalue()).decode()}"


def with_words(logged: str, text: str, attachment_lines: int) -> str:
    """Give a logged text new words, and keep the lines that stand for its attachments."""
    return _joined(text, logged.split("\n")[-attachment_lines:] if attachment_lines else [])


async def _describe(settings: Settings, models: Models, attachment: Attachment) -> tuple[str, bytes | None]:
    """Return the words for an attachment and, if a model gave them, the file."""
    missed = _MISSED.get(attachment.medium, attachment.name)
    if not (attachment.fetch and _has_model(settings, attachment.medium)):
        return missed, None
    if (attachment.size or 0) > DOWNLOAD_LIMIT:
        return f"{missed}, as it is over {DOWNLOAD_LIMIT >> 20} MB", None
    data = await attachment.fetch()
    if data is None or len(data) > DOWNLOAD_LIMIT:
        return f"{missed}, as it could not be downloaded", None
    try:
        read = models.media.describe if attachment.medium is Medium.IMAGE else models.media.transcribe
        words = await read(data, attachment.mime)
    except ModelError as error:
        logger.warning("An attachment was %s. %s", missed, error)
        return missed, None
    return (words, data) if words else (missed, None)
