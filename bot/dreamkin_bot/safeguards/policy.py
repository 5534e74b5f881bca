"""What people are told about their data, worded from the settings so that it is true of this installation."""

from dreamkin_bot.settings import Settings

OFFERS = {"Remember me": "privacy remember", "Just chat": "privacy pause"}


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


def policy(settings: Settings) -> str:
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
