"""The core: an event comes in, a reply goes out. It reads from top to bottom as the way of a message."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from sqlalchemy import Connection

from dreamkin_bot import perception
from dreamkin_bot.arrival import arrive, gather_cast
from dreamkin_bot.erasing import drop_vectors
from dreamkin_bot.following_up.reminders import take_request
from dreamkin_bot.groups.admission import standing_of, turned_away
from dreamkin_bot.groups.belonging import confirm_memberships, needs_vouching
from dreamkin_bot.groups.venues import settle
from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Incoming, Origin, Platform
from dreamkin_bot.reply import Draft, draft_reply
from dreamkin_bot.reply.budget import budget_for
from dreamkin_bot.reply.keeping import keep_reply
from dreamkin_bot.reply.summary import foldings, keep_summaries
from dreamkin_bot.reply.turns import who_answers, who_answers_back
from dreamkin_bot.revisions import find_message, rewrite, strike
from dreamkin_bot.safeguards.consent import consent_of
from dreamkin_bot.safeguards.guard import Guard
from dreamkin_bot.work import backlog, outbox
from dreamkin_bot.work.backlog import Floor
from dreamkin_bot.work.delivery import deliver
from dreamkin_bot.work.failures import insist, report
from dreamkin_bot.work.holder import POLL_SECONDS
from dreamkin_bot.work.leases import PLACE, SUMMARY, Lease
from dreamkin_memory.errors import DreamkinError, ModelError, StaleSourceError
from dreamkin_memory.ids import ItemId, MindId, PlaceId
from dreamkin_memory.log import Utterance, witness
from dreamkin_memory.minds import Mind
from dreamkin_memory.nicknames import plain_name
from dreamkin_memory.people import Address
from dreamkin_memory.places import Place
from dreamkin_memory.records import Speaker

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


class Turn(Enum):
    """How a place stands after an attempt to answer there."""

    DONE = auto()  # nothing more can be done there just now
    AGAIN = auto()
    TAKEN = auto()  # another process is answering there
    UNREADY = auto()  # the gateway has yet to look at something, or to vouch for memberships


@dataclass(frozen=True)
class Companion:
    """The gateway hears and vouches, and a worker answers. All that passes between them is in SQL."""

    installation: Installation
    platforms: dict[str, Platform] = field(default_factory=dict)
    looking: dict[asyncio.Task[None], PlaceId] = field(default_factory=dict)  # at images and voice notes

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.installation)

    async def hear(self, incoming: Incoming) -> Heard:
        """Log a message, with who witnessed it and who is to answer. From here on, it cannot be lost."""
        glance = perception.glance(self.installation.settings, incoming)
        heard = await self.installation.store.write_first(self._commit_message, incoming, glance)
        if heard.place and heard.message and glance.worth_a_look:
            task = asyncio.create_task(self._look_closely(incoming, heard.message))
            self.looking[task] = heard.place.id
            task.add_done_callback(self.looking.pop)
        return heard

    def _commit_message(self, db: Connection, incoming: Incoming, glance: perception.Glance) -> Heard:
        origin, settings, now = incoming.origin, self.installation.settings, self.installation.clock()
        if not glance.text or (origin.bot and not settings.groups.hear_bots):
            return Heard()
        standing = standing_of(db, settings.access, origin)
        if not standing.welcome:
            asked = (incoming.summons or origin.venue is None) and not (standing.blocked or origin.bot)
            return Heard(refusal=turned_away(origin, standing) if asked else None)
        outbox.posted(db)
        speaker, place, cast = self._introduce(db, origin, incoming)
        quoted = find_message(db, place, incoming.replied_to)
        consent = consent_of(db, settings.privacy, speaker.person, place)
        utterance = Utterance(
            speaker,
            glance.text,
            incoming.said_at,
            tuple(cast),
            incoming.outside_id,
            consent=consent,
            quoted=quoted,
        )
        message = witness(db, place, utterance)
        if message is None:
            return Heard()
        if glance.worth_a_look:
            backlog.begin_look(db, place.id, message, now)
        speakers = who_answers(db, settings.groups, place, cast, message, incoming, now)
        if not speakers and (incoming.summons or origin.venue is None):  # the place is keeping quiet
            self.guard.look_again(db, incoming)
        if not (speakers and self.guard.receive(db, incoming, place, speaker, message)):
            return Heard(place, message, noticed=outbox.posted(db))
        take_request(db, speakers[0], message, glance.text, self.installation.zone)
        backlog.await_answer(db, place.id, message, speakers, heard_at=now)
        for notice in glance.lacks:
            outbox.post_notice_once(db, place.id, notice)
        vouch = needs_vouching(db, place.circle.person)
        return Heard(place, message, speakers[0].name, outbox.posted(db), vouch)

    def _introduce(
        self, db: Connection, origin: Origin, incoming: Incoming
    ) -> tuple[Speaker, Place, list[Mind]]:
        if origin.bot and origin.venue:
            place = settle(db, origin.place, origin.venue)
            return (
                Speaker(f"{plain_name(origin.name)} (a bot)"),
                place,
                gather_cast(db, self.installation, place),
            )
        person, place, cast = arrive(db, self.installation, origin, incoming.said_at)
        return Speaker(person.name, person=person.id), place, cast

    async def _look_closely(self, incoming: Incoming, message: ItemId) -> None:
        store = self.installation.store
        try:
            lines = await perception.look_closely(self.installation, incoming)
            await insist(lambda: self._rewrite(incoming, lambda old: perception.with_attachments(old, lines)))
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the reply must go on without it)
            report("look", f"An attachment in {incoming.origin.place} was not looked at.", error)
        await insist(lambda: store.write(backlog.end_look, message))

    async def get_ready(self, place: Place, *, vouch: bool) -> None:
        """Do what a reply needs of a platform, since the worker that writes it may have none."""
        if looking := [task for task, where in self.looking.items() if where == place.id]:
            await asyncio.wait(looking)
        if vouch and place.circle.person:
            store, asked_at = self.installation.store, self.installation.clock()
            if waiting := await store.read(backlog.to_vouch_for, place):  # what comes later needs its own
                await confirm_memberships(store, self.platforms, place.circle.person)
                await store.write(backlog.vouch_for, waiting, asked_at)

    async def answer(self, place: PlaceId, send: Send, *, patient: bool = True) -> Turn:
        """Write one reply, under the place's lease. `send` is told whenever the outbox has gained something.

        If this raises, such as when the model is down, the messages go on waiting.
        """
        store = self.installation.store
        async with self.installation.holder.lease(PLACE, place) as lease:
            if lease is None:
                return Turn.TAKEN
            floor, turn, doubted = await store.write(self._take_floor, lease, place, patient)
            if doubted:
                await self.guard.weigh(doubted)
                await send(doubted)
            if floor is None:
                return turn
            try:
                draft = await draft_reply(self.installation, floor.speaker, floor.place, floor.waiting)
                turn = await store.write(self._commit_reply, lease, floor, draft)
            except StaleSourceError:  # the conversation changed meanwhile, so the draft must not be seen
                await store.write(_discard_draft, lease, floor)
                return Turn.AGAIN
        await send(floor.place)
        alone = len(floor.cast) == 1 and floor.place.circle.person  # so the draft saw all that was said
        if turn is Turn.DONE and (draft.overfills or not alone):
            await self._summarise(floor)
        return turn

    def _take_floor(
        self, db: Connection, lease: Lease, place: PlaceId, patient: bool
    ) -> tuple[Floor | None, Turn, Place | None]:
        """The floor, or else why there is none; and the place, if the model must judge a message there."""
        now = self.installation.clock()
        if not lease.take(db):
            return None, Turn.TAKEN, None
        floor = self._next_to_speak(db, place)
        if floor is None or (patient and floor.is_resting(now)):
            if floor is None:
                backlog.wait_for_the_absent(db, place, now)
            lease.release(db)
            return None, Turn.DONE, None
        doubted = floor.place if floor.doubted else None
        if not floor.is_ready(now):
            lease.release(db)
            return None, Turn.UNREADY, doubted
        if floor.drafts >= _HOPELESS:
            raise DreamkinError("Every draft was out of date before it was finished. It will be tried again.")
        return floor, Turn.AGAIN, doubted

    def _next_to_speak(self, db: Connection, place: PlaceId) -> Floor | None:
        """One reply answers no more messages than its prompt can show. The rest get the next."""
        budget = budget_for(self.installation.settings, small=self.installation.model.small)
        return backlog.next_to_speak(db, place, budget.recent_count)

    def _commit_reply(self, db: Connection, lease: Lease, floor: Floor, draft: Draft) -> Turn:
        """The reply, its trace and its outbox row are kept together or not at all."""
        lease.release(db)
        now = self._next_to_speak(db, floor.place.id)
        if now is None or (now.place, now.speaker) != (floor.place, floor.speaker):
            raise StaleSourceError
        if floor.drafts < _REDRAFTS and now.waiting != floor.waiting:
            raise StaleSourceError
        place = floor.place
        backlog.mark_answered(db, floor)
        reply = keep_reply(db, place, floor.speaker, now.cast, draft, self.installation.clock())
        outbox.post_reply(db, place.id, reply, floor.heard_at)
        others = [mind for mind in now.cast if mind != floor.speaker]
        named = who_answers_back(db, self.installation.settings.groups, place, others, draft.text)
        backlog.await_answer(db, place.id, reply, named, vouched_at=now.vouched_at)
        return Turn.AGAIN if named or now.owed > len(floor.waiting) else Turn.DONE

    async def _summarise(self, floor: Floor) -> None:
        installation, place = self.installation, floor.place
        if not await installation.store.read_briefly(foldings, installation, floor.cast, place):
            return
        try:
            async with installation.holder.holding(SUMMARY, place.id) as store:
                if store:
                    await keep_summaries(installation, store, floor.cast, place)
        except ModelError as error:
            logger.warning("The summary of %s will be written after a later reply. %s", place.address, error)

    async def attend(self, place: Place, platform: Platform) -> None:
        """Be gateway and worker in one, as the terminal must: answer and send all that waits in a place."""

        async def send(place: Place) -> None:
            await deliver(self.installation, {place.address.platform: platform}, place.id)

        await send(place)
        while floor := await self.installation.store.read(backlog.next_to_speak, place.id):
            async with platform.typing(place.address, floor.speaker.name):
                await self.get_ready(floor.place, vouch=floor.borrows)
                turn = await self.answer(place.id, send, patient=False)
            if turn is Turn.DONE:
                return
            if turn is not Turn.AGAIN:
                await asyncio.sleep(POLL_SECONDS)

    async def revise(self, incoming: Incoming) -> None:
        """An edit reaches all that was made from the message, a reply that is being drafted included."""
        await self._rewrite(incoming, lambda logged: perception.with_words(logged, incoming))

    async def retract(self, place: Address, outside_ids: Sequence[str]) -> None:
        await self._reindex(
            await self.installation.store.write(strike, place, outside_ids, self.installation.clock())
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


def _discard_draft(db: Connection, lease: Lease, floor: Floor) -> None:
    lease.release(db)
    backlog.count_draft(db, floor)
