"""Commits a draft to the log as a character's reply."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.reply import Draft
from dreamkin_memory.ids import ItemId
from dreamkin_memory.log import Utterance, witness
from dreamkin_memory.minds import Mind
from dreamkin_memory.places import Place
from dreamkin_memory.records import Speaker
from dreamkin_memory.traces import keep_trace


def keep_reply(
    db: Connection, place: Place, mind: Mind, present: Sequence[Mind], draft: Draft, now: datetime
) -> ItemId:
    """Raise `StaleSourceError` if anything in its prompt has been edited or erased since."""
    speaker = Speaker(mind.name, character=mind.character)
    reply = witness(db, place, Utterance(speaker, draft.text, now, tuple(present), consent=draft.consent))
    assert reply is not None  # only a message with an outside id can be a repeat
    keep_trace(db, reply, mind, draft.trace)
    for briefing in draft.briefings:
        if briefing.on_reply:
            briefing.on_reply(db, reply, draft.text)
    return reply
