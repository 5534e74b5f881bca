"""The share of a prompt that comes from the app through which someone is talking. It is never stored."""

from contextvars import ContextVar

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.prompts import prompt
from dreamkin_memory import clip

CLIENT_PROMPT = ContextVar("client_prompt", default="")  # set by the API while it has a reply written


def client_prompt(situation: Situation) -> Briefing:
    if not (text := CLIENT_PROMPT.get()):
        return Briefing()
    kept = clip(text, situation.budget.client_prompt)
    return Briefing(
        standing=[prompt("api.client_prompt", text=kept)],
        remarks=[_("The app sent instructions of its own.")],
    )
