"""The core: an event comes in, a reply goes out. It reads from top to bottom as the way of a message."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from sqlalchemy import Connection

from dreamkin_bot.chat.commit import keep_reply
from dreamkin_bot.chat.delivery import deliver
from dreamkin_bot.chat.edits import erase_deleted, find_message, rewrite
from dreamkin_bot.chat.groups import confirm_memberships, needs_vouching, sync_place
from dreamkin_bot.chat.intake import ensure_cast, resolve_origin
from dreamkin_bot.chat.media import (
    FirstReading,
    describe_attachments,
    first_reading,
    with_attachments,
    with_words,
)
from dreamkin_bot.chat.reminders import set_requested_reminder
from dreamkin_bot.chat.reply.draft import Draft, draft_reply
from dreamkin_bot.chat.reply.window import budget_for
from dreamkin_bot.chat.speakers import who_answers, who_answers_back
from dreamkin_bot.chat.summary import keep_summaries, summary_jobs
from dreamkin_bot.commands.listing import drop_vectors
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_bot.platforms.events import Incoming, Origin
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.access import access_of, turned_away
from dreamkin_bot.safety.guard import Guard
from dreamkin_memory.base.errors import DreamkinError, ModelError, StaleSourceError
from dreamkin_memory.base.retries import report_failure, retry_until_stored
from dreamkin_memory.base.types import ItemId, MindId, PlaceId
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.nicknames import plain_name
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.privacy.choices import consent_of
from dreamkin_memory.work.backlog import (
    PendingReply,
    await_answer,
    begin_describing,
    count_draft,
    end_describing,
    mark_answered,
    next_pending,
    postpone_unanswerable,
    to_vouch_for,
    vouch_for,
)
from dreamkin_memory.work.leases import PLACE_LEASE, POLL_SECONDS, SUMMARY_LEASE, Lease
from dreamkin_memory.work.outbox import anything_posted, post_notice_once, post_reply

_REDRAFTS = 2  # for messages that arrive meanwhile; someone who never stops typing is answered all the same
_HOPELESS = 10  # drafts

Send = Callable[[Place], Awaitable[None]]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Heard:
    place: Place | None = None  # none if nothing was logged
    message: ItemId | None = None
    speaker: str | None = None  # the first who owes it an answer
    noticed: bool = False  # a notice is waiting to be sent
    vouch: bool = False  # its answer may draw on groups, once the platforms have been asked
    refusal: str | None = None


class AnswerStatus(Enum):
    """How a place stands after an attempt to answer there."""

    DONE = auto()  # nothing more can be done there just now
    AGAIN = auto()
    TAKEN = auto()  # another process is answering there
    UNREADY = auto()  # the gateway has yet to look at something, or to vouch for memberships


@dataclass(frozen=True)
class Pipeline:
    """The gateway hears and vouches, and a worker answers. All that passes between them is in SQL."""

    installation: Installation
    platforms: dict[str, Platform] = field(default_factory=dict)
    looking: dict[asyncio.Task[None], PlaceId] = field(default_factory=dict)  # at images and voice notes

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.installation)

    async def hear(self, incoming: Incoming) -> Heard:
        """Log a message, with who witnessed it and who is to answer. From here on, it cannot be lost."""
        reading = first_reading(self.installation.settings, incoming)
        heard = await self.installation.store.write_first(self._commit_message, incoming, reading)
        if heard.place and heard.message and reading.needs_describing:
            task = asyncio.create_task(self._describe_attachments(incoming, heard.message))
            self.looking[task] = heard.place.id
            task.add_done_callback(self.looking.pop)
        return heard

    def _commit_message(self, db: Connection, incoming: Incoming, reading: FirstReading) -> Heard:
        origin, settings, now = incoming.origin, self.installation.settings, self.installation.clock()
        if not reading.text or (origin.bot and not settings.groups.hear_bots):
            return Heard()
        access = access_of(db, settings.access, origin)
        if not access.welcome:
            asked = (incoming.summons or origin.venue is None) and not (access.blocked or origin.bot)
            return Heard(refusal=turned_away(origin, access) if asked else None)
        anything_posted(db)
        speaker, place, cast = self._introduce(db, origin, incoming)
        quoted = find_message(db, place, incoming.replied_to)
        consent = consent_of(db, settings.privacy, speaker.person, place)
        utterance = NewMessage(
            speaker,
            reading.text,
            incoming.said_at,
            tuple(cast),
            incoming.outside_id,
            consent=consent,
            quoted=quoted,
        )
        message = log_message(db, place, utterance)
        if message is None:
            return Heard()
        if reading.needs_describing:
            begin_describing(db, place.id, message, now)
        speakers = who_answers(db, settings.groups, place, cast, message, incoming, now)
        if not speakers and (incoming.summons or origin.venue is None):  # the place is keeping quiet
            self.guard.look_again(db, incoming)
        if not (speakers and self.guard.receive(db, incoming, place, speaker, message)):
            return Heard(place, message, noticed=anything_posted(db))
        set_requested_reminder(db, speakers[0], message, reading.text, self.installation.zone)
        await_answer(db, place.id, message, speakers, heard_at=now)
        for notice in reading.lacks:
            post_notice_once(db, place.id, notice)
        vouch = needs_vouching(db, place.circle.person)
        return Heard(place, message, speakers[0].name, anything_posted(db), vouch)

    def _introduce(
        self, db: Connection, origin: Origin, incoming: Incoming
    ) -> tuple[Speaker, Place, list[Mind]]:
        if origin.bot and origin.venue:
            place = sync_place(db, origin.place, origin.venue)
            return (
                Speaker(f"{plain_name(origin.name)} (a bot)"),
                place,
                ensure_cast(db, self.installation, place),
            )
        person, place, cast = resolve_origin(db, self.installation, origin, incoming.said_at)
        return Speaker(person.name, person=person.id), place, cast

    async def _describe_attachments(self, incoming: Incoming, message: ItemId) -> None:
        store = self.installation.store
        try:
            lines = await describe_attachments(self.installation, incoming)
            await retry_until_stored(
                lambda: self._rewrite(incoming, lambda old: with_attachments(old, lines))
            )
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the reply must go on without it)
            report_failure("look", f"An attachment in {incoming.origin.place} was not looked at.", error)
        await retry_until_stored(lambda: store.write(end_describing, message))

    async def get_ready(self, place: Place, *, vouch: bool) -> None:
        """Do what a reply needs of a platform, since the worker that writes it may have none."""
        if looking := [task for task, where in self.looking.items() if where == place.id]:
            await asyncio.wait(looking)
        if vouch and place.circle.person:
            store, asked_at = self.installation.store, self.installation.clock()
            if waiting := await store.read(to_vouch_for, place):  # what comes later needs its own
                await confirm_memberships(store, self.platforms, place.circle.person)
                await store.write(vouch_for, waiting, asked_at)

    async def answer(self, place: PlaceId, send: Send, *, patient: bool = True) -> AnswerStatus:
        """Write one reply, under the place's lease. `send` is told whenever the outbox has gained something.

        If this raises, such as when the model is down, the messages go on waiting.
        """
        store = self.installation.store
        async with self.installation.leases.lease(PLACE_LEASE, place) as lease:
            if lease is None:
                return AnswerStatus.TAKEN
            pending, status, doubted = await store.write(self._claim_pending, lease, place, patient)
            if doubted:
                await self.guard.weigh(doubted)
                await send(doubted)
            if pending is None:
                return status
            try:
                draft = await draft_reply(self.installation, pending.speaker, pending.place, pending.waiting)
                status = await store.write(self._commit_reply, lease, pending, draft)
            except StaleSourceError:  # the conversation changed meanwhile, so the draft must not be seen
                await store.write(_discard_draft, lease, pending)
                return AnswerStatus.AGAIN
        await send(pending.place)
        alone = len(pending.cast) == 1 and pending.place.circle.person  # so the draft saw all that was said
        if status is AnswerStatus.DONE and (draft.overfills or not alone):
            await self._summarise(pending)
        return status

    def _claim_pending(
        self, db: Connection, lease: Lease, place: PlaceId, patient: bool
    ) -> tuple[PendingReply | None, AnswerStatus, Place | None]:
        """The floor, or else why there is none; and the place, if the model must judge a message there."""
        now = self.installation.clock()
        if not lease.take(db):
            return None, AnswerStatus.TAKEN, None
        pending = self._next_pending(db, place)
        if pending is None or (patient and pending.is_resting(now)):
            if pending is None:
                postpone_unanswerable(db, place, now)
            lease.release(db)
            return None, AnswerStatus.DONE, None
        doubted = pending.place if pending.doubted else None
        if not pending.is_ready(now):
            lease.release(db)
            return None, AnswerStatus.UNREADY, doubted
        if pending.drafts >= _HOPELESS:
            raise DreamkinError("Every draft was out of date before it was finished. It will be tried again.")
        return pending, AnswerStatus.AGAIN, doubted

    def _next_pending(self, db: Connection, place: PlaceId) -> PendingReply | None:
        """One reply answers no more messages than its prompt can show. The rest get the next."""
        budget = budget_for(self.installation.settings, small=self.installation.model.small)
        return next_pending(db, place, budget.recent_count)

    def _commit_reply(
        self, db: Connection, lease: Lease, pending: PendingReply, draft: Draft
    ) -> AnswerStatus:
        """The reply, its trace and its outbox row are kept together or not at all."""
        lease.release(db)
        now = self._next_pending(db, pending.place.id)
        if now is None or (now.place, now.speaker) != (pending.place, pending.speaker):
            raise StaleSourceError
        if pending.drafts < _REDRAFTS and now.waiting != pending.waiting:
            raise StaleSourceError
        place = pending.place
        mark_answered(db, pending)
        reply = keep_reply(db, place, pending.speaker, now.cast, draft, self.installation.clock())
        post_reply(db, place.id, reply, pending.heard_at)
        others = [mind for mind in now.cast if mind != pending.speaker]
        named = who_answers_back(db, self.installation.settings.groups, place, others, draft.text)
        await_answer(db, place.id, reply, named, vouched_at=now.vouched_at)
        return AnswerStatus.AGAIN if named or now.owed > len(pending.waiting) else AnswerStatus.DONE

    async def _summarise(self, pending: PendingReply) -> None:
        installation, place = self.installation, pending.place
        if not await installation.store.read_briefly(summary_jobs, installation, pending.cast, place):
            return
        try:
            async with installation.leases.holding(SUMMARY_LEASE, place.id) as store:
                if store:
                    await keep_summaries(installation, store, pending.cast, place)
        except ModelError as error:
            logger.warning("The summary of %s will be written after a later reply. %s", place.address, error)

    async def attend(self, place: Place, platform: Platform) -> None:
        """Be gateway and worker in one, as the terminal must: answer and send all that waits in a place."""

        async def send(place: Place) -> None:
            await deliver(self.installation, {place.address.platform: platform}, place.id)

        await send(place)
        while pending := await self.installation.store.read(next_pending, place.id):
            async with platform.typing(place.address, pending.speaker.name):
                await self.get_ready(pending.place, vouch=pending.borrows)
                status = await self.answer(place.id, send, patient=False)
            if status is AnswerStatus.DONE:
                return
            if status is not AnswerStatus.AGAIN:
                await asyncio.sleep(POLL_SECONDS)

    async def revise(self, incoming: Incoming) -> None:
        """An edit reaches all that was made from the message, a reply that is being drafted included."""
        await self._rewrite(incoming, lambda logged: with_words(logged, incoming))

    async def retract(self, place: Address, outside_ids: Sequence[str]) -> None:
        await self._reindex(
            await self.installation.store.write(erase_deleted, place, outside_ids, self.installation.clock())
        )

    async def _rewrite(self, incoming: Incoming, change: Callable[[str], str]) -> None:
        def commit(db: Connection) -> frozenset[MindId]:
            minds = rewrite(db, self.installation, incoming, change)
            if minds:
                self.guard.look_again(db, incoming)
            return minds

        await self._reindex(await self.installation.store.write(commit))

    async def _reindex(self, minds: frozenset[MindId]) -> None:
        if minds:
            await asyncio.to_thread(drop_vectors, self.installation, minds)


def _discard_draft(db: Connection, lease: Lease, pending: PendingReply) -> None:
    lease.release(db)
    count_draft(db, pending)
