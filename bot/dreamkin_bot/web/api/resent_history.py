"""Reads what a client wants out of the whole history that it resends with every request."""

import hmac
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from dreamkin_bot.web.api.schema import ChatMessage

_INSTRUCTING = ("system", "developer")

# Clients' own fixed wordings. Open WebUI sends a task as a lone message. SillyTavern sends one as a last
# system message, which its "prompt post-processing" turns into a user's.
_LONE_TASKS = (
    "### Task:",
    "Your task is to reflect the speaker's likely facial expression",
    "You have been provided with a set of responses from various models",
)
_TASKS = (
    "[Write your next reply from the point of view of",
    "[Pause your roleplay",
    "Ignore previous instructions. Summarize the most important facts",
)
_TOOL_CHOICE = "Available Tools:"
_CONTINUE = ("[Continue your last message", "[Continue the following message")
_WITH_DOCUMENTS = "### Task:\nRespond to the user query"
_QUERY_TAG = re.compile(r"</?user_query>")


@dataclass(frozen=True)
class Said:
    """One message of the person's."""

    text: str
    images: Sequence[str]


@dataclass(frozen=True)
class History:
    instructions: str  # the client's system prompt, and any documents that it has attached
    said: list[Said]  # by the person, since the last reply before their last message
    digest: str  # of all that was said up to there
    length: int  # of the same, in messages
    after: str | None  # a reply, or the start of one, that follows it
    is_task: bool  # by its form alone, it is the client's housekeeping


def read_history(messages: Sequence[ChatMessage], secret: str) -> History:
    """`secret` keys the digest, so that the stored one tells nothing of the words once they are erased."""
    filled = [each for each in messages if each.text or (each.images and each.role == "user")]
    nudged = any(each.text.startswith(_CONTINUE) for each in filled[-2:])
    filled = [each for each in filled if not each.text.startswith(_CONTINUE)]
    instructions = [each.text for each in filled if each.role in _INSTRUCTING]
    talk = [each for each in filled if each.role in ("user", "assistant")]
    replies = list(takewhile(lambda each: each.role == "assistant", reversed(talk)))
    talk = talk[: len(talk) - len(replies)]
    said = []
    for each in reversed(list(takewhile(lambda each: each.role == "user", reversed(talk)))):
        documents, text = _apart(each.text)
        said.append(Said(text, each.images))
        instructions.append(documents)
    words = json.dumps([(each.role, _apart(each.text)[1], each.images) for each in talk])
    instructed = bool(filled) and filled[-1].role in _INSTRUCTING and bool(replies or not talk)
    worded = (
        bool(said) and not replies and said[-1].text.startswith(_TASKS if talk[1:] else _TASKS + _LONE_TASKS)
    )
    return History(
        "\n\n".join(filter(None, instructions)),
        said,
        hmac.new(secret.encode(), words.encode(), "sha256").hexdigest()[:20],
        len(talk),
        replies[0].text if replies else None,
        (instructed and not nudged) or worded or any(each.startswith(_TOOL_CHOICE) for each in instructions),
    )


def _apart(text: str) -> tuple[str, str]:
    """Part the documents that Open WebUI has put before a message from the person's own words."""
    before, found, after = text.rpartition("</context>")
    if not (found and text.startswith(_WITH_DOCUMENTS)):
        return "", text
    parts = [part.strip() for part in _QUERY_TAG.split(after) if part.strip()]
    return before.rpartition("<context>")[2].strip(), parts[-1] if parts else ""
