"""What a character can look up while it writes. Every tool reads through the reply's own gate."""

from dreamkin_bot.reply.tools.crisis import GiveCrisisContacts
from dreamkin_bot.reply.tools.lookups import AboutSpeaker, Connection, LookUp, Present, Search, SearchBooks
from dreamkin_bot.reply.tools.notebook import TakeNote
from dreamkin_bot.reply.tools.reminding import SetReminder
from dreamkin_bot.reply.tools.tool import Tool
from dreamkin_personality.character import Character


def tools_for(character: Character, *, has_books: bool) -> dict[str, type[Tool]]:
    """Only those that can be of use, since every offer is paid for in every prompt."""
    offered: list[type[Tool]] = [
        Search,
        LookUp,
        Connection,
        AboutSpeaker,
        Present,
        SetReminder,
        GiveCrisisContacts,
    ]
    if not character.curated:
        offered.append(TakeNote)
    if has_books:
        offered.append(SearchBooks)
    return {tool.called: tool for tool in offered}
