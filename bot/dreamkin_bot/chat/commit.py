"""Step 5. Commits a draft as a character's reply, with its trace and its outbox row."""

from collections.abc import Sequence
from datetime import datetime

from dreamkin_bot.chat.reply.draft import Draft
from dreamkin_bot.chat.speakers import who_answers_back
from dreamkin_bot.config.chat_sections import GroupSettings
from dreamkin_memory import (
    Connection,
    ItemId,
    Mind,
    NewMessage,
    PendingReply,
    Place,
    Speaker,
    StaleSourceError,
    await_answer,
    keep_trace,
    log_message,
    mark_answered,
    post_reply,
)

REDRAFTS = 2  # for messages that arrive meanwhile; someone who never stops typing is answered all the same


def commit_reply(
    db: Connection,
    groups: GroupSettings,
    pending: PendingReply,
    current: PendingReply | None,
    draft: Draft,
    now: datetime,
    stream: int | None = None,
) -> bool:
    """Store a reply and queue it for sending. Return whether more is owed in its place.

    `pending` is what was owed when the draft was begun, and `current` what is owed in this transaction. If
    they differ, the draft is out of date, and this raises `StaleSourceError`. But if it has been shown in a
    `stream`, it stands, and messages that came meanwhile wait for the next.
    """
    if current is None or (current.place, current.speaker) != (pending.place, pending.speaker):
        raise StaleSourceError
    if stream is None and pending.drafts < REDRAFTS and current.waiting != pending.waiting:
        raise StaleSourceError
    place = pending.place
    mark_answered(db, pending)
    reply = log_reply(db, place, pending.speaker, current.cast, draft, now)
    post_reply(
        db, place.id, reply, pending.heard_at, stream, send_as=draft.send_as, reacts_to=draft.reacts_to
    )
    others = [mind for mind in current.cast if mind != pending.speaker]
    named = who_answers_back(db, groups, place, others, draft.text)
    await_answer(db, place.id, reply, named, vouched_at=current.vouched_at)
    return bool(named) or current.owed > len(pending.waiting)


def log_reply(
    db: Connection, place: Place, mind: Mind, present: Sequence[Mind], draft: Draft, now: datetime
) -> ItemId:
    """Log a draft as a reply, with its trace.

    Raise `StaleSourceError` if anything in its prompt has been edited or erased since.
    """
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
