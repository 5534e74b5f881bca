"""Runs `dreamkin` with one fault planted in it, to show that the check for that fault can fail."""

import itertools
import sys
from dataclasses import replace
from unittest.mock import AsyncMock

from telegram import Bot
from telegram.error import BadRequest

from dreamkin_bot.chat import commit, partial_messages
from dreamkin_bot.chat.intake import Heard
from dreamkin_bot.chat.pipeline import Pipeline
from dreamkin_bot.cli import main
from dreamkin_memory import PendingReply
from dreamkin_memory.dreams import ledger
from dreamkin_memory.dreams.dreamer import Dreamer

_CALLS = itertools.count(1)


def _now_and_then() -> bool:
    return next(_CALLS) % 5 == 1


def nothing() -> None:
    """The others wait as long as this run takes, so that a slow machine cannot pass for a fault found."""


def lost() -> None:
    """A message is acknowledged but not stored."""
    hear = Pipeline.hear

    async def drop(*arguments: object) -> Heard:
        return Heard() if _now_and_then() else await hear(*arguments)

    Pipeline.hear = drop


def logged_twice() -> None:
    """A message is stored without its id, and heard again."""
    hear = Pipeline.hear

    async def repeat(pipeline: Pipeline, incoming: object) -> Heard:
        if _now_and_then():
            await hear(pipeline, replace(incoming, outside_id=None))
        return await hear(pipeline, incoming)

    Pipeline.hear = repeat


def unanswered() -> None:
    """A reply is committed without its outbox row."""
    post = commit.post_reply
    commit.post_reply = lambda *arguments, **named: _now_and_then() or post(*arguments, **named)


def answered_twice() -> None:
    """The first reply to each message is committed, and the message is still owed."""
    mark, seen = commit.mark_answered, set()

    def skip(db: object, pending: PendingReply) -> None:
        if seen.intersection(pending.waiting):
            mark(db, pending)
        seen.update(pending.waiting)

    commit.mark_answered = skip


def out_of_order() -> None:
    """The first reply in each place is posted after the second."""
    post, first = commit.post_reply, {}

    def swap(db: object, place: int, *reply: object, **named: object) -> None:
        if place not in first:
            first[place] = [reply]
            return
        for each in (reply, *first[place]):
            post(db, place, *each, **named)
        first[place] = []

    commit.post_reply = swap


def left_unfinished() -> None:
    """The id of a partial message is not stored. Drafts are refused, so that DMs have such messages too."""
    Bot.send_message_draft = AsyncMock(side_effect=BadRequest("There are no drafts here"))
    partial_messages.note_partial = lambda *arguments: None


def dreams_applied_twice() -> None:
    """A dream does not check that it is still due, and is run again."""
    sit = Dreamer._dream_batch

    async def twice(*arguments: object) -> None:
        await sit(*arguments)
        await sit(*arguments)

    ledger.require_due, Dreamer._dream_batch = lambda *arguments: None, twice


def never_dreamt() -> None:
    ledger.due_scenes = lambda *arguments, asked: []


if __name__ == "__main__":
    globals()[sys.argv[1].replace(" ", "_")]()
    sys.exit(main(sys.argv[2:]))
