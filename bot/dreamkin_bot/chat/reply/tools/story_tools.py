"""The tools that a character has in a story."""

import secrets

from pydantic import Field

from dreamkin_bot.chat.reply.situation import Briefing
from dreamkin_bot.chat.reply.tools.actions import GiveCrisisContacts
from dreamkin_bot.chat.reply.tools.search_tools import LookUp, Search, SearchBooks, TraceConnection
from dreamkin_bot.chat.reply.tools.tool import Tool, ToolContext
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.prompts import prompt
from dreamkin_personality.character.dice import roll


class RollDice(Tool):
    """Roll dice whenever the story calls for a roll, and tell the result in your turn."""

    called = "roll_dice"

    dice: str = Field(description="Such as d20 or 2d6+3")

    def run(self, context: ToolContext) -> Briefing:
        rolled = roll(self.dice, secrets.SystemRandom())
        remarks = [_("Rolled {result}.", result=rolled)] if rolled else []
        return Briefing(notes=[prompt("story_reply.rolled", roll=rolled)], remarks=remarks)


class GiveContactsToPlayer(GiveCrisisContacts):
    """Use this if a real player, and not their character, may be at risk of suicide or self-harm."""


def story_tools(*, has_books: bool) -> dict[str, type[Tool]]:
    offered: list[type[Tool]] = [Search, LookUp, TraceConnection, RollDice, GiveContactsToPlayer]
    if has_books:
        offered.append(SearchBooks)
    return {tool.called: tool for tool in offered}
