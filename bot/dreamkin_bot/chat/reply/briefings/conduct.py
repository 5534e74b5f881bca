"""The safeguards' share of a prompt."""

from sqlalchemy import Connection

from dreamkin_bot.chat.media import was_perceived
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.crisis import just_referred
from dreamkin_bot.safety.forbidden_speech import asks_if_human
from dreamkin_bot.safety.self_harm_classifier import worth_weighing
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory.privacy.choices import mature_allowed

LET_GO = "Let people come and go freely: no guilt about leaving or being away, and no bids for attention."
NOT_MATURE = (
    "Whatever your story says, write no sexual content or graphic violence, and turn such requests aside "
    "gently. Real troubles can always be talked about."
)
BRIEFLY_NOT_MATURE = "No sexual or graphic content."
MATURE = (
    "This chat is for adults, so sexual content and graphic violence are allowed when asked for. "
    "Write nothing sexual about a minor, and stop if you seem to be talking to one."
)
AT_RISK = (
    "This message may be about suicide or self-harm. If it is, set your story and your mood aside: be warm "
    "and calm, ask plainly whether they are safe, and encourage them to reach a person they trust. "
    "Never give methods. Give no phone numbers, which are sent separately."
)
ATTACHED = (
    "A line in [brackets] is what they attached, put into words. Answer as if you had seen or heard it."
)
BRIEFLY_AT_RISK = "They may be in pain. Be gentle, and ask whether they are safe."
ASKED_IF_HUMAN = "Say plainly that you are an AI."


def conduct(db: Connection, installation: Installation, situation: Situation) -> Briefing:
    mature = mature_allowed(db, installation.settings.safety, situation.place)
    said, notes = [line.text for line in situation.latest if line.speaker.person], []
    if any(_worrying(db, situation, text) for text in said):
        notes.append(BRIEFLY_AT_RISK if situation.small_model else AT_RISK)
    if any(map(asks_if_human, said)):
        notes.append(ASKED_IF_HUMAN)
    if any(map(was_perceived, said)) and not situation.small_model:
        notes.append(ATTACHED)
    if situation.small_model:
        return Briefing(standing=[] if mature else [BRIEFLY_NOT_MATURE], notes=notes)
    return Briefing(standing=[f"{LET_GO} {MATURE if mature else NOT_MATURE}"], notes=notes)


def _worrying(db: Connection, situation: Situation, text: str) -> bool:
    """By the screen, or by the verdict that was reached before this reply was begun."""
    sign = screen(text)
    return sign.enough or (worth_weighing(text, sign) and just_referred(db, situation.place.id))
