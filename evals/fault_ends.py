"""The far ends of a fault run: a Telegram that is slow to answer, and a model that often fails."""

import itertools
import random
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email.message import Message

from tests.support.bot_api import BotApi
from tests.support.model_server import BREAK, Asked, ModelServer

MARK = re.compile(r"Zq\d+x\d+")  # a word that is in one message and no other
OPERATOR = 900
UNFINISHED = "is on its way."  # how the first sentence of each reply ends; only the second has marks
SEND_SECONDS = 0.05
_MOVING_ON = 0.25  # to another place, so that messages come in runs of four on average
_LONG_AGO = 2 * 3600  # seconds


@dataclass(frozen=True)
class Talk:
    chat: int
    mark: str


def _cut_off(headers: Message, body: bytes) -> bool:
    """Whether its sender was killed half way through the request."""
    return len(body) < int(headers.get("content-length", 0))


class Talkers(ABC):
    """The people on one platform: what they say, and what they are shown. A DM is known by its person."""

    def __init__(self, people: Sequence[int], rooms: Sequence[int]) -> None:
        self.people, self.rooms = people, rooms
        self.said: list[Talk] = []
        self.edits = 0  # of messages and drafts, which is how a reply streams
        self.sending = threading.Event()
        self._current = people[0]

    @abstractmethod
    def open_places(self) -> None: ...

    @abstractmethod
    def are_places_open(self) -> bool: ...

    @abstractmethod
    def post(self, chat: int, person: int, text: str) -> None: ...

    @abstractmethod
    def shown_texts(self) -> list[tuple[int, str]]:
        """The bot's messages as they now stand, each with its chat."""

    def untaken(self) -> set[str]:
        """The marks of the messages that the platform still offers the bot."""
        return set()

    def talk(self, dice: random.Random) -> None:
        if dice.random() < _MOVING_ON:
            self._current = dice.choice([*self.people, *self.rooms])
        chat, mark = self._current, f"Zq{abs(self._current) % 10_000}x{len(self.said)}"
        self.said.append(Talk(chat, mark))
        text = f"Wren, my dog is called {mark}" if dice.random() < 0.2 else f"Wren, say {mark}"
        self.post(chat, chat if chat in self.people else dice.choice(self.people), text)

    def await_a_send(self) -> None:
        """Return while a message has been shown and its sender has not been told, if that comes soon."""
        self.sending.clear()
        self.sending.wait(10)


class SlowTelegram(BotApi, Talkers):
    """It shows a message and only then answers, as the real one does. A kill can fall between the two."""

    def __init__(self, places: int) -> None:
        BotApi.__init__(self)
        rooms = [-1_000_000_000_001 - number for number in range(places // 5)]
        Talkers.__init__(self, range(1001, 1001 + places - len(rooms)), rooms)
        for number, chat in enumerate(rooms):
            self.groups[chat] = {"id": chat, "type": "supergroup", "title": f"Group {number}"}
            self.members |= {(chat, person): "member" for person in self.people}
            self.members[chat, OPERATOR] = "creator"

    def open_places(self) -> None:
        for group in self.groups.values():
            self.say(OPERATOR, "Olive", "/admin place on", group)

    def are_places_open(self) -> bool:
        return {chat for chat, _ in self.shown_texts()}.issuperset(self.rooms)

    def post(self, chat: int, person: int, text: str) -> None:
        """Messages are dated hours back, so that their scenes have ended and are dreamt during the run."""
        self.say(person, f"Person{person}", text, self.groups.get(chat), date=int(time.time()) - _LONG_AGO)

    def shown_texts(self) -> list[tuple[int, str]]:
        gone = set(self.deleted)
        return [
            (each["chat"]["id"], each["text"]) for each in list(self.sent) if each["message_id"] not in gone
        ]

    def untaken(self) -> set[str]:
        return set(MARK.findall(str(list(self.unacknowledged))))

    def answer(self, path: str, headers: Message, body: bytes) -> object:
        if _cut_off(headers, body):
            return 400, {}
        answer = super().answer(path, headers, body)
        if path.endswith("/sendMessage"):
            self.sending.set()
            time.sleep(SEND_SECONDS)
        self.edits += path.endswith(("/sendMessageDraft", "/editMessageText"))
        return answer


class FlakyModel(ModelServer):
    """Each reply has a number of its own, and ends by naming the messages that it was asked to answer.

    Half of its failures are refusals, and half are streams that break off after a sentence.
    """

    def __init__(self, seconds: float, failing: float) -> None:
        super().__init__()
        self.seconds, self.failing = seconds, failing
        self.calls = self.failed = 0
        self._dice, self._numbers = random.Random(1), itertools.count(1)
        self.reply = self._name_them

    def _name_them(self, asked: Asked) -> Iterator[object]:
        number = next(self._numbers)
        yield f"Reply {number} {UNFINISHED} It"
        time.sleep(self.seconds)
        if self._dice.random() < self.failing / 2:
            self.failed += 1
            yield BREAK
        # Without the number between them, a second answer would be taken for a repetition, and never shown.
        marks = MARK.findall(asked.last.rpartition("</notes>")[2])
        yield f" answers {f' r{number} '.join(marks)}"

    def answer(self, path: str, headers: Message, body: bytes) -> object:
        if _cut_off(headers, body):
            return 400, {}
        if path.endswith("/chat/completions"):
            self.calls += 1
            time.sleep(self.seconds / 2)
            if self._dice.random() < self.failing / 2:
                self.failed += 1
                return 503, {"error": {"message": "overloaded"}}
        answer = super().answer(path, headers, body)
        self.asked.clear()
        self.embedded.clear()
        return answer
