"""Sets, updates and fires reminders."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from dreamkin_bot.chat.reminder_requests import (
    Requested,
    mentions_reminding,
    requested_matter,
    requested_reminder,
)
from dreamkin_bot.locales.catalogue import _, clock_time, long_date, ngettext, using_locale, weekday_name
from dreamkin_bot.locales.readers import locale_in
from dreamkin_memory import (
    NO_MODEL,
    Connection,
    Consent,
    Every,
    ItemId,
    Message,
    Mind,
    PersonId,
    Place,
    Remark,
    Reminder,
    Repeat,
    Role,
    Source,
    Trace,
    add_reminder,
    borrowed_from,
    cancel_reminder,
    clear_reminder_words,
    clip,
    count_reminders,
    distinctive_words,
    due_reminders,
    get_person,
    get_place,
    inner_gate,
    log_unprompted,
    post_notice,
    post_reply,
    reminders_of,
    reminders_set_by,
)

REMINDER_LIMIT = 20  # for one person
_LATE = timedelta(minutes=10)


def zone_for(db: Connection, line: Message, default: tzinfo) -> tzinfo:
    return (get_person(db, line.speaker.person).zone if line.speaker.person else None) or default


def spell_time(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone)
    return _(
        "{weekday} {date} at {time} ({zone})",
        weekday=weekday_name(local),
        date=long_date(local),
        time=clock_time(local),
        zone=zone,
    )


def spell_schedule(due: datetime, repeat: Repeat | None, zone: tzinfo) -> str:
    if repeat is None:
        return spell_time(due, zone)
    rhythms = {
        Every.HOUR: ngettext("every {n} hour", "every {n} hours", repeat.count),
        Every.DAY: ngettext("every {n} day", "every {n} days", repeat.count),
        Every.WEEK: ngettext("every {n} week", "every {n} weeks", repeat.count),
        Every.MONTH: ngettext("every {n} month", "every {n} months", repeat.count),
        Every.YEAR: ngettext("every {n} year", "every {n} years", repeat.count),
    }
    plain = {
        Every.HOUR: _("every hour"),
        Every.DAY: _("every day"),
        Every.WEEKDAY: _("every weekday"),
        Every.WEEK: _("every week"),
        Every.MONTH: _("every month"),
        Every.YEAR: _("every year"),
    }
    rhythm = (repeat.count > 1 and rhythms.get(repeat.every)) or plain[repeat.every]
    return _("{when}, and then {rhythm}", when=spell_time(due, zone), rhythm=rhythm)


def set_requested_reminder(db: Connection, mind: Mind, message: ItemId, text: str, default: tzinfo) -> None:
    """Set the reminder that a message plainly asks for, if it does."""
    if not mentions_reminding(text):  # which spares most messages a query
        return
    line = inner_gate(mind).message(db, message)
    if (
        line
        and line.speaker.person
        and (due := requested_reminder(line.text, line.said_at.astimezone(zone_for(db, line, default))))
    ):
        set_reminder(db, mind, line, due, None, default)


def update_reminders(db: Connection, message: ItemId, was: str, default: tzinfo) -> None:
    """Bring a message's reminders into line with an edit of it.

    A reminder keeps no word that an edit took out, and moves if its message now names another time.
    """
    for reminder in reminders_set_by(db, [message]):
        line = reminder.asked
        if distinctive_words(subject_of(reminder)) & distinctive_words(was) - distinctive_words(line.text):
            clear_reminder_words(db, reminder)
        asked_at = line.said_at.astimezone(zone_for(db, line, default))
        if (due := requested_reminder(line.text, asked_at)) != requested_reminder(was, asked_at):
            cancel_reminder(db, reminder)
            if due:
                set_reminder(db, reminder.mind, line, due, None, default)


def move_reminders(db: Connection, person: PersonId, was: tzinfo, zone: tzinfo, now: datetime) -> bool:
    """Have a person's repeating reminders keep their hour on a new clock.

    The others stay at their moment, since "in two hours" means the same anywhere. Return whether the
    person has any reminder at all.
    """
    held = reminders_of(db, person)
    for reminder in held:
        if reminder.repeat and reminder.repeat.every is not Every.HOUR:
            first = (reminder.first_at or reminder.due_at).astimezone(was).replace(tzinfo=zone)
            since = max(now, reminder.due_at.astimezone(was).replace(tzinfo=zone) - timedelta(seconds=1))
            cancel_reminder(db, reminder)
            add_reminder(
                db, replace(reminder, first_at=first, due_at=reminder.repeat.next_after(first, since))
            )
    return bool(held)


def reminder_refusal(db: Connection, line: Message) -> str | None:
    if line.consent is not Consent.GIVEN:
        return _(
            "I can keep a reminder only while I may remember you. Allow it with /privacy, and ask again."
        )
    if count_reminders(db, line.speaker.person) >= REMINDER_LIMIT:
        return _(
            "You have {limit} reminders, which is all that I can keep. Cancel one with /reminders.",
            limit=REMINDER_LIMIT,
        )
    return None


def set_reminder(
    db: Connection, mind: Mind, line: Message, asked: Requested, about: str | None, default: tzinfo
) -> None:
    """Store a reminder, or say why it cannot be kept.

    The exact time is confirmed by code, so that what is promised is what is stored.
    """
    if refusal := reminder_refusal(db, line):
        post_notice(db, line.place, refusal)
    elif add_reminder(db, Reminder(line, asked.due, mind, about, asked.repeat)):
        when = spell_schedule(asked.due, asked.repeat, zone_for(db, line, default))
        post_notice(
            db, line.place, _("Reminder set for {when}. /reminders lists and cancels them.", when=when)
        )


def fire_reminders(db: Connection, now: datetime, default: tzinfo, language: str | None = None) -> None:
    """Send the reminders that are due.

    A reminder is removed and posted in one transaction, so it fires once whatever the clock does. One
    that repeats is set again for its next time to come, so those missed during an outage do not pile up.
    """
    for reminder in due_reminders(db, now):
        place = get_place(db, reminder.asked.place)
        lenders = borrowed_from(db, reminder)
        if cancel_reminder(db, reminder):
            with using_locale(locale_in(db, language, place, reminder.asked.speaker.person)):
                _remind(db, reminder, lenders, place, now, default)
            if reminder.repeat and place.circle.id == reminder.asked.circle:
                first = (reminder.first_at or reminder.due_at).astimezone(
                    zone_for(db, reminder.asked, default)
                )
                add_reminder(db, replace(reminder, due_at=reminder.repeat.next_after(first, now)))


def _remind(
    db: Connection,
    reminder: Reminder,
    lenders: Sequence[Source],
    place: Place,
    now: datetime,
    default: tzinfo,
) -> None:
    line = reminder.asked
    if place.circle.id != line.circle:  # it has another audience now, so the words may not be repeated there
        post_notice(db, place.id, _("{name}, you asked for a reminder now.", name=line.speaker.name))
        return
    text = _(
        "{name}, you asked me to remind you: “{subject}”",
        name=line.speaker.name,
        subject=subject_of(reminder),
    )
    if now - reminder.due_at > _LATE:
        text += " " + _(
            "It was due on {when}.", when=spell_time(reminder.due_at, zone_for(db, line, default))
        )
    if reminder.repeat:
        text += " " + _("This one repeats: /reminders cancels it.")
    trace = Trace(
        [Source(line, Role.ANSWERED), *lenders], NO_MODEL, 0, (Remark(_("A reminder, worded by code.")),)
    )
    post_reply(db, place.id, log_unprompted(db, place, reminder.mind, text, trace, now))


def subject_of(reminder: Reminder) -> str:
    """Say what a reminder is about, from the message that asked for it unless a model has worded it."""
    return reminder.about or clip(requested_matter(reminder.asked.text), 100)
