"""`/new`, `/character` and `/whisper`: start afresh, talk with someone else, or tell one character in
private.
"""

from dreamkin_bot.chat.addressing import short_names
from dreamkin_bot.chat.greetings import STORY_OFFER
from dreamkin_bot.chat.groups import confirm_memberships
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError, suggest_cast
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
    StaleSourceError,
    as_player,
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
from dreamkin_personality.character.portrayal import invites_a_story

_BUTTONS = 20
_AFRESH = N_("A fresh start. Nothing has been forgotten, but the talk so far is no longer in view.")


def _new(call: Call) -> str:
    if call.place.story:
        raise RefusalError(
            _("A story goes on from where it is. /story new starts another, and /story leave ends play.")
        )
    if not call.admin:
        raise RefusalError(_("In a group, only an admin can start the conversation afresh."))
    with call.store.writing() as db:
        close_scenes_in(db, call.place.id)
        start_afresh(db, call.place.id)
        drop_pending(db, call.place.id)
        with_more = [mind for mind in call.cast if call.roster.get(mind.name).other_greetings]
        turn = count_scenes(db, call.place.id)  # so that each fresh start has the next greeting
        hellos = [
            f"{mind.name}: {hello.text}"
            for mind in with_more
            if call.place.circle.person and (hello := call.greeter.greet(db, mind, turn))
        ]
    return "\n\n".join([_(_AFRESH), *hellos])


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
        hello = call.greeter.greet_first(db, mind)
    character = call.roster.get(mind.name)
    offering = invites_a_story(character) and not call.place.story
    buttons = [Button(_("Start a story"), "story new")] * offering
    buttons += [Button(_("Another opening"), "greeting")] * bool(hello and character.other_greetings)
    text = _("You are now talking with {character}.", character=mind.name)
    text += f" {_(STORY_OFFER, name=mind.name)}" if offering else ""
    return Answer(f"{text}\n\n{mind.name}: {hello.text}" if hello else text, buttons)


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
    if len(found := [each for each in names if name_key(name) in map(name_key, short_names(each))]) == 1:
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
