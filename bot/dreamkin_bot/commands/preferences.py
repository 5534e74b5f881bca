"""`/checkins`, `/reminders` and `/adult`: what a person asks for themselves."""

from dreamkin_bot.chat.reminders import Reminder, cancel_reminder, read_reminders, spell_time
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory.base.text import clip
from dreamkin_memory.log.circles import circles_here
from dreamkin_memory.privacy.choices import preferences_of, set_preferences
from dreamkin_memory.store.tables.conversations import messages

_SWITCH = (Option("switch", "On or off", choices=("on", "off")),)


def _switch(call: Call) -> bool | None:
    word = call.arguments.get("switch", "").strip().lower()
    if word not in ("", "on", "off"):
        raise RefusalError("Choose on or off.")
    return word == "on" if word else None


def _checkins(call: Call) -> Answer:
    with call.installation.store.writing() as db:
        if (wanted := _switch(call)) is not None:
            set_preferences(db, call.person.id, checkins=wanted)
        on = preferences_of(db, call.person.id).checkins
    if not on:
        text = "Check-ins are off: I write first only for a reminder that you set."
        return Answer(text, [Button("Turn on", "checkins", {"switch": "on"})])
    start, end = call.installation.settings.safety.waking_hours
    return Answer(
        "Check-ins are on. After something that you were planning, I may ask once how it went, "
        f"between {start}:00 and {end}:00 ({call.zone}; see /timezone).",
        [Button("Turn off", "checkins", {"switch": "off"})],
    )


def _adult(call: Call) -> str | Answer:
    wanted = _switch(call)
    if wanted is not False and not call.installation.settings.safety.mature:
        raise RefusalError("This bot's operator has not allowed mature content.")
    with call.installation.store.writing() as db:
        if wanted is False or "confirmed" in call.arguments:
            set_preferences(db, call.person.id, adult=bool(wanted))
        if preferences_of(db, call.person.id).adult:
            return "Mature content is allowed in your DMs. /adult off stops it."
    confirm = Button("I am 18 or older: allow it", "adult", {"switch": "on", "confirmed": "yes"})
    return Answer("Mature content is off in your DMs.", [confirm])


def _reminders(call: Call) -> str | Answer:
    with call.installation.store.writing() as db:
        here = circles_here(db, call.place.circle)
        held = read_reminders(db, messages.c.person_id == call.person.id, messages.c.circle_id.in_(here))
        if "cancel" in call.arguments:
            chosen = [each for each in held if _token(each) == call.arguments["cancel"]]
            return (
                "Cancelled."
                if chosen and cancel_reminder(db, chosen[0])
                else "That reminder is already gone."
            )
    if not held:
        return "You have no reminders here. Ask for one in words: remind me on Friday at 9 to call Mum."
    zone = call.person.zone or call.zone
    return Answer(
        "\n".join(
            f"{number}. {spell_time(each.due_at, zone)}: {clip(each.about, 20)}"
            for number, each in enumerate(held, start=1)
        ),
        [
            Button(f"Cancel {number}", "reminders", {"cancel": _token(each)})
            for number, each in enumerate(held, start=1)
        ],
    )


def _token(reminder: Reminder) -> str:
    return f"{reminder.asked.id} {reminder.due_at}"


PREFERENCE_COMMANDS = (
    Command(Signature("reminders", "See and cancel your reminders"), _reminders),
    Command(Signature("checkins", "Let a character ask how things went", _SWITCH, Scope.DM), _checkins),
    Command(Signature("adult", "Allow or stop mature content", _SWITCH, Scope.DM), _adult),
)
