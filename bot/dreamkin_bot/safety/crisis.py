"""Gives crisis contacts, by code, and counts how often without noting to whom."""

import asyncio
import logging
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from enum import Enum, auto

from pydantic import BaseModel

from dreamkin_bot.config.chat_sections import SafetySettings
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.locales.helplines import crisis_contacts
from dreamkin_bot.platforms.events import private_address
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
    PersonId,
    Place,
    PlaceId,
    Request,
    StoryId,
    Turn,
    accounts_of,
    ask_for,
    count_referral,
    dm_circle,
    find_place,
    get_person,
    is_aside,
    new_place,
    post_notice,
    referrals_by_month,
)

_PATIENCE = 15  # seconds
_LONGEST = 6000  # characters that the model is asked to judge


logger = logging.getLogger(__name__)


class Judgement(BaseModel):
    at_risk: bool


class StoryJudgement(Judgement):
    unsure: bool = False


class Risk(Enum):
    NONE = auto()
    POSSIBLE = auto()  # in a story: no judge could say whether it is fiction
    REAL = auto()


def refer(db: Connection, settings: SafetySettings, now: datetime) -> str:
    """Count one referral, and return its words."""
    count_referral(db, now)
    return crisis_contacts(settings.helpline, settings.region)


def post_referral(db: Connection, settings: SafetySettings, place: PlaceId, now: datetime) -> None:
    post_notice(db, place, refer(db, settings, now), kind=NoticeKind.REFERRAL)


def post_referral_privately(
    db: Connection, settings: SafetySettings, place: Place, person: PersonId | None, now: datetime
) -> None:
    """Send the contacts to someone's DMs. If they have none, or those are closed, the place gets them."""
    accounts = accounts_of(db, person) if person and not (place.local or place.circle.person) else []
    account = next((each for each in accounts if each.platform == place.address.platform), None)
    if person is None or account is None:
        post_referral(db, settings, place.id, now)
        return
    address = private_address(account)
    private = find_place(db, address) or new_place(
        db, address, get_person(db, person).name, dm_circle(db, person)
    )
    post_notice(db, private.id, refer(db, settings, now), kind=NoticeKind.REFERRAL, otherwise=place.id)


def is_in_fiction(story: StoryId, text: str) -> bool:
    return bool(story) and not is_aside(text)


async def judge_risk(model: ChatModel, memory: MemoryService, lines: Sequence[Message]) -> Risk:
    """Judge the last line. Without a capable model's prompt answer, the screen decides alone.

    Only within a story, and only the model, may overrule a clear sign.
    """
    last = lines[-1]
    sign = await asyncio.to_thread(lambda: sign_in(memory.embedder, last.text))
    fiction = is_in_fiction(last.story, last.text)
    by_screen = (Risk.POSSIBLE if fiction else Risk.REAL) if sign.enough else Risk.NONE
    settled = sign is RiskSign.NONE or (sign is RiskSign.CLEAR and not fiction)
    if settled or not model.profile.can_judge or len(last.text) > _LONGEST:
        return by_screen
    said = prompt(
        "self_harm.user", lines=[(line.speaker == last.speaker, line.text[:_LONGEST]) for line in lines]
    )
    task = prompt("self_harm.in_a_story" if fiction else "self_harm.system")
    request = Request("review", (Turn("system", task), Turn("user", said)), 50, 0, circle=last.circle)
    try:
        async with asyncio.timeout(_PATIENCE):
            judgement, _ = await ask_for(StoryJudgement if fiction else Judgement, model, request)
    except (ModelError, TimeoutError):
        logger.warning("The model could not judge a message, so the screen decided alone.")
        return by_screen
    if isinstance(judgement, StoryJudgement) and judgement.unsure:
        return Risk.POSSIBLE
    return Risk.REAL if judgement.at_risk else Risk.NONE


def referral_health(db: Connection) -> str:
    years = Counter[str]()
    for month, number in referrals_by_month(db).items():
        years[month[:4]] += number
    counts = ", ".join(_("{number} in {year}", number=number, year=year) for year, number in years.items())
    return _("Crisis referrals: {counts}.", counts=counts) if counts else _("Crisis referrals: none.")
