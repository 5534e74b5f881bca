"""`/new` and `/character`: start a conversation afresh, or with someone else."""

from sqlalchemy import Connection, func, select

from dreamkin_bot.arrival import first_greeting
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.platforms import Option, Scope, Signature
from dreamkin_bot.safeguards.consent import consent_of
from dreamkin_bot.work import backlog
from dreamkin_memory.ids import CharacterId
from dreamkin_memory.log import Utterance, witness
from dreamkin_memory.minds import Mind, character_names, enrol
from dreamkin_memory.people import name_key
from dreamkin_memory.places import change_place, set_cast
from dreamkin_memory.records import Speaker
from dreamkin_memory.scenes import close_scenes
from dreamkin_memory.store.tables.log import messages, scenes
from dreamkin_personality.macros import greeting

_BUTTONS = 20
_AFRESH = "A fresh start. Nothing has been forgotten, but the talk so far is no longer in view."


def _new(call: Call) -> str:
    if not call.admin:
        raise RefusalError("In a group, only an admin can start the conversation afresh.")
    with call.installation.store.writing() as db:
        close_scenes(db, scenes.c.place_id == call.place.id)
        change_place(db, call.place.id, fresh_after=db.scalar(select(func.max(messages.c.id))) or 0)
        backlog.drop(db, call.place.id)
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
    witness(db, place, Utterance(speaker, hello, installation.clock(), cast, consent=consent))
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
        backlog.excuse_the_absent(db, call.place)
        hello = first_greeting(db, call.installation, mind, call.person)
    return f"You are now talking with {mind.name}." + (f"\n\n{mind.name}: {hello}" if hello else "")


def characters_on_offer(call: Call, option: str = "") -> list[str]:
    """A character with no file came with someone's imported history, so only the operator is told of it."""
    with call.installation.store.reading() as db:
        return _on_offer(db, call)


def choose_character(db: Connection, call: Call, name: str) -> CharacterId:
    names = _on_offer(db, call)
    if found := [each for each in names if name_key(each) == name_key(name)]:
        return enrol(db, found[0])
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
