"""Dreamkin as a library: talk with a character that remembers, and search or erase what it knows.

async with dreamkin.open() as app:
    reply = await app.chat(user="Sam").say("My dog is called Biscuit")
"""

from dreamkin_bot.runtime.library.app import App, open_app as open
from dreamkin_bot.runtime.library.chat import Chat
from dreamkin_bot.runtime.library.results import (
    Affected,
    CommandAnswer,
    Dreamt,
    Erased,
    Line,
    Message,
    Recalled,
    Reply,
    TakenBack,
    UnansweredError,
)
from dreamkin_bot.transfer.import_file import Imported
from dreamkin_memory import DreamkinError

__all__ = [
    "Affected",
    "App",
    "Chat",
    "CommandAnswer",
    "DreamkinError",
    "Dreamt",
    "Erased",
    "Imported",
    "Line",
    "Message",
    "Recalled",
    "Reply",
    "TakenBack",
    "UnansweredError",
    "open",
]
