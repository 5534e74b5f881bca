"""The core: an event comes in, a reply goes out. It reads from top to bottom as the way of a message."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import Connection

from dreamkin_bot import perception
from dreamkin_bot.arrival import arrive, gather_cast
from dreamkin_bot.following_up.reminders import take_request
from dreamkin_bot.groups.admission import standing_of, turned_away
from dreamkin_bot.groups.belonging import confirm_memberships
from dreamkin_bot.groups.venues import settle
from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import Incoming, Origin, Platform
from dreamkin_bot.reply import Draft, draft_reply
from dreamkin_bot.reply.keeping import keep_reply
from dreamkin_bot.reply.summary import keep_summary
from dreamkin_bot.reply.turns import who_answers, who_answers_back
from dreamkin_bot.revisions import find_message, rewrite, strike
from dreamkin_bot.safeguards.consent import consent_of
from dreamkin_bot.safeguards.guard import Guard
from dreamkin_bot.work import backlog, outbox
from dreamkin_bot.work.backlog import Floor
from dreamkin_memory.errors import ModelError, StaleSourceError
from dreamkin_memory.ids import MindId, PlaceId
from dreamkin_memory.log import Utterance, witness
from dreamkin_memory.minds import Mind
from dreamkin_memory.nicknames import plain_name
from dreamkin_memory.people import Address
from dreamkin_memory.places import Place, cast_of
from dreamkin_memory.records import Speaker

_REDRAFTS = 2  # for messages that arrive meanwhile; someone who never stops typing is answered all the same

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Heard:
    place: Place | None = None  # none if nothing was logged
    awaited: bool = False  # somebody owes it an answer
    refusal: str | None = None


@dataclass(frozen=True)
class Companion:
    installation: Installation
    platforms: dict[str, Platform] = field(default_factory=dict)
    looking: dict[asyncio.Task[None], PlaceId] = field(default_factory=dict)  # at images and voice notes

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.installation)

    async def hear(self, incoming: Incoming) -> Heard:
        """Log a message, with who witnessed it and who is to answer. From here on, it cannot be lost."""
        glance = perception.glance(self.installation.settings, incoming)
        heard = await self.installation.store.write(self._commit_message, incoming, glance)
        if heard.place and glance.worth_a_look:
            task = asyncio.create_task(self._look_closely(incoming))
            self.looking[task] = heard.place.id
            task.add_done_callback(self.looking.pop)
        return heard

    def _commit_message(self, db: Connection, incoming: Incoming, glance: perception.Glance) -> Heard:
        origin, settings = incoming.origin, self.installation.settings
        if not glance.text or (origin.bot and not settings.groups.hear_bots):
            return Heard()
        standing = standing_of(db, settings.access, origin)
        if not standing.welcome:
            asked = (incoming.summons or origin.venue is None) and not (standing.blocked or origin.bot)
            return Heard(refusal=turned_away(origin, standing) if asked else None)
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
        speakers = who_answers(db, settings.groups, place, cast, message, incoming, self.installation.clock())
        if speakers and not self.guard.receive(db, incoming, place, speaker, message):
            return Heard(place)
        if speakers:
            take_request(db, speakers[0], message, self.installation.zone)
        backlog.await_answer(db, place.id, message, speakers)
        for notice in glance.lacks if speakers else ():
            outbox.post_notice_once(db, place.id, notice)
        return Heard(place, awaited=bool(speakers))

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

    async def _look_closely(self, incoming: Incoming) -> None:
        lines = await perception.look_closely(self.installation, incoming)
        await self._rewrite(incoming, lambda logged: perception.with_attachments(logged, lines))
        if incoming.summons or incoming.origin.venue is None:
            await self.installation.store.write(self.guard.receive_more, incoming, "\n".join(lines))

    async def attend(self, place: Place, platform: Platform) -> None:
        """Answer all that is waiting in a place. One call at a time may attend to each.

        If this raises, such as when the model is down, the messages go on waiting.
        """
        store = self.installation.store
        await self.guard.weigh(place)
        await outbox.deliver(self.installation, platform, place)
        redrafts, spoken_in = 0, None
        while floor := await store.read(backlog.next_to_speak, place.id):
            try:
                async with platform.typing(place.address, floor.speaker.name):
                    draft = await self._draft(floor)
                    await store.write(self._commit_reply, floor, draft, redrafts < _REDRAFTS)
                    await outbox.deliver(self.installation, platform, floor.place)
                redrafts, spoken_in = 0, floor.place
            except StaleSourceError:  # the conversation changed meanwhile, so the draft must not be seen
                redrafts += 1
        if spoken_in:
            await self._summarise(spoken_in)

    async def _draft(self, floor: Floor) -> Draft:
        if looking := [task for task, place in self.looking.items() if place == floor.place.id]:
            await asyncio.wait(looking)
        if person := floor.place.circle.person:
            await confirm_memberships(self.installation.store, self.platforms, person)
        return await draft_reply(self.installation, floor.speaker, floor.place, floor.waiting)

    def _commit_reply(self, db: Connection, floor: Floor, draft: Draft, may_redraft: bool) -> None:
        """The reply, its trace and its outbox row are kept together or not at all."""
        now = backlog.next_to_speak(db, floor.place.id)
        if now is None or (now.place, now.speaker) != (floor.place, floor.speaker):
            raise StaleSourceError
        if may_redraft and now.waiting != floor.waiting:
            raise StaleSourceError
        place, cast = floor.place, cast_of(db, floor.place)
        backlog.mark_answered(db, floor)
        reply = keep_reply(db, place, floor.speaker, cast, draft, self.installation.clock())
        outbox.post_reply(db, place.id, reply)
        others = [mind for mind in cast if mind != floor.speaker]
        named = who_answers_back(db, self.installation.settings.groups, place, others, draft.text)
        backlog.await_answer(db, place.id, reply, named)

    async def _summarise(self, place: Place) -> None:
        try:
            for mind in await self.installation.store.read(cast_of, place):
                await keep_summary(self.installation, mind, place)
        except ModelError as error:
            logger.warning("The summary of %s will be written after a later reply. %s", place.address, error)

    async def revise(self, incoming: Incoming) -> None:
        """An edit reaches all that was made from the message, a reply that is being drafted included."""
        await self._rewrite(incoming, lambda logged: perception.with_words(logged, incoming))

    async def retract(self, place: Address, outside_ids: Sequence[str]) -> None:
        await self._reindex(
            await self.installation.store.write(strike, place, outside_ids, self.installation.clock())
        )

    async def _rewrite(self, incoming: Incoming, change: Callable[[str], str]) -> None:
        store, now = self.installation.store, self.installation.clock()
        await self._reindex(
            await store.write(rewrite, incoming.origin.place, incoming.outside_id, change, now)
        )

    async def _reindex(self, minds: frozenset[MindId]) -> None:
        if minds:
            await asyncio.to_thread(lambda: self.installation.index.after_erasure(minds))
