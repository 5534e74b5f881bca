"""`/whisper`: tell one character something in private, from within a group."""

from sqlalchemy import Connection

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.groups.belonging import confirm_memberships
from dreamkin_bot.platforms import TERMINAL, Ask, Option, Scope, Signature, private_address
from dreamkin_bot.reply import draft_reply
from dreamkin_bot.reply.keeping import keep_reply
from dreamkin_bot.safeguards.consent import consent_of
from dreamkin_bot.safeguards.guard import SLOW_DOWN, over_the_limit
from dreamkin_bot.safeguards.referral import at_risk, refer
from dreamkin_bot.safeguards.screen import screen
from dreamkin_bot.where import Spot, terminal_place
from dreamkin_memory.access import inner_gate
from dreamkin_memory.circles import dm_circle
from dreamkin_memory.errors import ModelError, StaleSourceError
from dreamkin_memory.log import Utterance, witness
from dreamkin_memory.minds import Mind, wake
from dreamkin_memory.people import get_person, name_key
from dreamkin_memory.places import Place, find_place, new_place
from dreamkin_memory.records import Consent, Message, Speaker
from dreamkin_memory.store.tables.log import messages


async def _whisper(call: Call) -> str | Answer:
    listener, text = _read(call)
    if not text:
        ask = Ask("text", f"Whisper to {listener.name}")
        button = Button("Write it", "whisper", {"character": listener.name}, ask)
        return Answer(f"Only {listener.name} will hear it.", [button])
    installation, store = call.installation, call.installation.store
    place, mind, line, notices = await store.write(_log, call, listener, text)
    flood = SLOW_DOWN in notices
    if screen(text).enough if flood else await at_risk(installation, [line]):
        notices.insert(0, await store.write(refer, installation.settings.safety, installation.clock()))
    if flood:
        return "\n\n".join(notices)
    await confirm_memberships(store, call.platforms, call.person.id)
    try:
        draft = await draft_reply(installation, mind, place, [line.id])
        await store.write(keep_reply, place, mind, [mind], draft, installation.clock())
    except (ModelError, StaleSourceError):
        return "\n\n".join([f"{mind.name} heard you, but cannot answer just now.", *notices])
    return "\n\n".join([f"{mind.name}, to you alone: {draft.text}", *notices])


def _read(call: Call) -> tuple[Mind, str]:
    """With one character present, the name may be left out."""
    name, text = call.arguments.get("character", ""), call.arguments.get("text", "")
    if named := [mind for mind in call.cast if name_key(mind.name) == name_key(name.rstrip(",:"))]:
        return named[0], text
    if len(call.cast) == 1 and not call.installation.roster.find(name):
        return call.cast[0], f"{name} {text}".strip()
    raise RefusalError(f"Name who is to hear it first: {' or '.join(mind.name for mind in call.cast)}.")


def _log(db: Connection, call: Call, listener: Mind, text: str) -> tuple[Place, Mind, Message, list[str]]:
    """Its notices go in the answer, since nobody asked for a DM."""
    person, circle = get_person(db, call.person.id), dm_circle(db, call.person.id)
    if call.place.address.platform == TERMINAL:
        place = terminal_place(db, Spot(circle, person, call.origin.account, None))
    else:
        address = private_address(call.origin.account)
        place = find_place(db, address) or new_place(db, address, person.name, circle)
    mind = wake(db, listener.character, place.circle.id)
    settings, now = call.installation.settings, call.installation.clock()
    consent = consent_of(db, settings.privacy, person.id, place)
    said = witness(db, place, Utterance(Speaker(person.name, person.id), text, now, (mind,), consent=consent))
    (line,), notices = inner_gate(mind).messages(db, messages.c.id == said), []
    if place.address.platform != TERMINAL and over_the_limit(
        call.installation, person.id, f"whisper:{said}", now
    ):
        notices.append(SLOW_DOWN)
    elif consent is Consent.WITHHELD:
        notices.append(
            "This AI keeps a whisper for a day at most, until you allow more with /privacy in a DM."
        )
    return place, mind, line, notices


WHISPER = Command(
    Signature(
        "whisper",
        "Tell one character something in private",
        (Option("character", "Who is to hear it", suggested=True), Option("text", "What to tell them")),
        Scope.GROUP,
        secret=True,
    ),
    _whisper,
    lambda call, _: [mind.name for mind in call.cast],
)
