"""Tells the model who it is."""

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_personality.portrayal import portray, sketch


def persona(installation: Installation, situation: Situation) -> Briefing:
    character = installation.roster.get(situation.gate.mind.name)
    budget = situation.budget.character
    return Briefing(standing=[sketch(character, budget)] if situation.brief else portray(character, budget))
