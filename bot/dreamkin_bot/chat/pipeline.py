"""The way of a message. Discord, Telegram, the terminal, the studio and the library all take this one.

1. `intake` logs it, with who witnessed it.
2. `speakers` chooses which characters owe it an answer.
3. `reply.draft` has the model write one.
4. `reply.review` judges the draft, and `reply.retry_draft` asks for another if it fails. Meanwhile
   `streaming` shows the sentences that have passed the free checks.
5. `commit` stores the reply with its trace and its outbox row, under the place's lease.
6. `delivery` sends it.

All that passes from one step to the next is in SQL, so steps may run in different processes. Unfinished text
alone is never stored, and nothing is lost if it does not arrive.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto

from dreamkin_bot.chat.commit import commit_reply, log_reply
from dreamkin_bot.chat.delivery import Sender
from dreamkin_bot.chat.groups import confirm_memberships
from dreamkin_bot.chat.intake import Heard, Intake
from dreamkin_bot.chat.reply.content_filter import LinesRefusedError
from dreamkin_bot.chat.reply.draft import Draft, Drafter
from dreamkin_bot.chat.story_state import StateKeeper
from dreamkin_bot.chat.streaming import Attempt, BurstGoesOnError, Reader
from dreamkin_bot.chat.summary import Summariser
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.meter import PAID_CALLS
from dreamkin_bot.locales.catalogue import DEFAULT_LOCALE, ngettext, using_locale
from dreamkin_bot.locales.readers import locale_in
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.platforms.events import Incoming
from dreamkin_memory import (
    PLACE_LEASE,
    POLL_SECONDS,
    Clock,
    Connection,
    ContentRefusedError,
    DreamkinError,
    ItemId,
    Lease,
    Leases,
    Message,
    Mind,
    PendingReply,
    Place,
    PlaceId,
    Scope,
    StaleSourceError,
    Store,
    cast_of,
    count_draft,
    next_pending,
    open_stream,
    post_notice,
    post_reply,
    postpone_unanswerable,
    set_aside,
    to_vouch_for,
    vouch_for,
)

_MOST_DRAFTS = 10

OnPosted = Callable[[Place], Awaitable[None]]  # called whenever a place's outbox has gained something
ReaderIn = Callable[[Place], Reader | None]  # who reads a reply there as it is written

logger = logging.getLogger(__name__)


class AnswerStatus(Enum):
    """How a place stands after an attempt to answer there."""

    DONE = auto()  # nothing more can be done there just now
    AGAIN = auto()
    TAKEN = auto()  # another process is answering there
    UNREADY = auto()  # the gateway has yet to look at something, or to vouch for memberships


@dataclass(frozen=True)
class _Claim:
    """What came of asking for a place's lease and its next reply."""

    status: AnswerStatus
    pending: PendingReply | None = None
    doubted: Place | None = None  # if a message there is in doubt
    reader: Reader | None = None
    stream: int = 0
    locale: str = DEFAULT_LOCALE


