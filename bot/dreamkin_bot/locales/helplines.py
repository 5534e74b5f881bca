"""Whom to call in a crisis, by region."""

OPENING = "If you are thinking of hurting yourself, you matter, and you don't have to face this alone."
_ANYWHERE = "findahelpline.com lists free lines around the world"

HELPLINES = {
    "AU": "Lifeline, 13 11 14",
    "BR": "CVV, 188",
    "CA": "the Suicide Crisis Helpline, call or text 988",
    "DE": "TelefonSeelsorge, 0800 111 0 111",
    "ES": "Línea 024, call 024",
    "FR": "the national prevention line, 3114",
    "GB": "Samaritans, 116 123",
    "IE": "Samaritans, 116 123",
    "IN": "Tele MANAS, 14416",
    "NL": "113 Zelfmoordpreventie, call 113 or 0800-0113",
    "NO": "Mental Helse, 116 123",
    "NZ": "Need to talk?, call or text 1737",
    "US": "the Suicide & Crisis Lifeline, call or text 988",
}


def crisis_contacts(helpline: str | None, region: str | None) -> str:
    local = helpline or HELPLINES.get(region or "")
    lines = f"{local}. Elsewhere, {_ANYWHERE}" if local else _ANYWHERE
    return (
        f"{OPENING} Please talk to a person now: {lines}. "
        "If anyone is in danger, call your local emergency number."
    )
