"""`/checkins`, `/reminders`, `/voice` and `/adult`: what a person asks for themselves."""

from dreamkin_bot.chat.reminders import spell_schedule, subject_of
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import (
    Reminder,
    cancel_reminder,
    circles_here,
    last_private_message,
    preferences_of,
    reminders_of,
    set_preferences,
)

_SWITCH = (Option("switch", N_("On or off"), choices=("on", "off")),)


def _switch(call: Call) -> bool | None:
    word = call.arguments.get("switch", "").strip().lower()
    if word not in ("", "on", "off"):
        raise RefusalError(_("Choose on or off."))
    return word == "on" if word else None


def _checkins(call: Call) -> Answer:
    with call.store.writing() as db:
        if (wanted := _switch(call)) is not None:
            set_preferences(db, call.person.id, checkins=wanted)
        on = preferences_of(db, call.person.id).checkins
        has_written = last_private_message(db, call.person.id, [call.place.address.platform]) is not None
    if not on:
        text = _("Check-ins are off: I write first only for a reminder that you set.")
        return Answer(text, [Button(_("Turn on"), "checkins", {"switch": "on"})])
    start, end = call.settings.safety.waking_hours
    return Answer(
        _(
            "Check-ins are on. I may write first about a plan of yours, a promise, a birthday or "
            "something that I have been wondering, but never twice unanswered, and only "
            "between {start}:00 and {end}:00 ({zone}; see /timezone).",
            start=start,
            end=end,
            zone=call.zone,
        )
        + ("" if has_written else " " + _("They begin once you have sent me a message here.")),
        [Button(_("Turn off"), "checkins", {"switch": "off"})],
    )


def _voice(call: Call) -> Answer:
    if not call.settings.speech_model.name:
        raise RefusalError(_("I have no voice: this bot's operator has not set up a model for speech."))
    with call.store.writing() as db:
        if (wanted := _switch(call)) is not None:
            set_preferences(db, call.person.id, voice=wanted)
        on = preferences_of(db, call.person.id).voice
    if on:
        text = _("Voice is on: I answer your voice notes with one of my own, beside the text.")
        return Answer(text, [Button(_("Turn off"), "voice", {"switch": "off"})])
    text = _("Voice is off: I answer your voice notes with text alone.")
    return Answer(text, [Button(_("Turn on"), "voice", {"switch": "on"})])


def _adult(call: Call) -> str | Answer:
    wanted = _switch(call)
    if wanted is not False and not call.settings.safety.mature:
        raise RefusalError(_("This bot's operator has not allowed mature content."))
    with call.store.writing() as db:
        if wanted is False or "confirmed" in call.arguments:
            set_preferences(db, call.person.id, adult=bool(wanted))
        if preferences_of(db, call.person.id).adult:
            return _("Mature content is allowed in your DMs. /adult off stops it.")
    confirm = Button(_("I am 18 or older: allow it"), "adult", {"switch": "on", "confirmed": "yes"})
    return Answer(_("Mature content is off in your DMs."), [confirm])


def _reminders(call: Call) -> str | Answer:
    with call.store.writing() as db:
        here = circles_here(db, call.place.circle)
        held = reminders_of(db, call.person.id, here)
        if "cancel" in call.arguments:
            chosen = [each for each in held if _token(each) == call.arguments["cancel"]]
            return (
                _("Cancelled.")
                if chosen and cancel_reminder(db, chosen[0])
                else _("That reminder is already gone.")
            )
    if not held:
        return _("You have no reminders here. Ask for one in words: remind me on Friday at 9 to call Mum.")
    zone = call.person.zone or call.zone
    return Answer(
        "\n".join(
            f"{number}. {spell_schedule(each.due_at, each.repeat, zone)}: {one_line(subject_of(each), 40)}"
            for number, each in enumerate(held, start=1)
        ),
        [
            Button(_("Cancel {number}", number=number), "reminders", {"cancel": _token(each)})
            for number, each in enumerate(held, start=1)
        ],
    )


def _token(reminder: Reminder) -> str:
    return f"{reminder.asked.id} {reminder.due_at}"


PREFERENCE_COMMANDS = (
    Command(Signature("reminders", N_("See and cancel your reminders")), _reminders),
    Command(Signature("checkins", N_("Let a character ask how things went"), _SWITCH, Scope.DM), _checkins),
    Command(Signature("voice", N_("Have voice notes answered aloud, or not"), _SWITCH), _voice),
    Command(Signature("adult", N_("Allow or stop mature content"), _SWITCH, Scope.DM), _adult),
)
