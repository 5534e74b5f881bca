"""Step 1. Takes in a message, an edit or a deletion, and commits it before it is acknowledged."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial

from dreamkin_bot.chat.greetings import Greeter
from dreamkin_bot.chat.groups import sync_place
from dreamkin_bot.chat.media import (
    Described,
    FirstReading,
    describe_attachments,
    first_reading,
    with_attachments,
    with_words,
)
from dreamkin_bot.chat.origins import ensure_cast, locale_at, resolve_origin
from dreamkin_bot.chat.reminders import set_requested_reminder, update_reminders
from dreamkin_bot.chat.speakers import may_be_for, who_answers
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.models import Models
from dreamkin_bot.locales.catalogue import _, ngettext, using_locale
from dreamkin_bot.locales.readers import locale_in
from dreamkin_bot.platforms.events import Incoming, Medium
from dreamkin_bot.safety.access import access_of, turned_away
from dreamkin_bot.safety.guard import Guard, Screening
from dreamkin_memory import (
    Address,
    Clock,
    Connection,
    Consent,
    Erasure,
    ItemId,
    Mind,
    NewMessage,
    OwnMessage,
    Place,
    PlaceId,
    Scope,
    Speaker,
    Store,
    accounts_of,
    anything_posted,
    as_player,
    await_answer,
    begin_describing,
    cast_of,
    characters_in,
    circles_here,
    consent_of,
    end_describing,
    erase,
    find_message,
    find_own_message,
    find_place,
    hold_picture,
    keep_only_witnesses,
    log_message,
    needs_vouching,
    note_attachments,
    plain_name,
    post_notice,
    post_notice_once,
    relabel_message,
    report_failure,
    retry_until_stored,
    revise_message,
    take_back,
    was_answered,
)
from dreamkin_personality.character.roster import Roster


@dataclass(frozen=True)
class Heard:
    """What came of taking a message in."""

    place: Place | None = None  # none if nothing was logged
    message: ItemId | None = None
    speaker: str | None = None  # the first who owes it an answer
    noticed: bool = False  # a notice is waiting to be sent
    vouch: bool = False  # its answer may draw on groups, once the platforms have been asked
    refusal: str | None = None


class _UnscreenedError(Exception):
    """A message is to have other words than those that were screened."""

    def __init__(self, text: str) -> None:
        super().__init__()  # so that no log can show the words
        self.text = text


@dataclass(frozen=True)
class Intake:
    """Logs each message with its witnesses and who is to answer, and has attachments put into words."""

    settings: Settings
    store: Store
    roster: Roster
    models: Models
    guard: Guard
    clock: Clock
    zone: tzinfo
    describing: dict[asyncio.Task[None], PlaceId] = field(default_factory=dict)  # images and voice notes

    async def hear(self, incoming: Incoming) -> Heard:
        """Log a message. Once this returns, it cannot be lost."""
        reading = first_reading(self.settings, incoming)
        signs, here = Screening.of(incoming.text), incoming.origin.place
        async with self.guard.counting(incoming.origin):
            store = self.store.within(Scope.address(here.platform, here.outside_id))
            heard = await store.write_first(self._commit_message, incoming, reading, signs)
        if heard.place and heard.message and reading.needs_describing:
            task = asyncio.create_task(self._describe_attachments(incoming, heard.message, reading.text))
            self.describing[task] = heard.place.id
            task.add_done_callback(self.describing.pop)
        return heard

    async def revise(self, incoming: Incoming) -> None:
        """Carry an edit through to all that was made from the message, a reply being drafted included."""
        await self._write_screened(self._commit_edit, incoming, incoming.text)

    async def retract(self, where: Address, outside_ids: Sequence[str]) -> list[str]:
        """Erase messages that were deleted on their platform. Return the ids of the replies still shown."""

        def commit(db: Connection) -> list[str]:
            place = find_place(db, where)
            found = [message for each in outside_ids if place and (message := find_message(db, place, each))]
            if not (place and found):
                return []
            now = self.clock()
            erased, shown = (
                take_back(db, place, found[0], now) if len(found) == 1 else (erase(db, found, now), [])
            )
            with using_locale(locale_in(db, self.settings.language, place)):
                _tell_of_pins(db, place, erased)
            return shown

        return await self.store.write(commit)

    def _commit_message(
        self, db: Connection, incoming: Incoming, reading: FirstReading, signs: Screening
    ) -> Heard:
        if not reading.text or (incoming.origin.bot and not self.settings.groups.hear_bots):
            return Heard()
        with using_locale(locale_at(db, self.settings.language, incoming.origin)):
            return self._log(db, incoming, reading, signs)

    def _log(self, db: Connection, incoming: Incoming, reading: FirstReading, signs: Screening) -> Heard:
        origin, settings, now = incoming.origin, self.settings, self.clock()
        access = access_of(db, settings.access, origin)
        if not access.welcome:
            asked = (incoming.summons or origin.venue is None) and not (access.blocked or origin.bot)
            return Heard(refusal=turned_away(origin, access) if asked else None)

        anything_posted(db)
        speaker, place, cast = self._resolve(db, incoming)
        if self._replace_original(db, incoming, speaker):
            return Heard()
        quoted = find_message(db, place, incoming.replied_to)
        consent = consent_of(db, speaker.person, place, must_ask=settings.privacy.must_ask)
        new = NewMessage(
            speaker,
            reading.text,
            incoming.said_at,
            tuple(cast),
            incoming.outside_id,
            consent=Consent.WITHHELD if origin.unknown else consent,
            quoted=quoted,
        )
        message = log_message(db, place, new)
        if message is None:
            return Heard()
        if incoming.attachments:
            note_attachments(db, message, len(incoming.attachments))
        if reading.needs_describing:
            begin_describing(db, place.id, message, now)

        speakers = who_answers(db, settings.groups, place, cast, message, incoming, now)
        if not speakers and signs.sign.enough:  # neither a quiet place nor a rule of addressing may hide this
            ours = may_be_for(db, place, cast, incoming.text)
            self.guard.screen_again(db, incoming, signs, for_the_cast=ours)
        if not (speakers and self.guard.receive(db, incoming, place, speaker, message, signs, len(speakers))):
            return Heard(place, message, noticed=anything_posted(db))

        if not place.story:
            set_requested_reminder(db, speakers[0], message, reading.text, self.zone)
        await_answer(db, place.id, message, speakers, heard_at=now)
        for kind, notice in reading.lacks:
            post_notice_once(db, place.id, kind, _(notice))
        vouch = needs_vouching(db, place.circle.person)
        return Heard(place, message, speakers[0].name, anything_posted(db), vouch)

    def _replace_original(self, db: Connection, incoming: Incoming, speaker: Speaker) -> bool:
        """Have a repost stand in for its original. Return whether that has had its answer already."""
        original = incoming.replaces and find_own_message(db, incoming.origin.place, incoming.replaces)
        if not original:
            return False
        if not was_answered(db, original.id):
            erase(db, [original.id], self.clock())
            return False
        text = with_words(original.text, incoming.text, original.attachment_lines)
        relabel_message(db, original.id, incoming.outside_id, speaker.name, text)
        return True

    def _resolve(self, db: Connection, incoming: Incoming) -> tuple[Speaker, Place, list[Mind]]:
        origin, default = incoming.origin, self.settings.character
        if origin.bot and origin.venue:
            place = sync_place(db, origin.place, origin.venue)
            return (
                Speaker(f"{plain_name(origin.name)} (a bot)"),
                place,
                ensure_cast(db, self.roster, default, place),
            )
        person, place, cast = resolve_origin(db, self.roster, default, origin, incoming.said_at)
        if place.circle.person and not origin.invited:  # an app has a first message of its own
            greeter = Greeter(self.settings, self.roster, place, person, incoming.said_at, self.zone)
            greeter.greet_unmet(db, cast[0], send=not origin.local)
        if origin.proxy:  # its name is their player's, and they may have several
            return Speaker(person.name, person=person.id), place, cast
        return as_player(db, place, person.id, person.name), place, cast

    async def _describe_attachments(self, incoming: Incoming, message: ItemId, logged: str) -> None:
        try:
            described = await describe_attachments(self.settings, self.models, incoming)
            commit = partial(self._commit_description, described=described)
            likely = with_attachments(logged, described.lines)
            await retry_until_stored(lambda: self._write_screened(commit, incoming, likely))
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the reply must go on without it)
            report_failure("look", f"An attachment in {incoming.origin.place} was not looked at.", error)
        await retry_until_stored(lambda: self.store.write(end_describing, message))

    async def _write_screened(
        self, commit: Callable[[Connection, Incoming, Screening], None], incoming: Incoming, likely: str
    ) -> None:
        """Change a message's words, which are screened before the write.

        A message has words and attachments, and either may change without the other. So only the write can
        tell what it will say. If that is not the `likely` text, the write is undone, and run again.
        """
        while True:
            signs = Screening.of(likely)
            try:
                async with self.guard.counting(incoming.origin):
                    return await self.store.write(commit, incoming, signs)
            except _UnscreenedError as error:
                likely = error.text

    def _commit_description(
        self, db: Connection, incoming: Incoming, signs: Screening, described: Described
    ) -> None:
        if message := find_own_message(db, incoming.origin.place, incoming.outside_id):
            note_attachments(db, message.id, len(described.lines), perceived=described.perceived)
            self._rewrite(db, incoming, message, with_attachments(message.text, described.lines), signs)
            if described.picture:
                hold_picture(db, message.id, described.picture)
            place, spoken = message.place, all(each.medium is Medium.VOICE for each in incoming.attachments)
            if spoken and place.circle.person and not place.story:  # in a group it may not be meant for us
                for mind in cast_of(db, place)[:1]:
                    set_requested_reminder(db, mind, message.id, " ".join(described.lines), self.zone)

    def _commit_edit(self, db: Connection, incoming: Incoming, signs: Screening) -> None:
        if message := find_own_message(db, incoming.origin.place, incoming.outside_id):
            attached = min(message.attachment_lines, len(incoming.attachments))
            note_attachments(db, message.id, attached)
            with using_locale(locale_at(db, self.settings.language, incoming.origin)):
                self._rewrite(db, incoming, message, with_words(message.text, incoming.text, attached), signs)

    def _rewrite(
        self, db: Connection, incoming: Incoming, message: OwnMessage, text: str, signs: Screening
    ) -> None:
        """Give a message new words. An edit that changes no word changes nothing.

        A character who has left did not witness the new words, and the old ones are gone, so it loses the
        line. So does every character, if the new words may not be logged where the old ones were.
        """
        if text == message.text:
            return
        if text != signs.text:
            raise _UnscreenedError(text)
        unranked = replace(incoming.origin, roles=frozenset())  # an edit does not always come with them
        if unranked.unknown and message.person:  # a proxy edits for its sender
            theirs = accounts_of(db, message.person)
            unranked = replace(
                unranked, account=next(it for it in theirs if it.platform == unranked.place.platform)
            )
        welcome = access_of(db, self.settings.access, unranked).welcome
        if not welcome or message.circle not in circles_here(db, message.place.circle):
            _tell_of_pins(db, message.place, erase(db, [message.id], self.clock()))
            return
        _tell_of_pins(db, message.place, revise_message(db, message.id, text, self.clock()))
        if not message.place.story:
            update_reminders(db, message.id, message.text, self.zone)
        keep_only_witnesses(db, message.id, characters_in(db, message.place))
        ours = signs.sign.enough and may_be_for(db, message.place, cast_of(db, message.place), text)
        self.guard.screen_again(db, incoming, signs, for_the_cast=ours)


def _tell_of_pins(db: Connection, place: Place | None, erasure: Erasure) -> None:
    """Deleting or editing a message has no preview, so say if it took a memory that someone had pinned."""
    if place and erasure.pinned:
        notice = ngettext(
            "{n} pinned memory rested on a message that was deleted or edited, and is erased with it.",
            "{n} pinned memories rested on a message that was deleted or edited, and are erased with it.",
            len(erasure.pinned),
        )
        post_notice(db, place.id, notice)
