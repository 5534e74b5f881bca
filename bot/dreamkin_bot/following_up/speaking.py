"""Logs a message that a character sends without having just been spoken to."""

from datetime import datetime

from sqlalchemy import Connection

from dreamkin_memory.ids import ItemId
from dreamkin_memory.log import Utterance, witness
from dreamkin_memory.minds import Mind
from dreamkin_memory.places import Place, cast_of
from dreamkin_memory.records import Speaker
from dreamkin_memory.traces import Trace, keep_trace


def speak_first(db: Connection, place: Place, mind: Mind, text: str, trace: Trace, now: datetime) -> ItemId:
    speaker, present = Speaker(mind.name, character=mind.character), (mind, *cast_of(db, place))
    message = witness(db, place, Utterance(speaker, text, now, present))
    assert message is not None  # only a message with an outside id can be a repeat
    keep_trace(db, message, mind, trace)
    return message
