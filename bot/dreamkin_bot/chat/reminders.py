"""Reminders. Each is an instant in SQL, tied to the message that asked for it and erased with that."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from dreamkin_bot.chat.reminder_requests import requested_matter, requested_time
from dreamkin_bot.platforms.discord.convert import LIMIT
from dreamkin_memory.base.text import clip, spell_date
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.words import distinctive_words
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.minds import Mind, get_mind
from dreamkin_memory.log.people import get_person
from dreamkin_memory.log.places import get_place
from dreamkin_memory.log.records import Consent, Message
from dreamkin_memory.memories.traces import Trace, log_unprompted
from dreamkin_memory.store.rows import change_rows
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import reminders
from dreamkin_memory.work.outbox import post_notice, post_reply

REMINDER_LIMIT = 20  # for one person
_LATE = timedelta(minutes=10)


@dataclass(frozen=True)
class Reminder:
    asked: Message
    due_at: datetime
    mind: Mind
    about: str


def zone_for(db: Connection, line: Message, default: tzinfo) -> tzinfo:
    return (get_person(db, line.speaker.person).zone if line.speaker.person else None) or default


def spell_time(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone)
    return f"{local:%A} {spell_date(local)} at {local:%H:%M} ({zone})"


def set_requested_reminder(db: Connection, mind: Mind, message: ItemId, text: str, default: tzinfo) -> None:
    """Set the reminder that a message plainly asks for, if it does."""
    if "remind" not in text.lower():  # which spares most messages a query
        return
    for line in inner_gate(mind).messages(db, messages.c.id == message, messages.c.person_id.is_not(None)):
        if due := requested_time(line.text, line.said_at.astimezone(zone_for(db, line, default))):
            set_reminder(db, mind, line, due, None, default)


def update_reminders(db: Connection, message: ItemId, was: str, default: tzinfo) -> None:
    """A reminder keeps no word that an edit took out, and moves if its message now names another time."""
    for reminder in read_reminders(db, reminders.c.message_id == message):
        line = reminder.asked
        if distinctive_words(reminder.about) & distinctive_words(was) - distinctive_words(line.text):
            change_rows(db, reminders, {"message_id": message, "due_at": reminder.due_at}, about=None)
        asked_at = line.said_at.astimezone(zone_for(db, line, default))
        if (due := requested_time(line.text, asked_at)) != requested_time(was, asked_at):
            cancel_reminder(db, reminder)
            if due:
                set_reminder(db, reminder.mind, line, due, None, default)


def reminder_refusal(db: Connection, line: Message) -> str | None:
    if line.consent is not Consent.GIVEN:
        return "I can keep a reminder only while I may remember you. Allow it with /privacy, and ask again."
    held = select(func.count()).select_from(reminders.join(messages))
    if db.execute(held.where(messages.c.person_id == line.speaker.person)).scalar_one() >= REMINDER_LIMIT:
        return f"You have {LIMIT} reminders, which is all that I can keep. Cancel one with /reminders."
    return None


def set_reminder(
    db: Connection, mind: Mind, line: Message, due: datetime, about: str | None, default: tzinfo
) -> None:
    """The exact time is confirmed by code, so that what is promised is what is stored."""
    if refusal := reminder_refusal(db, line):
        post_notice(db, line.place, refusal)
    elif not db.scalar(select(reminders.c.message_id).filter_by(message_id=line.id, due_at=due)):
        db.execute(insert(reminders).values(message_id=line.id, due_at=due, mind_id=mind.id, about=about))
        when = spell_time(due, zone_for(db, line, default))
        post_notice(db, line.place, f"Reminder set for {when}. /reminders lists and cancels them.")


def read_reminders(db: Connection, *conditions: ColumnElement[bool]) -> list[Reminder]:
    rows = db.execute(select(reminders).join(messages).where(*conditions).order_by(reminders.c.due_at)).all()
    return [
        Reminder(line, row.due_at, mind, row.about or clip(requested_matter(line.text), 100))
        for row in rows
        for mind in [get_mind(db, row.mind_id)]
        for line in inner_gate(mind).messages(db, messages.c.id == row.message_id)
    ]


def cancel_reminder(db: Connection, reminder: Reminder) -> bool:
    """Whether it was still there."""
    gone = db.execute(delete(reminders).filter_by(message_id=reminder.asked.id, due_at=reminder.due_at))
    return bool(gone.rowcount)


def fire_reminders(db: Connection, now: datetime, default: tzinfo) -> None:
    """A reminder is removed and posted in one transaction, so it fires once whatever the clock does."""
    for reminder in read_reminders(db, reminders.c.due_at <= now):
        line, place = reminder.asked, get_place(db, reminder.asked.place)
        # If the place has another audience now, the words may not be repeated there.
        same_audience = place.circle.id == line.circle
        if not cancel_reminder(db, reminder):
            continue
        if not same_audience:
            post_notice(db, place.id, f"{line.speaker.name}, you asked for a reminder now.")
            continue
        text = f"{line.speaker.name}, you asked me to remind you: “{reminder.about}”"
        if now - reminder.due_at > _LATE:
            text += f" It was due on {spell_time(reminder.due_at, zone_for(db, line, default))}."
        trace = Trace([Source(line, Role.ANSWERED)], "none", 0, ("A reminder, worded by code.",))
        post_reply(db, place.id, log_unprompted(db, place, reminder.mind, text, trace, now))
