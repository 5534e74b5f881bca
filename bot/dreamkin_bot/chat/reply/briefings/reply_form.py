"""Chooses the form in which a reply is sent, and tells the character: aloud, or as people text."""

from dreamkin_bot.chat.media import holds
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.texting import REACTIONS
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.platforms.events import Medium
from dreamkin_memory import Connection, SendAs, preferences_of
from dreamkin_personality.character.definition import Character

_CASUAL = 40  # formality


def reply_form(db: Connection, settings: Settings, situation: Situation, character: Character) -> Briefing:
    if situation.place.local:
        return Briefing()
    if settings.speech_model.name and _wants_voice(db, situation):
        return Briefing(notes=[situation.word("reply.aloud")], send_as=SendAs.VOICE)
    suits = character.dials.formality < _CASUAL and not character.system_prompt
    if not (settings.reply.texting and suits and situation.person) or situation.place.story:
        return Briefing()
    how = situation.word("reply.texting", reactions=REACTIONS)
    return Briefing(standing=[how], send_as=SendAs.TEXTING) if how else Briefing()


def _wants_voice(db: Connection, situation: Situation) -> bool:
    spoke = {line.speaker.person for line in situation.latest if holds(line.text, Medium.VOICE)}
    return not situation.unprompted and any(person and preferences_of(db, person).voice for person in spoke)
