"""The tool by which a character has crisis contacts given, for the signs that no phrase screen can catch."""

from sqlalchemy import Connection

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_bot.reply.conduct import AT_RISK
from dreamkin_bot.reply.tools.tool import Tool
from dreamkin_bot.safeguards.referral import just_referred, refer
from dreamkin_bot.work.outbox import post_notice
from dreamkin_memory.ids import ItemId


class GiveCrisisContacts(Tool):
    """Use this whenever someone may be at risk of suicide or self-harm."""

    called = "give_crisis_contacts"

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        def give(db: Connection, reply: ItemId, text: str) -> None:
            place = situation.place.id
            if not just_referred(db, place):
                post_notice(db, place, refer(db, installation.settings.safety, installation.clock()))

        return Briefing(notes=["Crisis contacts will be sent with your message.", AT_RISK], on_reply=give)
