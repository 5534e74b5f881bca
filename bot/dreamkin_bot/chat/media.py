"""Puts what is attached to a message into words, one line in square brackets for each thing."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.platforms.events import Attachment, Incoming, Medium
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.errors import ModelError

DOWNLOAD_LIMIT = 10 * 2**20  # bytes
_LONGEST = 8000  # characters in one description or transcript
_LACKS = {
    Medium.IMAGE: "I can't see pictures: no model has been set up for that. You could describe them.",
    Medium.VOICE: "I can't hear voice notes: no model has been set up for that. You could type it instead.",
}
_MISSED = {Medium.IMAGE: "not seen", Medium.VOICE: "not heard"}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FirstReading:
    """A message as it can be logged at once, before any download."""

    text: str
    lacks: list[str]  # notices of what there is no model for
    needs_describing: bool


def first_reading(settings: Settings, incoming: Incoming) -> FirstReading:
    media = {each.medium for each in incoming.attachments}
    return FirstReading(
        _joined(
            incoming.text, [_line(each, _MISSED.get(each.medium, each.name)) for each in incoming.attachments]
        ),
        [notice for medium, notice in _LACKS.items() if medium in media and not _can_sense(settings, medium)],
        any(_can_sense(settings, medium) for medium in media),
    )


async def describe_attachments(installation: Installation, incoming: Incoming) -> list[str]:
    return [_line(each, await _sensed(installation, each)) for each in incoming.attachments]


def with_attachments(logged: str, lines: Sequence[str]) -> str:
    """A logged text with better lines for its attachments. Its own words may have been edited meanwhile."""
    return _joined("\n".join(logged.split("\n")[: -len(lines)]), lines)


def with_words(logged: str, edited: Incoming) -> str:
    """A logged text with new words. What was seen of its attachments stands."""
    lines = logged.split("\n")[-len(edited.attachments) :] if edited.attachments else []
    openings = tuple(f"[{medium}" for medium in Medium)
    return _joined(edited.text, [line for line in lines if line.startswith(openings)])


def was_perceived(logged: str) -> bool:
    """Whether a logged text ends in what was seen of an image, or heard in a voice note."""
    last = logged.rpartition("\n")[2]
    return any(
        last.startswith(f"[{medium}: ") and not last.startswith(f"[{medium}: {missed}")
        for medium, missed in _MISSED.items()
    )


async def _sensed(installation: Installation, attachment: Attachment) -> str:
    missed = _MISSED.get(attachment.medium, attachment.name)
    if not (attachment.fetch and _can_sense(installation.settings, attachment.medium)):
        return missed
    if (attachment.size or 0) > DOWNLOAD_LIMIT:
        return f"{missed}, as it is over {DOWNLOAD_LIMIT >> 20} MB"
    data = await attachment.fetch()
    if data is None or len(data) > DOWNLOAD_LIMIT:
        return f"{missed}, as it could not be downloaded"
    media_models = installation.media_models
    try:
        sense = media_models.describe if attachment.medium is Medium.IMAGE else media_models.transcribe
        return await sense(data, attachment.mime) or missed
    except ModelError as error:
        logger.warning("An attachment was %s. %s", missed, error)
        return missed


def _can_sense(settings: Settings, medium: Medium) -> bool:
    return bool(
        {Medium.IMAGE: settings.vision_model.name, Medium.VOICE: settings.transcription_model.name}.get(
            medium
        )
    )


def _line(attachment: Attachment, words: str) -> str:
    words = " ".join(words.split())[:_LONGEST]
    return f"[{attachment.medium}: {words}]" if words else f"[{attachment.medium}]"


def _joined(text: str, lines: Sequence[str]) -> str:
    return "\n".join(filter(None, [text, *lines]))
