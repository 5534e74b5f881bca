"""Directing a story: players, cast, narrator, author's note, dice and asides."""

import re
import secrets

from dreamkin_bot.chat.story_parts import DICE, NARRATOR, narrator_among
from dreamkin_bot.commands.character_names import listed_names
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.conversation import characters_on_offer
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.finding import require_text
from dreamkin_bot.commands.stories.last_reply import greeting_on_show, replace_greeting
from dreamkin_bot.commands.stories.playing import (
    STORY_PHRASE_LIMIT,
    STORY_TEXT_LIMIT,
    consent_in,
    log_line,
    player_of,
    require_turn,
    story_in,
    teller,
)
from dreamkin_bot.commands.stories.present_state import STATE_COMMANDS
from dreamkin_bot.locales.catalogue import N_, _, all_of
from dreamkin_bot.platforms.events import Incoming
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import (
    REAL_LIFE,
    EntryKind,
    Speaker,
    cast_of,
    drop_pending_of_absent,
    ensure_character,
    fill_in,
    minds_in_circle,
    name_is_taken,
    plain_name,
    read_entries,
    set_authors_note,
    set_cast,
    set_player,
)
from dreamkin_personality.character.dice import MOST_DICE, opens_like_dice, roll, split_formula

_MOST_ON_STAGE = 10


def _player(call: Call) -> str:
    """Read "Kael: a knight", or a name alone. With no colon, a dash or a comma ends the name."""
    who = call.arguments.get("who", "")
    parts = re.split("[:：\n]" if re.search("[:：\n]", who) else r"\s[-–]\s|[—,，、]", who, maxsplit=1)
    name, description = parts[0].strip(), "".join(parts[1:]).strip()
    with call.store.writing() as db:
        story_in(db, call)
        players = read_entries(db, call.place, EntryKind.PLAYER)
        if not name:
            listed = [
                f"• {each.speaker.name}" + (f": {one_line(each.text, 60)}" if each.text else "")
                for each in players
            ]
            return "\n".join(
                [*listed, _("Say who you are like this: /story player Kael: a knight with no lord")]
            )
        if len(name) > 40:
            raise RefusalError(_("Give a short name, then a colon, and then any description."))
        name = plain_name(name)
        others = [each.speaker.name for each in players if each.speaker.person != call.person.id]
        if name_is_taken(
            db,
            call.place.circle,
            call.person.id,
            name,
            [*others, *(m.name for m in call.cast), NARRATOR, DICE],
        ):
            raise RefusalError(_("Someone here is called {name} already. Choose another name.", name=name))
        opening = greeting_on_show(db, call) if call.place.circle.person else None
        player, text = (
            Speaker(name, call.person.id),
            description and require_text(description, STORY_TEXT_LIMIT),
        )
        set_player(db, call.place, player, text, consent_in(db, call), call.clock())
        hello = (
            replace_greeting(db, call, opening, opening.number)
            if opening and opening.is_changed(db, call)
            else ""
        )
    told = _("In this story, {person} is {name}.", person=call.person.name, name=name)
    return "\n\n".join(filter(None, [told, text, hello]))


def _cast(call: Call) -> str:
    """In a group, whoever is no admin chooses among the characters that an admin has let in."""
    typed, on_offer = call.arguments.get("characters", "").strip(), characters_on_offer(call)
    with call.store.writing() as db:
        story_in(db, call)
        cast = call.cast
        if typed:
            earlier = [
                mind for mind in minds_in_circle(db, call.place.circle.id) if mind.story == call.place.story
            ]
            known = {mind.name for mind in (*earlier, *cast_of(db, call.place.in_story(REAL_LIFE)))}
            names = listed_names(call, typed, sorted({*known, *on_offer}))
            if names[_MOST_ON_STAGE:] or not (call.admin or known >= set(names)):
                raise RefusalError(
                    _(
                        "Name up to {most} characters, with commas. Only an admin can bring in a new one.",
                        most=_MOST_ON_STAGE,
                    )
                )
            chosen = [ensure_character(db, name) for name in names]
            narrator = narrator_among(cast)
            cast = set_cast(db, call.place, [*chosen, *([narrator.character] if narrator else [])])
            drop_pending_of_absent(db, call.place)
    return _(
        "In the scene: {names}. Whoever is not will know nothing of it.",
        names=all_of(mind.name for mind in cast),
    )


