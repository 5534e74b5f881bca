"""`/new` and `/character`: start afresh, or talk with someone else."""

from dreamkin_bot.chat.greetings import STORY_OFFER
from dreamkin_bot.commands.character_names import require_name
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.locales.catalogue import N_, _, all_of
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import (
    CharacterId,
    Connection,
    character_names,
    close_scenes_in,
    count_scenes,
    drop_pending,
    drop_pending_of_absent,
    ensure_character,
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
    return ensure_character(db, require_name(call, name, _on_offer(db, call)))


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
