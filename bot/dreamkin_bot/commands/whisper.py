"""`/whisper`: in a group, tell one character something in private."""

from dreamkin_bot.chat.groups import confirm_memberships
from dreamkin_bot.commands.character_names import leading_name
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError, suggest_cast
from dreamkin_bot.locales.catalogue import N_, _, one_of
from dreamkin_bot.platforms.events import private_address
from dreamkin_bot.platforms.signatures import Ask, Option, Scope, Signature
from dreamkin_bot.safety.crisis import refer
from dreamkin_bot.safety.guard import SLOW_DOWN
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import (
    Connection,
    Consent,
    Location,
    Message,
    Mind,
    ModelError,
    NewMessage,
    Place,
    StaleSourceError,
    as_player,
    consent_of,
    dm_circle,
    ensure_mind,
    find_place,
    get_person,
    inner_gate,
    local_place,
    log_message,
    messages_among,
    new_place,
)


async def _whisper(call: Call) -> str | Answer:
    listener, text = _read_whisper(call)
    if not text:
        ask = Ask("text", _("Whisper to {character}", character=listener.name))
        button = Button(_("Write it"), "whisper", {"character": listener.name}, ask)
        return Answer(_("Only {character} will hear it.", character=listener.name), [button])
    place, mind, line, flood = await call.store.write(_log_whisper, call, listener, text)
    notices = []  # they go in the answer, since nobody asked for a DM
    if screen(text).enough if flood else await call.pipeline.intake.guard.at_risk([line]):
        notices.append(await call.store.write(refer, call.settings.safety, call.clock()))
    if flood:
        return "\n\n".join([*notices, _(SLOW_DOWN)])
    if line.consent is Consent.WITHHELD:
        notices.append(
            _("This AI keeps a whisper for a day at most, until you allow more with /privacy in a DM.")
        )
    await confirm_memberships(call.store, call.platforms, call.person.id)
    try:
        reply = await call.pipeline.answer_whisper(mind, place, line.id)
    except (ModelError, StaleSourceError):
        return "\n\n".join(
            [_("{character} heard you, but cannot answer just now.", character=mind.name), *notices]
        )
    return "\n\n".join([_("{character}, to you alone: {reply}", character=mind.name, reply=reply), *notices])


def _read_whisper(call: Call) -> tuple[Mind, str]:
    """Read who is to hear a whisper, and its words. With one character present, the name may be left out."""
    name, text = call.arguments.get("character", ""), call.arguments.get("text", "")
    present, whole = {mind.name: mind for mind in call.cast}, f"{name} {text}".strip()
    if name in present:
        return present[name], text
    # The absent count too, so that a secret for Mira does not go to Mirabel.
    named, rest = leading_name(call, whole if name else "", {*present, *call.names_here()}, titles=False)
    if named and named in present:
        return present[named], rest
    if len(present) == 1 and not named:
        return call.cast[0], whole
    raise RefusalError(
        _("Name who is to hear it first: {names}.", names=one_of(mind.name for mind in call.cast))
    )


def _log_whisper(db: Connection, call: Call, listener: Mind, text: str) -> tuple[Place, Mind, Message, bool]:
    """Log a whisper in its speaker's DMs. The last value says whether they are over the rate limit."""
    person, circle, now = get_person(db, call.person.id), dm_circle(db, call.person.id), call.clock()
    if call.place.local:
        place = local_place(db, Location(circle, person, call.origin.account, None))
    else:
        address = private_address(call.origin.account)
        place = find_place(db, address) or new_place(db, address, person.name, circle)
    place = place.in_story(listener.story)  # the group's, whichever is open in their DMs
    mind = ensure_mind(db, listener.character, place.circle.id, place.story)
    consent = consent_of(db, person.id, place, must_ask=call.settings.privacy.must_ask)
    said = log_message(
        db,
        place,
        NewMessage(as_player(db, call.place, person.id, person.name), text, now, (mind,), consent=consent),
    )
    (line,) = messages_among(db, inner_gate(mind), filter(None, [said]))
    flood = not place.local and call.pipeline.intake.guard.over_the_limit(person.id, f"whisper:{said}", now)
    return place, mind, line, flood


WHISPER = Command(
    Signature(
        "whisper",
        N_("Tell one character something in private"),
        (
            Option("character", N_("Who is to hear it"), suggested=True),
            Option("text", N_("What to tell them")),
        ),
        Scope.GROUP,
        secret=True,
    ),
    _whisper,
    suggest_cast,
)
