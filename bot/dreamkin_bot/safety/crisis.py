"""Gives crisis contacts, by code, and counts how often without noting to whom."""

import asyncio
import logging
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel

from dreamkin_bot.config.chat_sections import SafetySettings
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.locales.helplines import crisis_contacts
from dreamkin_bot.prompts import prompt
from dreamkin_bot.safety.self_harm_classifier import sign_in
from dreamkin_bot.safety.self_harm_phrases import RiskSign
from dreamkin_memory import (
    ChatModel,
    Connection,
    MemoryService,
    Message,
    ModelError,
    NoticeKind,
    PlaceId,
    Request,
    Turn,
    ask_for,
    count_referral,
    post_notice,
    referrals_by_month,
)

_PATIENCE = 15  # seconds
_LONGEST = 6000  # characters that the model is asked to judge


logger = logging.getLogger(__name__)


class Judgement(BaseModel):
    at_risk: bool


def refer(db: Connection, settings: SafetySettings, now: datetime) -> str:
    """Count one referral, and return its words."""
    count_referral(db, now)
    return crisis_contacts(settings.helpline, settings.region)


def post_referral(db: Connection, settings: SafetySettings, place: PlaceId, now: datetime) -> None:
    post_notice(db, place, refer(db, settings, now), kind=NoticeKind.REFERRAL)


async def at_risk(model: ChatModel, memory: MemoryService, lines: Sequence[Message]) -> bool:
    """Judge the last line. Without a capable model's prompt answer, the screen decides alone."""
    last = lines[-1]
    sign = await asyncio.to_thread(lambda: sign_in(memory.embedder, last.text))
    if sign in (RiskSign.NONE, RiskSign.CLEAR) or model.profile.tiny or len(last.text) > _LONGEST:
        return sign.enough
    said = prompt(
        "self_harm.user", lines=[(line.speaker == last.speaker, line.text[:_LONGEST]) for line in lines]
    )
    request = Request(
        "review", (Turn("system", prompt("self_harm.system")), Turn("user", said)), 50, 0, circle=last.circle
    )
    try:
        async with asyncio.timeout(_PATIENCE):
            judgement, _ = await ask_for(Judgement, model, request)
    except (ModelError, TimeoutError):
        logger.warning("The model could not judge a message, so the screen decided alone.")
        return sign.enough
    return judgement.at_risk


def referral_health(db: Connection) -> str:
    years = Counter[str]()
    for month, number in referrals_by_month(db).items():
        years[month[:4]] += number
    counts = ", ".join(_("{number} in {year}", number=number, year=year) for year, number in years.items())
    return _("Crisis referrals: {counts}.", counts=counts) if counts else _("Crisis referrals: none.")
