"""Tells the model who it is."""

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_memory.quoting import clip
from dreamkin_personality.character import describe


def persona(installation: Installation, situation: Situation) -> Briefing:
    character = installation.roster.get(situation.gate.mind.name)
    return Briefing(standing=[clip(describe(character, brief=situation.brief), situation.budget.character)])
