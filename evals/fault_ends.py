"""The far ends of a fault run: a Telegram that is slow to answer, and a model that often fails."""

import itertools
import random
import re
import threading
import time
from dataclasses import dataclass
from email.message import Message

from tests.support.bot_api import BotApi
from tests.support.model_server import Asked, ModelServer

MARK = re.compile(r"Zq\d+x\d+")  # a word that is in one message and no other
OPERATOR = 900
_SEND_SECONDS = 0.05
_MOVING_ON = 0.25  # to another place, so that messages come in runs of four on average
_LONG_AGO = 2 * 3600  # seconds


@dataclass(frozen=True)
class Talk:
    chat: int
    mark: str


def _cut_off(headers: Message, body: bytes) -> bool:
    """Whether its sender was killed half way through the request."""
    return len(body) < int(headers.get("content-length", 0))


class SlowTelegram(BotApi):
    """It shows a message and only then answers, as the real one does. A kill can fall between the two."""

    def __init__(self, places: int) -> None:
        super().__init__()
        self.people = list(range(1001, 1001 + places - places // 5))
        self.said: list[Talk] = []
        self._place = 0
        self.sending = threading.Event()
        for number in range(places // 5):
            chat = -1_000_000_000_001 - number
            self.groups[chat] = {"id": chat, "type": "supergroup", "title": f"Group {number}"}
            self.members |= {(chat, person): "member" for person in self.people}
            self.members[chat, OPERATOR] = "creator"

    def talk(self, dice: random.Random) -> None:
        """Messages are dated hours back, so that their scenes have ended and are dreamt during the run."""
        chats = [*self.people, *self.groups]
        place = self._place = dice.randrange(len(chats)) if dice.random() < _MOVING_ON else self._place
        chat, mark = chats[place], f"Zq{place}x{len(self.said)}"
        person = chat if chat > 0 else dice.choice(self.people)
        self.said.append(Talk(chat, mark))
        text = f"Wren, my dog is called {mark}" if dice.random() < 0.2 else f"Wren, say {mark}"
        date = int(time.time()) - _LONG_AGO
        self.say(person, f"Person{person}", text, self.groups.get(chat), date=date)

    def await_a_send(self) -> None:
        """Return while a message has been shown and its sender has not been told, if that comes soon."""
        self.sending.clear()
        self.sending.wait(10)

    def answer(self, path: str, headers: Message, body: bytes) -> object:
        if _cut_off(headers, body):
            return 400, {}
        answer = super().answer(path, headers, body)
        if path.endswith("/sendMessage"):
            self.sending.set()
            time.sleep(_SEND_SECONDS)
        return answer


class FlakyModel(ModelServer):
    """Each reply has a number of its own, and names the messages that it was asked to answer."""

    def __init__(self, seconds: float, failing: float) -> None:
        super().__init__()
        self.seconds, self.failing = seconds, failing
        self.calls = self.failed = 0
        self._dice, self._numbers = random.Random(1), itertools.count(1)
        self.reply = self._name_them

    def _name_them(self, asked: Asked) -> str:
        return (
            f"Reply {next(self._numbers)} to {' '.join(MARK.findall(asked.last.rpartition('</notes>')[2]))}."
        )

    def answer(self, path: str, headers: Message, body: bytes) -> object:
        if _cut_off(headers, body):
            return 400, {}
        if path.endswith("/chat/completions"):
            self.calls += 1
            time.sleep(self.seconds)
            if self._dice.random() < self.failing:
                self.failed += 1
                return 503, {"error": {"message": "overloaded"}}
        answer = super().answer(path, headers, body)
        self.asked.clear()
        self.embedded.clear()
        return answer