def _narrator(call: Call) -> str:
    wish = call.arguments.get("switch", "on").strip().lower()
    others = [mind.character for mind in call.cast if mind != narrator_among(call.cast)]
    with call.store.writing() as db:
        story_in(db, call)
        if wish not in ("on", "off"):
            raise RefusalError(_("Choose on or off."))
        if wish == "off" and not others:
            raise RefusalError(_("Nobody else is in the scene. Bring someone in with /story cast first."))
        cast = set_cast(
            db, call.place, [*others, *([ensure_character(db, NARRATOR)] if wish == "on" else [])]
        )
        if narrator := narrator_among(cast):
            fill_in(db, call.place, narrator, cast[0])
        drop_pending_of_absent(db, call.place)
    return (
        _("A narrator now answers whatever is not said to a character.")
        if wish == "on"
        else _("There is no narrator now.")
    )


def _note(call: Call) -> str | Answer:
    text = call.arguments.get("text", "").strip()
    with call.store.writing() as db:
        story_in(db, call)
        if text:
            text = "" if text.lower() == "off" else require_text(text, STORY_TEXT_LIMIT)
            set_authors_note(db, call.place, player_of(db, call), text, consent_in(db, call), call.clock())
        notes = read_entries(db, call.place, EntryKind.NOTE)
    if not notes:
        return _("There is no author's note. Give one after /story note, and it steers every reply.")
    return Answer(
        _("The author's note: {text}", text=notes[-1].text),
        [Button(_("Remove the note"), "story note", {"text": "off"})],
    )


def _roll(call: Call) -> str:
    """In a story, the roll is a line of it, and is answered if it says what it was for."""
    formula, purpose = split_formula(call.arguments.get("dice", "")[:STORY_PHRASE_LIMIT])
    miswritten = not formula and opens_like_dice(purpose)
    if miswritten or not (rolled := roll(formula or "d20", secrets.SystemRandom())):
        raise RefusalError(_("Write dice as d20, 2d6+3 or 4d6kh3, with {most} dice at most.", most=MOST_DICE))
    sign = screen(purpose)
    with call.store.writing() as db:
        text = _("{name} rolls {result}", name=player_of(db, call).name, result=rolled)
        text += f" “{re.sub('[“”]', '', purpose)}”" if purpose else ""
        if call.place.story:
            require_turn(db, call)
            line = log_line(db, call, Speaker(DICE, call.person.id), text, sign)
            call.ask_again(db, teller(db, call), [line.id] if purpose else [])
    return text


async def _aside(call: Call) -> str:
    await call.store.read(story_in, call)
    text = require_text(call.arguments.get("text", ""), STORY_TEXT_LIMIT)
    await call.pipeline.hear(Incoming(call.origin, f"(OOC: {text})", call.clock(), summons=True))
    return _("{name}, out of character: {text}", name=call.person.name, text=text)


_SWITCH = (Option("switch", N_("On or off"), choices=("on", "off")),)

DIRECTING_COMMANDS = (
    Command(
        Signature(
            "story player",
            N_("Say who you are in this story"),
            (Option("who", N_("A name, a colon and a description")),),
            public=True,
        ),
        _player,
    ),
    Command(
        Signature(
            "story cast",
            N_("Choose who is in the scene"),
            (Option("characters", N_("Their names, with commas")),),
            public=True,
        ),
        _cast,
    ),
    Command(Signature("story narrator", N_("Have a narrator, or none"), _SWITCH, public=True), _narrator),
    Command(
        Signature(
            "story note",
            N_("Steer every reply with an author's note"),
            (Option("text", N_("The note, or off"), words=("off",)),),
            public=True,
        ),
        _note,
    ),
    *STATE_COMMANDS,
    Command(
        Signature("roll", N_("Roll dice"), (Option("dice", N_("Such as 2d6+3, and what for")),), public=True),
        _roll,
    ),
    Command(
        Signature(
            "ooc", N_("Say something out of character"), (Option("text", N_("What to say")),), public=True
        ),
        _aside,
    ),
)
