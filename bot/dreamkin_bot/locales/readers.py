"""Chooses the locale in which something is said, for one person or for a whole place."""

from dreamkin_bot.locales.catalogue import DEFAULT_LOCALE, read_locale
from dreamkin_memory import Address, Connection, Locales, PersonId, Place, locales_of, server_settings


def best_locale(configured: str | None, person: Locales, server: Locales, *, public: bool = False) -> str:
    """A choice outranks what a platform reports. The person comes first, unless everyone is to read it."""
    ranked = (
        (server.chosen, configured, server.reported, person.chosen, person.reported)
        if public
        else (person.chosen, server.chosen, configured, person.reported, server.reported)
    )
    return next(filter(None, map(read_locale, ranked)), DEFAULT_LOCALE)


def server_locales(db: Connection, server: Address | None) -> Locales:
    if server is None:
        return Locales()
    settings = server_settings(db, server)
    return Locales(settings.locale, settings.platform_locale)


def locale_in(db: Connection, configured: str | None, place: Place, reader: PersonId | None = None) -> str:
    """Choose for one reader in a place, or else for all who are there."""
    reader = reader or place.circle.person
    theirs = locales_of(db, reader) if reader else Locales()
    return best_locale(configured, theirs, server_locales(db, place.server))
