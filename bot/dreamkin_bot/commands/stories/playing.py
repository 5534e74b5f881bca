"""What the commands of stories share: who may do what, and logging a line that a command speaks."""

import secrets

from dreamkin_bot.chat.story_parts import narrator_among
from dreamkin_bot.commands.command import Call, RefusalError
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.safety.guard import SLOW_DOWN
from dreamkin_bot.safety.self_harm_phrases import RiskSign
from dreamkin_memory import (
    Connection,
    Consent,
    Message,
    Mind,
    NewMessage,
    Speaker,
    Story,
    as_player,
    consent_of,
    get_place,
    get_story,
    inner_gate,
    latest_messages,
    log_message,
    messages_among,
    note_possible_risk,
    place_settings,
    started_by,
)

STORY_TEXT_LIMIT, STORY_PHRASE_LIMIT = 2000, 200  # characters


def story_in(db: Connection, call: Call) -> Story:
    """The story that is open, which must be the one that was when the command was given."""
    if not call.place.story or get_place(db, call.place.id).story != call.place.story:
        raise RefusalError(_("No story is open here. Start one with /story new, or see /story list."))
    return get_story(db, call.place.story)


def require_stage(call: Call) -> None:
    """Opening a story changes a place for all who are in it."""
    if not (call.admin or call.place.parent):
        raise RefusalError(
            _(
                "Only an admin can change the story of a whole channel or group. In a thread or topic, "
                "anyone can."
            )
        )


def require_owner(db: Connection, call: Call, story: Story) -> None:
    if not (call.admin or started_by(db, story.id) == call.person.id):
        raise RefusalError(_("Only an admin, or whoever started this story, can do that."))


def require_turn(db: Connection, call: Call) -> None:
    """Hold a command that costs a model call to the same limits as a message."""
    if place_settings(db, call.place).is_quiet(call.clock()):
        raise RefusalError(_("The characters have been asked to keep quiet here for now."))
    count_turn(call)


def count_turn(call: Call) -> None:
    """Count a command against the rate limit, and refuse it if that is reached."""
    guard = call.pipeline.intake.guard
    if not call.origin.local and guard.over_the_limit(call.person.id, secrets.token_hex(8), call.clock()):
        raise RefusalError(_(SLOW_DOWN))


def player_of(db: Connection, call: Call) -> Speaker:
    return as_player(db, call.place, call.person.id, call.person.name)


def consent_in(db: Connection, call: Call) -> Consent:
    return consent_of(db, call.person.id, call.place, must_ask=call.settings.privacy.must_ask)


def log_line(db: Connection, call: Call, speaker: Speaker, text: str, sign: RiskSign) -> Message:
    """Log a line before the whole cast. `sign` is what the screen made of the words that were typed."""
    new = NewMessage(speaker, text, call.clock(), tuple(call.cast), consent=consent_in(db, call))
    said = log_message(db, call.place, new)
    if said and sign.enough:  # it is judged on the way to its reply
        note_possible_risk(db, said)
    return messages_among(db, inner_gate(call.cast[0]), filter(None, [said]))[0]


def last_lines(db: Connection, call: Call, most: int) -> list[Message]:
    """Read the latest lines that the cast has witnessed, newest first. A story's may be from any place."""
    place = None if call.place.story else call.place.id
    lines = {line for mind in call.cast for line in latest_messages(db, inner_gate(mind), most, place=place)}
    return sorted(lines, key=lambda line: -line.id)[:most]


def teller(db: Connection, call: Call) -> Mind:
    """Choose who carries a story on when nobody is spoken to: its narrator, or whoever spoke last."""
    cast = {mind.character: mind for mind in call.cast}
    spoke = (
        cast[line.speaker.character] for line in last_lines(db, call, 20) if line.speaker.character in cast
    )
    return narrator_among(call.cast) or next(spoke, call.cast[0])
