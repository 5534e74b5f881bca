"""Writes first, once, to someone who has asked for that, when a goal of theirs has come due."""

from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Connection, select

from dreamkin_bot.chat.reply.briefings.identity import persona
from dreamkin_bot.chat.reply.situation import Situation, read_situation
from dreamkin_bot.platforms.events import Origin, private_address
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.access import access_of
from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.text import quote, whole_sentences
from dreamkin_memory.base.types import PersonId, Request, Turn
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.people import accounts_of, zone_of
from dreamkin_memory.log.places import cast_of, get_place
from dreamkin_memory.log.records import Consent, Memory
from dreamkin_memory.memories.traces import Trace, log_unprompted
from dreamkin_memory.privacy.choices import consent_of, preferences_of, set_preferences
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import preferences
from dreamkin_memory.work.goals import due_goal, mark_raised
from dreamkin_memory.work.outbox import post_reply

_QUIET = timedelta(hours=2)  # someone who has only just written needs no check-in

WRITE_FIRST = """\
{person} has asked you to check in on things that matter to them. This was due {when}: {goal}
Write them one short, friendly message that asks how it went, in the language of their last one: {last}
Assume nothing of the outcome, and do not remark on their silence or press for an answer. \
Write only the message."""


async def check_in(installation: Installation, platforms: Collection[str]) -> None:
    willing = select(preferences.c.person_id).where(preferences.c.checkins)
    for person in await installation.store.read(lambda db: db.scalars(willing).all()):
        if occasion := await installation.store.read(_occasion, installation, person, platforms):
            with suppress(StaleSourceError):
                await _write(installation, person, platforms, *occasion)


def _occasion(
    db: Connection, installation: Installation, person: PersonId, platforms: Collection[str]
) -> tuple[Situation, Memory] | None:
    settings, circle, wishes = installation.settings, dm_circle(db, person).id, preferences_of(db, person)
    now = installation.clock().astimezone(zone_of(db, circle, installation.zone))
    theirs = select(*messages.c["id", "place_id", "said_at"]).filter_by(person_id=person, circle_id=circle)
    live = theirs.join(places, places.c.id == messages.c.place_id).where(places.c.platform.in_(platforms))
    last = db.execute(live.order_by(messages.c.id.desc()).limit(1)).first()
    awake = now.hour in range(*settings.safety.waking_hours)
    if not (wishes.checkins and awake and last) or last.id < (wishes.checkin_id or 0):
        return None
    place = get_place(db, last.place_id)
    accounts = [account for account in accounts_of(db, person) if private_address(account) == place.address]
    welcome = any(access_of(db, settings.access, Origin(a, "", place.address)).welcome for a in accounts)
    remembered = consent_of(db, settings.privacy, person, place) is Consent.GIVEN
    if now - last.said_at < _QUIET or not (welcome and remembered):
        return None
    for mind in cast_of(db, place):
        gate = inner_gate(mind)
        lines = gate.messages(db, messages.c.person_id == person, order=[messages.c.id.desc()], limit=1)
        if lines and (goal := due_goal(db, gate, now.date())):
            return read_situation(db, installation, mind, place, [lines[0].id]), goal
    return None


async def _write(
    installation: Installation,
    person: PersonId,
    platforms: Collection[str],
    situation: Situation,
    goal: Memory,
) -> None:
    mind, last = situation.gate.mind, situation.latest[-1]
    grown = await installation.store.read(
        installation.personas.read, mind, installation.roster.get(mind.name)
    )
    self_ = await installation.store.read(persona, installation, situation, grown)
    ask = WRITE_FIRST.format(
        person=quote(situation.person or ""),
        when=goal.when,
        goal=quote(goal.text),
        last=quote(last.text[:200]),
    )
    turns = (Turn("system", "\n\n".join(self_.standing)), Turn("user", ask))
    written = await installation.model.complete(Request("reply", turns, 150, 0.7, circle=last.circle))
    text = whole_sentences(written.text) if written.cut_off else written.text
    sources = [Source(goal, Role.ANSWERED), Source(last, Role.RECENT), *self_.sources]
    trace = Trace(sources, written.model, written.tokens_read or 0, ("A check-in, since /checkins is on.",))

    def commit(db: Connection) -> None:
        still = _occasion(db, installation, person, platforms)
        if still is None or still[1].id != goal.id:
            raise StaleSourceError
        if text.strip():
            message = log_unprompted(
                db, situation.place, situation.gate.mind, text, trace, installation.clock()
            )
            post_reply(db, situation.place.id, message)
            set_preferences(db, person, checkin_id=message)
        mark_raised(db, goal)

    await installation.store.write(commit)
