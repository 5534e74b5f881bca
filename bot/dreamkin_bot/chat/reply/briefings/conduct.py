"""The safeguards' share of a prompt."""

from dreamkin_bot.chat.media import any_missed
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.config.chat_sections import SafetySettings
from dreamkin_bot.safety.crisis import is_in_fiction
from dreamkin_bot.safety.self_harm_classifier import worth_weighing
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import Connection, NoticeKind, any_perceived, get_place, has_notice, mature_allowed


def conduct(db: Connection, settings: SafetySettings, situation: Situation) -> Briefing:
    mature = settings.mature and mature_allowed(db, situation.place)
    said, notes = [line.text for line in situation.latest if line.speaker.person], []
    if any(_worrying(db, situation, text) for text in said):
        notes.append(situation.word("reply.at_risk"))
    if any_perceived(db, [line.id for line in situation.latest if line.speaker.person]):
        notes.append(situation.word("reply.attached"))
    if any(map(any_missed, said)):
        notes.append(situation.word("reply.missed"))
    limits = situation.word("reply.conduct", mature=mature)
    return Briefing(
        standing=[limits], notes=notes, last_word=situation.word("reply.last_word", mature=mature)
    )


def _worrying(db: Connection, situation: Situation, text: str) -> bool:
    """Whether a message may be about self-harm, by its phrases or because contacts were sent for it.

    Within a story's fiction, its phrases alone are not enough.
    """
    sign = screen(text)
    place = situation.place  # a whisper has its group's story, in a place where that is not open
    if sign.enough and not (
        is_in_fiction(place.story, text) and get_place(db, place.id).story == place.story
    ):
        return True
    return (sign.enough or worth_weighing(text, sign)) and has_notice(
        db, situation.place.id, NoticeKind.REFERRAL, for_it=True
    )
