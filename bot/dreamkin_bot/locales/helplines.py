"""Whom to call in a crisis, by region."""

from dreamkin_bot.locales.catalogue import N_, _

HELPLINES = {
    "AU": N_("Lifeline, 13 11 14"),
    "BR": N_("CVV, 188"),
    "CA": N_("the Suicide Crisis Helpline, call or text 988"),
    "DE": N_("TelefonSeelsorge, 0800 111 0 111"),
    "ES": N_("Línea 024, call 024"),
    "FR": N_("the national prevention line, 3114"),
    "GB": N_("Samaritans, 116 123"),
    "IE": N_("Samaritans, 116 123"),
    "IN": N_("Tele MANAS, 14416"),
    "NL": N_("113 Zelfmoordpreventie, call 113 or 0800-0113"),
    "NO": N_("Mental Helse, 116 123"),
    "NZ": N_("Need to talk?, call or text 1737"),
    "US": N_("the Suicide & Crisis Lifeline, call or text 988"),
}


def crisis_contacts(helpline: str | None, region: str | None) -> str:
    """Word the referral: the operator's own line or else the region's, and always a worldwide directory."""
    local = helpline or (_(HELPLINES[region]) if region in HELPLINES else None)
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
            _("If anyone is in danger, call your local emergency number."),
        ]
    )
