"""`/new`, `/character` and `/whisper`: start afresh, talk with someone else, or tell one character in
private.
"""

from dreamkin_bot.chat.groups import confirm_memberships
from dreamkin_bot.chat.origins import first_greeting
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.locales.catalogue import N_, _, all_of, one_of
from dreamkin_bot.platforms.events import private_address
from dreamkin_bot.platforms.signatures import Ask, Option, Scope, Signature
from dreamkin_bot.safety.crisis import refer
from dreamkin_bot.safety.guard import SLOW_DOWN
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import (
    CharacterId,
    Connection,
    Consent,
    Location,
    Message,
    Mind,
    ModelError,
    NewMessage,
    Place,
    Speaker,
    StaleSourceError,
    character_names,
    close_scenes_in,
    consent_of,
    count_scenes,
    dm_circle,
    drop_pending,
    drop_pending_of_absent,
    ensure_character,
    ensure_mind,
    find_place,
    get_person,
    inner_gate,
    local_place,
    log_message,
    messages_among,
    name_key,
    new_place,
    set_cast,
    start_afresh,
)
from dreamkin_personality.character.macros import greeting

_BUTTONS = 20
_AFRESH = N_("A fresh start. Nothing has been forgotten, but the talk so far is no longer in view.")


def _new(call: Call) -> str:
    if not call.admin:
        raise RefusalError(_("In a group, only an admin can start the conversation afresh."))
    with call.store.writing() as db:
        close_scenes_in(db, call.place.id)
        start_afresh(db, call.place.id)
        drop_pending(db, call.place.id)
        with_more = [mind for mind in call.cast if call.roster.get(mind.name).other_greetings]
        hellos = [_greet(db, call, mind) for mind in with_more if call.place.circle.person]
    return "\n\n".join([_(_AFRESH), *hellos])


def _greet(db: Connection, call: Call, mind: Mind) -> str:
    """The character's next greeting, in turn. It is logged, since it may set a scene for what follows."""
    place = call.place
    turn = count_scenes(db, place.id)
    hello = greeting(call.roster.get(mind.name), call.person.name, seed=turn)
    consent = consent_of(db, call.person.id, place, must_ask=call.settings.privacy.must_ask)
    speaker, cast = Speaker(mind.name, character=mind.character), tuple(call.cast)
    log_message(db, place, NewMessage(speaker, hello, call.clock(), cast, consent=consent))
    return f"{mind.name}: {hello}"


def _character(call: Call) -> str | Answer:
    if "name" not in call.arguments:
        present = [mind.name for mind in call.cast]
        others = [name for name in characters_on_offer(call) if name not in present]
        return Answer(
            _(
                "You are talking with {names}. Each character knows only what you tell it.",
                names=all_of(present),
            ),
            [Button(name, "character", {"name": name}) for name in others[:_BUTTONS]],
        )
    with call.store.writing() as db:
        (mind,) = set_cast(db, call.place, [choose_character(db, call, call.arguments["name"])])
        drop_pending_of_absent(db, call.place)
        hello = first_greeting(db, call.roster, mind, call.person)
    return _("You are now talking with {character}.", character=mind.name) + (
        f"\n\n{mind.name}: {hello}" if hello else ""
    )


def characters_on_offer(call: Call, option: str = "") -> list[str]:
    """List the characters that the caller may choose.

    A character with no file came with someone's imported history, so only the operator is told of it.
    """
    with call.store.reading() as db:
        return _on_offer(db, call)


def choose_character(db: Connection, call: Call, name: str) -> CharacterId:
    names = _on_offer(db, call)
    if found := [each for each in names if name_key(each) == name_key(name)]:
        return ensure_character(db, found[0])
    raise RefusalError(
        _("There is no character called {name}. Choose from {choices}.", name=name, choices=", ".join(names))
    )


def _on_offer(db: Connection, call: Call) -> list[str]:
    for_all = call.roster.names_with(character_names(db) if call.operator else ())
    return sorted({*for_all, *call.roster.hosted.names_in(call.place.server)}, key=str.casefold)


NEW = Command(Signature("new", N_("Start the conversation afresh, forgetting nothing"), public=True), _new)
CHARACTER = Command(
    Signature(
        "character",
        N_("Choose whom you talk with"),
        (Option("name", N_("The character"), suggested=True),),
        Scope.DM,
    ),
    _character,
    characters_on_offer,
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
    if named := [mind for mind in call.cast if name_key(mind.name) == name_key(name.rstrip(",:"))]:
        return named[0], text
    if len(call.cast) == 1 and not call.roster.find(name):
        return call.cast[0], f"{name} {text}".strip()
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
    mind = ensure_mind(db, listener.character, place.circle.id)
    consent = consent_of(db, person.id, place, must_ask=call.settings.privacy.must_ask)
    said = log_message(
        db, place, NewMessage(Speaker(person.name, person.id), text, now, (mind,), consent=consent)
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
    lambda call, _: [mind.name for mind in call.cast],
)
