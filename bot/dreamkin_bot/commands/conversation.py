"""`/new`, `/character` and `/whisper`: start afresh, talk with someone else, or tell one character in private."""

from sqlalchemy import Connection, func, select

from dreamkin_bot.chat.commit import keep_reply
from dreamkin_bot.chat.groups import confirm_memberships
from dreamkin_bot.chat.intake import first_greeting
from dreamkin_bot.chat.reply.draft import draft_reply
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.platforms.events import private_address
from dreamkin_bot.platforms.signatures import Ask, Option, Scope, Signature
from dreamkin_bot.safety.crisis import at_risk, refer
from dreamkin_bot.safety.guard import SLOW_DOWN, over_the_limit
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory.base.errors import ModelError, StaleSourceError
from dreamkin_memory.base.types import CharacterId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.locations import Location, local_place
from dreamkin_memory.log.minds import Mind, character_names, ensure_character, ensure_mind
from dreamkin_memory.log.people import get_person, name_key
from dreamkin_memory.log.places import LOCAL, Place, change_place, find_place, new_place, set_cast
from dreamkin_memory.log.records import Consent, Message, Speaker
from dreamkin_memory.log.scenes import close_scenes
from dreamkin_memory.privacy.choices import consent_of
from dreamkin_memory.store.tables.conversations import messages, scenes
from dreamkin_memory.work.backlog import drop_pending, drop_pending_of_absent
from dreamkin_personality.character.macros import greeting

_BUTTONS = 20
_AFRESH = "A fresh start. Nothing has been forgotten, but the talk so far is no longer in view."


def _new(call: Call) -> str:
    if not call.admin:
        raise RefusalError("In a group, only an admin can start the conversation afresh.")
    with call.installation.store.writing() as db:
        close_scenes(db, scenes.c.place_id == call.place.id)
        change_place(db, call.place.id, fresh_after=db.scalar(select(func.max(messages.c.id))) or 0)
        drop_pending(db, call.place.id)
        with_more = [mind for mind in call.cast if call.installation.roster.get(mind.name).other_greetings]
        hellos = [_greet(db, call, mind) for mind in with_more if call.place.circle.person]
    return "\n\n".join([_AFRESH, *hellos])


def _greet(db: Connection, call: Call, mind: Mind) -> str:
    """The character's next greeting, in turn. It is logged, since it may set a scene for what follows."""
    installation, place = call.installation, call.place
    turn = db.execute(select(func.count()).where(scenes.c.place_id == place.id)).scalar_one()
    hello = greeting(installation.roster.get(mind.name), call.person.name, seed=turn)
    consent = consent_of(db, installation.settings.privacy, call.person.id, place)
    speaker, cast = Speaker(mind.name, character=mind.character), tuple(call.cast)
    log_message(db, place, NewMessage(speaker, hello, installation.clock(), cast, consent=consent))
    return f"{mind.name}: {hello}"


def _character(call: Call) -> str | Answer:
    if "name" not in call.arguments:
        present = [mind.name for mind in call.cast]
        others = [name for name in characters_on_offer(call) if name not in present]
        return Answer(
            f"You are talking with {' and '.join(present)}. Each character knows only what you tell it.",
            [Button(name, "character", {"name": name}) for name in others[:_BUTTONS]],
        )
    with call.installation.store.writing() as db:
        (mind,) = set_cast(db, call.place, [choose_character(db, call, call.arguments["name"])])
        drop_pending_of_absent(db, call.place)
        hello = first_greeting(db, call.installation, mind, call.person)
    return f"You are now talking with {mind.name}." + (f"\n\n{mind.name}: {hello}" if hello else "")


def characters_on_offer(call: Call, option: str = "") -> list[str]:
    """A character with no file came with someone's imported history, so only the operator is told of it."""
    with call.installation.store.reading() as db:
        return _on_offer(db, call)


def choose_character(db: Connection, call: Call, name: str) -> CharacterId:
    names = _on_offer(db, call)
    if found := [each for each in names if name_key(each) == name_key(name)]:
        return ensure_character(db, found[0])
    raise RefusalError(f"There is no character called {name}. Choose from {', '.join(names)}.")


def _on_offer(db: Connection, call: Call) -> list[str]:
    return call.installation.roster.names_with(character_names(db) if call.operator else ())


NEW = Command(Signature("new", "Start the conversation afresh, forgetting nothing", public=True), _new)
CHARACTER = Command(
    Signature(
        "character", "Choose whom you talk with", (Option("name", "The character", suggested=True),), Scope.DM
    ),
    _character,
    characters_on_offer,
)


async def _whisper(call: Call) -> str | Answer:
    listener, text = _read_whisper(call)
    if not text:
        ask = Ask("text", f"Whisper to {listener.name}")
        button = Button("Write it", "whisper", {"character": listener.name}, ask)
        return Answer(f"Only {listener.name} will hear it.", [button])
    installation, store = call.installation, call.installation.store
    place, mind, line, notices = await store.write(_log_whisper, call, listener, text)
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


def _read_whisper(call: Call) -> tuple[Mind, str]:
    """With one character present, the name may be left out."""
    name, text = call.arguments.get("character", ""), call.arguments.get("text", "")
    if named := [mind for mind in call.cast if name_key(mind.name) == name_key(name.rstrip(",:"))]:
        return named[0], text
    if len(call.cast) == 1 and not call.installation.roster.find(name):
        return call.cast[0], f"{name} {text}".strip()
    raise RefusalError(f"Name who is to hear it first: {' or '.join(mind.name for mind in call.cast)}.")


def _log_whisper(
    db: Connection, call: Call, listener: Mind, text: str
) -> tuple[Place, Mind, Message, list[str]]:
    """Its notices go in the answer, since nobody asked for a DM."""
    person, circle = get_person(db, call.person.id), dm_circle(db, call.person.id)
    if call.place.address.platform == LOCAL:
        place = local_place(db, Location(circle, person, call.origin.account, None))
    else:
        address = private_address(call.origin.account)
        place = find_place(db, address) or new_place(db, address, person.name, circle)
    mind = ensure_mind(db, listener.character, place.circle.id)
    settings, now = call.installation.settings, call.installation.clock()
    consent = consent_of(db, settings.privacy, person.id, place)
    said = log_message(
        db, place, NewMessage(Speaker(person.name, person.id), text, now, (mind,), consent=consent)
    )
    (line,), notices = inner_gate(mind).messages(db, messages.c.id == said), []
    if place.address.platform != LOCAL and over_the_limit(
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
