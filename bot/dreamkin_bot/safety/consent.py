"""Asks people for consent, says what is stored, and reminds them that they are talking to an AI."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from dreamkin_bot.config.settings import Settings
from dreamkin_memory.base.types import PlaceId
from dreamkin_memory.store.rows import add_rows, change_rows, find_row
from dreamkin_memory.store.tables.operations import disclosures

OFFERS = {"Remember me": "privacy remember", "Just chat": "privacy pause"}

AI_NOTICE = "A reminder: you are talking to an AI, not a person."
_DAILY, _WHILE_TALKING, _BREAK = timedelta(days=1), timedelta(hours=3), timedelta(hours=1)


def first_notice(settings: Settings, name: str | None) -> str:
    """`name` is given in a group, where the notice must say whom it is for."""
    if settings.privacy.consent == "ask":
        terms = (
            "If you choose Remember me, your messages and the memories made from them are stored. "
            "Otherwise they are gone within a day."
        )
    else:
        terms = "Your messages, and the memories made from them, are stored."
    return (
        f"{f'{name}, you' if name else 'You'} are talking to an AI. {terms} {_recipients(settings)} "
        "The bot's operator can read what is stored. /privacy tells more, and lets you choose."
    )


def privacy_policy(settings: Settings) -> str:
    """Only the SQLite file is encrypted: PostgreSQL and a Qdrant server keep what they get as it is."""
    days, contact = settings.privacy.keep_days, settings.privacy.contact
    kept = f"Messages are kept for {days} days, and memories" if days else "They are kept"
    stores = "stores" if settings.database.url or settings.qdrant.url else "stores, encrypted,"
    return "\n".join(
        [
            f"This is an AI. With your consent it {stores} your name and account id, your messages, "
            f"and the memories and changes of character made from them. {kept} until you erase them.",
            "Without it, a message only serves the conversation, and is gone within a day, with its replies.",
            f"{_recipients(settings)} The bot's operator can read what is stored, and a group's admins can "
            "read what is remembered of that group. Nothing leaves a DM unless you share it.",
            "Your words go in a public diary only if you allow that with /diary.",
            "Erasing cannot reach the operator's backups, the model's provider, or the chat platform.",
            f"To report a problem, contact {contact or 'whoever runs this bot'}.",
        ]
    )


def _recipients(settings: Settings) -> str:
    sections = (
        settings.model,
        settings.dream_model,
        settings.review_model,
        settings.fallback_model,
        settings.vision_model,
        settings.transcription_model,
        settings.embedder,
    )
    hosts = {str(section.base_url.host) for section in sections if section.base_url}
    if outside := sorted(hosts - {"localhost", "127.0.0.1", "[::1]"}):
        return f"What you write is sent to {' and '.join(outside)} to be answered."
    return "What you write is sent to a model at the operator's own machine."


@dataclass(frozen=True)
class TalkTimes:
    told_at: datetime
    talking_since: datetime
    heard_at: datetime


def go_on(talk: TalkTimes | None, now: datetime) -> tuple[TalkTimes, bool]:
    """The talk after one more message, and whether the notice is due."""
    if talk is None:
        return TalkTimes(now, now, now), True
    since = now if now - talk.heard_at > _BREAK else talk.talking_since
    due = now - talk.told_at >= _DAILY or now - max(since, talk.told_at) >= _WHILE_TALKING
    return TalkTimes(now if due else talk.told_at, since, now), due


def notice_due(db: Connection, place: PlaceId, now: datetime) -> bool:
    row = find_row(db, disclosures, place_id=place)
    talk, due = go_on(TalkTimes(row.told_at, row.talking_since, row.heard_at) if row else None, now)
    if row:
        change_rows(db, disclosures, {"place_id": place}, **asdict(talk))
    else:
        add_rows(db, disclosures, {"place_id": place, **asdict(talk)})
    return due
