"""What a mind always has at hand, whatever is being talked about."""

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation


def knowledge(installation: Installation, situation: Situation) -> Briefing:
    return Briefing()
