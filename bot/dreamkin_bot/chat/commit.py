"""Commits a draft to the log as a character's reply."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.chat.reply.draft import Draft
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.memories.traces import keep_trace


def keep_reply(
    db: Connection, place: Place, mind: Mind, present: Sequence[Mind], draft: Draft, now: datetime
) -> ItemId:
    """Raise `StaleSourceError` if anything in its prompt has been edited or erased since."""
    speaker = Speaker(mind.name, character=mind.character)
    reply = log_message(
        db, place, NewMessage(speaker, draft.text, now, tuple(present), consent=draft.consent)
    )
    assert reply is not None  # only a message with an outside id can be a repeat
    keep_trace(db, reply, mind, draft.trace)
    for briefing in draft.briefings:
        if briefing.on_reply:
            briefing.on_reply(db, reply, draft.text)
    return reply