@dataclass(frozen=True)
class Pipeline:
    """The steps of a message.

    A bot's gateway and workers each call their share; `finish` calls all in turn.
    """

    settings: Settings
    store: Store
    leases: Leases
    clock: Clock
    intake: Intake
    drafter: Drafter
    summariser: Summariser
    sender: Sender

    @property
    def states(self) -> StateKeeper:
        return StateKeeper(self.store, self.drafter.models)

    async def hear(self, incoming: Incoming) -> Heard:
        """Steps 1 and 2: log a message, and note who is to answer it."""
        return await self.intake.hear(incoming)

    async def prepare(self, place: Place, platforms: Mapping[str, Platform], *, vouch: bool) -> None:
        """Do what a reply needs of a platform: wait for attachments, and confirm a DM's group memberships."""
        if describing := [task for task, where in self.intake.describing.items() if where == place.id]:
            await asyncio.wait(describing)
        if vouch and place.circle.person:
            asked_at = self.clock()
            if waiting := await self.store.read(to_vouch_for, place):  # what comes later needs its own
                store = self.store.within(Scope.place(place.id))
                await confirm_memberships(store, platforms, place.circle.person)
                await store.write(vouch_for, waiting, asked_at)

    async def answer(
        self,
        place: PlaceId,
        on_posted: OnPosted,
        reader_in: ReaderIn,
        *,
        at_once: bool = False,
        on_written: Callable[[], None] = lambda: None,
    ) -> AnswerStatus:
        """Steps 3 to 5: draft, review and commit one reply, under the place's lease.

        If this raises, such as when the model is down, the messages go on waiting. Unless it is to be
        `at_once`, a place whose last reply failed is left alone until its time to retry, and the model is not
        asked until a burst of messages has ended.
        """
        store = self.store.within(Scope.place(place))
        async with self.leases.lease(PLACE_LEASE, place) as lease:
            if lease is None:
                return AnswerStatus.TAKEN
            claim = await store.write(self._claim, lease, place, reader_in, at_once)
            if claim.doubted:
                await self.intake.guard.judge_doubts(claim.doubted)
                await on_posted(claim.doubted)
            if (pending := claim.pending) is None:
                return claim.status
            burst = timedelta(seconds=0 if at_once else self.settings.reply.burst_seconds)
            wait = pending.burst_left(self.clock(), burst).total_seconds()
            try:
                with (
                    using_locale(claim.locale),
                    Attempt(store, pending, wait, claim.stream, claim.reader) as attempt,
                ):
                    draft = await self.drafter.draft(
                        pending.speaker, pending.place, pending.waiting, attempt.attend
                    )
                    status = await store.write(self._commit, lease, pending, draft, attempt.shown_as)
            except BurstGoesOnError:
                await store.write(lease.release)
                return AnswerStatus.AGAIN
            except StaleSourceError:  # the conversation changed meanwhile, so the draft must not be seen
                (PAID_CALLS.get() or []).clear()  # nor its prompt
                await store.write(_discard_draft, lease, pending)
                return AnswerStatus.AGAIN
            except LinesRefusedError as refusal:
                logger.warning("A message in %s is set aside. %s", pending.place.address, refusal)
                with using_locale(claim.locale):
                    await self.store.write(_set_aside, lease, pending, refusal.lines)
                await on_posted(pending.place)
                return AnswerStatus.AGAIN
        on_written()
        await on_posted(pending.place)
        alone = len(pending.cast) == 1 and pending.place.circle.person  # so the draft saw all that was said
        if status is AnswerStatus.DONE and (draft.overfills or not alone):
            await self.summariser.catch_up(pending.cast, pending.place)
        if status is AnswerStatus.DONE and pending.place.story:
            await self.states.catch_up(pending.cast, pending.place)
        return status

    async def finish(self, place: Place, platform: Platform, reader: Reader | None = None) -> None:
        """Steps 3 to 6 for all that is owed in a place, for a caller who waits and is told of any failure."""
        platforms = {place.address.platform: platform}

        async def send(place: Place) -> None:
            await self.sender.deliver(platforms, place.id)

        await send(place)
        while pending := await self.store.read(next_pending, place.id):
            await self.drafter.start()
            async with platform.typing(place.address, pending.speaker.name):
                await self.prepare(pending.place, platforms, vouch=pending.borrows)
                status = await self.answer(place.id, send, lambda _: reader, at_once=True)
            if status is AnswerStatus.DONE:
                return
            if status is not AnswerStatus.AGAIN:
                await asyncio.sleep(POLL_SECONDS)

    async def answer_whisper(self, mind: Mind, place: Place, message: ItemId) -> str:
        """Steps 3 to 5 for a whisper, whose reply goes back as a command's answer and not by the outbox."""
        draft = await self.drafter.draft(mind, place, [message])
        await self.store.write(log_reply, place, mind, [mind], draft, self.clock())
        return draft.text

    async def write_first(
        self,
        mind: Mind,
        place: Place,
        last: ItemId,
        confirm: Callable[[Connection], None],
        note: Callable[[Connection, ItemId | None], None],
    ) -> None:
        """Steps 3 to 5 for a message that nobody is waiting for, such as a check-in.

        `confirm` raises `StaleSourceError` if it is no longer due. `note` commits with its id, or with none
        if the provider refused or no draft passed review, since a set line is not worth sending unasked.
        """
        locale, draft = await self.store.read(locale_in, self.settings.language, place), None
        with using_locale(locale), suppress(ContentRefusedError):
            draft = await self.drafter.draft(mind, place, [last], unprompted=True)

        def commit(db: Connection) -> None:
            confirm(db)
            message = None
            if draft and draft.passed:
                message = log_reply(db, place, mind, cast_of(db, place), draft, self.clock())
                post_reply(db, place.id, message, send_as=draft.send_as)
            note(db, message)

        await self.store.write(commit)

    def _claim(
        self, db: Connection, lease: Lease, place: PlaceId, reader_in: ReaderIn, at_once: bool
    ) -> _Claim:
        """Take the lease and the next reply owed, or say why not."""
        now = self.clock()
        if not lease.take(db):
            return _Claim(AnswerStatus.TAKEN)
        pending = self._next_pending(db, place)
        if pending is None or (not at_once and pending.is_resting(now)):
            if pending is None:
                postpone_unanswerable(db, place, now)
            lease.release(db)
            return _Claim(AnswerStatus.DONE)
        doubted = pending.place if pending.doubted else None
        if not pending.is_ready(now):
            lease.release(db)
            return _Claim(AnswerStatus.UNREADY, doubted=doubted)
        if pending.drafts >= _MOST_DRAFTS:
            raise DreamkinError("Every draft was out of date before it was finished. It will be tried again.")
        reader = reader_in(pending.place) if self.settings.reply.stream else None
        stream = open_stream(db, pending)  # even with no reader, since that abandons what an earlier one left
        locale = locale_in(db, self.settings.language, pending.place)
        return _Claim(AnswerStatus.AGAIN, pending, doubted, reader, stream, locale)

    def _commit(
        self, db: Connection, lease: Lease, pending: PendingReply, draft: Draft, stream: int | None
    ) -> AnswerStatus:
        lease.release(db)
        current = self._next_pending(db, pending.place.id)
        more = commit_reply(db, self.settings.groups, pending, current, draft, self.clock(), stream)
        return AnswerStatus.AGAIN if more else AnswerStatus.DONE

    def _next_pending(self, db: Connection, place: PlaceId) -> PendingReply | None:
        """Find the next reply owed. It answers no more messages than its prompt can show."""
        return next_pending(db, place, self.drafter.budget.recent_count)


def _discard_draft(db: Connection, lease: Lease, pending: PendingReply) -> None:
    lease.release(db)
    count_draft(db, pending)


def _set_aside(db: Connection, lease: Lease, pending: PendingReply, lines: Sequence[Message]) -> None:
    """Set refused messages aside, and say so. The notice quotes nothing, as erasure would not reach it."""
    lease.release(db)
    set_aside(db, lines)
    notice = ngettext(
        "The model's provider refused {n} message, so it is set aside: it gets no answer, and the character "
        "will not see it. You can carry on, or say it in other words.",
        "The model's provider refused {n} messages, so they are set aside: they get no answer, and the "
        "character will not see them. You can carry on, or say it in other words.",
        len(lines),
    )
    post_notice(db, pending.place.id, notice)
