"""What a character can look up while it writes. Every tool reads through the reply's own gate."""

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Situation
from dreamkin_bot.reply.tools.crisis import GiveCrisisContacts
from dreamkin_bot.reply.tools.lookups import AboutSpeaker, Connection, LookUp, Present, Search, SearchBooks
from dreamkin_bot.reply.tools.notebook import TakeNote
from dreamkin_bot.reply.tools.reminding import SetReminder
from dreamkin_bot.reply.tools.tool import Tool
from dreamkin_memory.books import library_of


def tools_for(installation: Installation, situation: Situation) -> dict[str, type[Tool]]:
    """Only those that can be of use, since every offer is paid for in every prompt. This blocks."""
    mind = situation.gate.mind
    offered: list[type[Tool]] = [
        Search,
        LookUp,
        Connection,
        AboutSpeaker,
        Present,
        SetReminder,
        GiveCrisisContacts,
    ]
    if not installation.roster.get(mind.name).curated:
        offered.append(TakeNote)
    with installation.store.reading() as db:
        if library_of(db, mind.character):
            offered.append(SearchBooks)
    return {tool.called: tool for tool in offered}
