"""Whom to call in a crisis, by region."""

from dreamkin_bot.locales.catalogue import N_, _, current_locale

HELPLINES = {
    "AU": N_("Lifeline, 13 11 14"),
    "BR": N_("CVV, 188"),
    "CA": N_("the Suicide Crisis Helpline, call or text 988"),
    "CN": N_("the national psychological support line, 12356"),
    "DE": N_("TelefonSeelsorge, 0800 111 0 111"),
    "ES": N_("Línea 024, call 024"),
    "FR": N_("the national prevention line, 3114"),
    "GB": N_("Samaritans, 116 123"),
    "IE": N_("Samaritans, 116 123"),
    "IN": N_("Tele MANAS, 14416"),
    "JP": N_("Yorisoi Hotline, 0120-279-338"),
    "MX": N_("Línea de la Vida, 800 911 2000"),
    "NL": N_("113 Zelfmoordpreventie, call 113 or 0800-0113"),
    "NO": N_("Mental Helse, 116 123"),
    "NZ": N_("Need to talk?, call or text 1737"),
    "PT": N_("SNS 24, 808 24 24 24"),
    "RU": N_("the emergency ministry's psychologists, +7 495 989-50-50"),
    "US": N_("the Suicide & Crisis Lifeline, call or text 988"),
}
# A language does not say where its reader lives, so each of these lines is given with its country.
_SPOKEN_IN = {
    "es": ("ES", "MX"),
    "pt": ("BR", "PT"),
    "fr": ("FR", "CA"),
    "de": ("DE",),
    "ru": ("RU",),
    "ja": ("JP",),
    "zh": ("CN",),
}


def crisis_contacts(helpline: str | None, region: str | None) -> str:
    """Word the referral: the operator's or the region's line, a worldwide directory, and the language's."""
    local = helpline or (_(HELPLINES[region]) if region in HELPLINES else None)
    reader = current_locale()
    spoken_in = [each for each in _SPOKEN_IN.get(reader.language, ()) if helpline or each != region]
    return " ".join(
        [
            _("If you are thinking of hurting yourself, you matter, and you don't have to face this alone."),
            _(
                "Please talk to a person now: {local}. Elsewhere, findahelpline.com lists free lines "
                "around the world.",
                local=local,
            )
            if local
            else _("Please talk to a person now: findahelpline.com lists free lines around the world."),
            *(
                _("{country}: {line}.", country=reader.territories[each], line=_(HELPLINES[each]))
                for each in spoken_in
            ),
            _("If anyone is in danger, call your local emergency number."),
        ]
    )
