"""ChatGPT's exports, in which each conversation is a tree of the answers tried."""

import json
import re
from collections.abc import Iterator

from pydantic import Field

from dreamkin_bot.transfer.documents import Document
from dreamkin_bot.transfer.entries import Entry, Options, Side, Skip
from dreamkin_bot.transfer.formats.json_stream import Record, records, understanding
from dreamkin_bot.transfer.formats.timestamps import read_time
from dreamkin_memory import name_key

_SIDES = {"user": ("User", Side.USER), "assistant": ("ChatGPT", Side.ASSISTANT)}
# What the app shows as a chip, a link or a panel: its kind, then its fields. One may have been cut off.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*)\ue201|\ue200([^\ue200\ue201\n]*)")
_LEFTOVER = re.compile("[\ue200-\ue206]|【\\d{1,4}(?::\\d{1,4})?†[^【】\n]{0,200}】")
_LINKS = ("url", "link", "link_title", "video")


class _Author(Record):
    role: str = ""


class _Part(Record):
    text: str = ""  # what was said aloud, in voice mode


class _Content(Record):
    content_type: str = "text"
    parts: list[str | _Part | None] = Field(default_factory=list)


class _Metadata(Record):
    is_visually_hidden_from_conversation: bool = False


class _Message(Record):
    id: str = Field("", max_length=100)
    author: _Author = _Author()
    create_time: str = ""
    content: _Content = _Content()
    metadata: _Metadata = _Metadata()
    recipient: str = "all"  # or else a tool

    @property
    def spoken(self) -> bool:
        return (
            self.author.role in _SIDES
            and self.recipient == "all"
            and self.content.content_type in ("text", "multimodal_text")
            and not self.metadata.is_visually_hidden_from_conversation
        )

    @property
    def words(self) -> str:
        parts = (part if isinstance(part, str) else part.text for part in self.content.parts if part)
        return _LEFTOVER.sub("", _WIDGET.sub(_as_read, "\n".join(filter(None, parts))))


def _as_read(widget: re.Match[str]) -> str:
    """The words that a widget puts in its sentence: an entity's name, a link's title, or none."""
    kind, _, rest = str(widget[1] or widget[2] or "").partition("\ue202")
    shown = rest.partition("\ue202")[0]
    if not (kind in _LINKS or kind.endswith(("entity", "product"))):
        return ""
    if kind in _LINKS or not shown.startswith(("[", "{")):
        return shown
    try:
        fields = json.loads(shown[:2000])
    except (ValueError, RecursionError):
        return ""
    names = fields[1:2] or fields if isinstance(fields, list) else [fields.get("name")]
    return names[0] if names and isinstance(names[0], str) else ""


class _Node(Record):
    parent: str | None = None
    message: _Message | None = None


class _Conversation(Record):
    title: str = ""
    create_time: str = ""
    mapping: dict[str, _Node]
    current_node: str | None = None
    is_do_not_remember: bool = False

    def branch(self) -> list[_Message]:
        """The messages that were left showing, oldest first. Failing a mark, those of the last leaf."""
        at = self.current_node
        if at not in self.mapping:
            parents = {node.parent for node in self.mapping.values()}
            at = next((key for key in reversed(self.mapping) if key not in parents), None)
        walked: dict[str, _Node] = {}
        while at in self.mapping and at not in walked:
            walked[at] = self.mapping[at]
            at = walked[at].parent
        return [node.message for node in reversed(walked.values()) if node.message]


def read(document: Document, options: Options) -> Iterator[Entry | Skip]:
    alone = document.head().startswith("{")
    for number, (_, raw) in enumerate(records(document, "" if alone else "*"), start=1):
        origin = f"{document}, conversation {number}"
        with understanding(origin):
            yield from _entries(_Conversation.model_validate(raw), origin, options)


def _entries(conversation: _Conversation, origin: str, options: Options) -> Iterator[Entry | Skip]:
    total = sum(node.message is not None for node in conversation.mapping.values())
    if conversation.is_do_not_remember:
        yield from [Skip.PRIVATE] * total
        return
    if options.chat and name_key(options.chat) != name_key(conversation.title):
        yield from [Skip.OTHER_CHAT] * total
        return
    branch = conversation.branch()
    yield from [Skip.REPLACED] * (total - len(branch))
    time, latest = conversation.create_time, None
    for message in branch:
        if not message.spoken:
            yield Skip.HIDDEN
        elif not message.words.strip():
            yield Skip.MEDIA
        else:
            time = message.create_time or time
            said_at = read_time(time, options.zone, options.dates)
            latest = max(said_at, latest or said_at)  # an answer is sometimes stamped before its question
            name, side = _SIDES[message.author.role]
            yield Entry(origin, message.id, latest, name, message.words, side=side)
