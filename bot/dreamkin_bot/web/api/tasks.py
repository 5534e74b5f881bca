"""A client's housekeeping, such as a request for a title. The bare model answers it, and none is stored."""

import logging
import re
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import BaseModel

from dreamkin_bot.prompts import prompt
from dreamkin_bot.web.api.schema import ChatMessage
from dreamkin_memory import ChatModel, CircleId, ModelError, Request, Turn, ask_for, clip, tokens

_ANSWER_TOKENS = 600
_JUDGED_TOKENS = 600
_QUOTATION = 20  # characters of the last reply, below which a match may be chance
_HINT = re.compile(r"\b(?:title|tags|summar|follow-up|search quer)", re.IGNORECASE)
_SUBJECT = re.compile(r"\b(?:chat|conversation|dialog|transcript|messages)", re.IGNORECASE)

logger = logging.getLogger(__name__)


class Sender(BaseModel):
    written_by: Literal["person", "app"]


async def is_housekeeping(
    model: ChatModel, circle: CircleId, text: str, last_reply: str, before_call: Callable[[], None]
) -> bool:
    """Judge a message in a wording that no known client has. Words only ask for the look; doubt keeps it.

    `before_call` may raise, to refuse what the look would cost.
    """
    quotes = len(last_reply) >= _QUOTATION and last_reply in text
    hinted = bool(_HINT.search(text) and _SUBJECT.search(text))
    if not (model.profile.can_judge and (quotes or hinted)):
        return quotes and hinted
    before_call()
    turns = (
        Turn("system", prompt("api.sender_system")),
        Turn("user", prompt("api.sender_user", text=clip(text, _JUDGED_TOKENS))),
    )
    try:
        sender, _ = await ask_for(Sender, model, Request("review", turns, 50, 0, circle=circle))
    except ModelError:
        logger.warning("The model could not tell whether a message was an app's own, so it is kept.")
        return False
    return sender.written_by == "app"


def task_request(messages: Sequence[ChatMessage], circle: CircleId, context: int, *, mature: bool) -> Request:
    """Pass on the client's prompt, with our rules after its own. Old turns give way if it is too long."""
    *earlier, last = [each for each in messages if each.text]
    room = max(context - 2 * _ANSWER_TOKENS, _ANSWER_TOKENS) // 3
    theirs = "\n\n".join(each.text for each in earlier if each.role in ("system", "developer"))
    system = f"{clip(theirs, room)}\n\n{prompt('api.task_rules', mature=mature)}".strip()
    turns, spent = [Turn("user", clip(last.text, room))], 0
    for each in reversed([each for each in earlier if each.role in ("user", "assistant")]):
        if (spent := spent + tokens(each.text)) > room:
            break
        turns.insert(0, Turn("user" if each.role == "user" else "assistant", each.text))
    return Request("reply", (Turn("system", system), *turns), _ANSWER_TOKENS, 0.3, circle=circle)
