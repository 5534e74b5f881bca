"""Asks people for consent, says what is stored, and reminds them that they are talking to an AI."""

from datetime import datetime, timedelta

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.locales.catalogue import N_, _, all_of, ngettext
from dreamkin_memory import (
    Connection,
    ConsentChoice,
    Place,
    Speaker,
    TalkTimes,
    consent_choice,
    post_notice,
    read_talk_times,
    save_talk_times,
    set_consent,
)

AI_NOTICE = N_("A reminder: you are talking to an AI, not a person.")
_DAILY, _WHILE_TALKING, _BREAK = timedelta(days=1), timedelta(hours=3), timedelta(hours=1)


def ask_or_remind(
    db: Connection,
    settings: Settings,
    place: Place,
    speaker: Speaker,
    now: datetime,
    *,
    asked_if_human: bool,
    unnamed: bool,
) -> None:
    """Ask for consent when someone first speaks in a circle, and after that give the AI notice when due.

    The speaker goes `unnamed` where a proxy may yet repost their words.
    """
    assert speaker.person is not None
    talk, due = after_message(read_talk_times(db, place.id), now)
    save_talk_times(db, place.id, talk)
    asking = settings.privacy.must_ask
    if consent_choice(db, speaker.person, place.circle.id) is None and (asking or settings.safety.notices):
        set_consent(db, speaker.person, place.circle.id, ConsentChoice.UNDECIDED, now)
        offers = {_("Remember me"): "privacy remember", _("Just chat"): "privacy pause"}
        if place.circle.person:
            opening = _("You are talking to an AI.")
        elif unnamed:
            opening = _("To whoever has just written: you are talking to an AI.")
        else:
            opening = _("{name}, you are talking to an AI.", name=speaker.name)
        post_notice(db, place.id, first_notice(settings, opening), offers if asking else None)
    elif asked_if_human or (due and settings.safety.notices):
        post_notice(db, place.id, _(AI_NOTICE))


def first_notice(settings: Settings, opening: str) -> str:
    """Word the notice that asks for consent."""
    if settings.privacy.consent == "ask":
        terms = _(
            "If you choose Remember me, your messages and the memories made from them are stored. "
            "Otherwise they are gone within a day."
        )
    else:
        terms = _("Your messages, and the memories made from them, are stored.")
    closing = _("The bot's operator can read what is stored. /privacy tells more, and lets you choose.")
    return " ".join([opening, terms, _recipients(settings), closing])


def privacy_policy(settings: Settings) -> str:
    """Word what `/privacy` says is stored.

    Only the SQLite file is encrypted: PostgreSQL and a Qdrant server keep what they get as it is.
    """
    days, contact = settings.privacy.keep_days, settings.privacy.contact
    kept = (
        ngettext(
            "Messages are kept for {n} day, and memories until you erase them.",
            "Messages are kept for {n} days, and memories until you erase them.",
            days,
        )
        if days
        else _("They are kept until you erase them.")
    )
    if settings.database.url or settings.qdrant.url:
        stored = _(
            "This is an AI. With your consent it stores your name and account id, your messages, "
            "and the memories and changes of character made from them."
        )
    else:
        stored = _(
            "This is an AI. With your consent it stores, encrypted, your name and account id, "
            "your messages, and the memories and changes of character made from them."
        )
    return "\n".join(
        [
            f"{stored} {kept}",
            _(
                "Without it, a message only serves the conversation, and is gone within a day, with "
                "its replies."
            ),
            _(
                "{recipients} The bot's operator can read what is stored, and a group's admins can "
                "read what is remembered of that group. Nothing leaves a DM unless you share it.",
                recipients=_recipients(settings),
            ),
            _("Your words go in a public diary only if you allow that with /diary."),
            *_backups(settings),
            _("Erasing cannot reach the operator's backups, the model's provider, or the chat platform."),
            _("To report a problem, contact {contact}.", contact=contact)
            if contact
            else _("To report a problem, contact whoever runs this bot."),
        ]
    )


def _backups(settings: Settings) -> list[str]:
    """Say how long the backups that the bot makes by itself hold what was erased."""
    days = settings.backups.keep_days
    if settings.backups.daily:
        return [
            ngettext(
                "The bot keeps daily backups, which hold what you erase for up to {n} day.",
                "The bot keeps daily backups, which hold what you erase for up to {n} days.",
                days,
            )
        ]
    upgrade = ngettext(
        "A backup made when the bot is upgraded holds what you erase for up to {n} day.",
        "A backup made when the bot is upgraded holds what you erase for up to {n} days.",
        days,
    )
    return [upgrade] if settings.backups.before_upgrade else []


def _recipients(settings: Settings) -> str:
    urls = [model.base_url for model in settings.chat_models().values()]
    urls += [
        settings.transcription_model.base_url,
        settings.speech_model.base_url,
        settings.embedder.base_url,
    ]
    hosts = {str(url.host) for url in urls if url}
    if outside := sorted(hosts - {"localhost", "127.0.0.1", "[::1]", "host.docker.internal"}):
        return _("What you write is sent to {names} to be answered.", names=all_of(outside))
    return _("What you write is sent to a model at the operator's own machine.")


def after_message(talk: TalkTimes | None, now: datetime) -> tuple[TalkTimes, bool]:
    """The talk after one more message, and whether the notice is due."""
    if talk is None:
        return TalkTimes(now, now, now), True
    since = now if now - talk.heard_at > _BREAK else talk.talking_since
    due = now - talk.told_at >= _DAILY or now - max(since, talk.told_at) >= _WHILE_TALKING
    return TalkTimes(now if due else talk.told_at, since, now), due
