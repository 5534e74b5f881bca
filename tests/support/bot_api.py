"""The part of the Telegram Bot API that Dreamkin uses, with its limits and its way of acknowledging."""

import itertools
import json
import threading
import time
from urllib.parse import parse_qsl

from tests.support.loopback import Loopback

TOKEN = "4242:test-token"
BOT = {"id": 4242, "is_bot": True, "first_name": "Dreamkin", "username": "dreamkin_bot"}


def refusal(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return status, body | ({"parameters": parameters} if parameters else {})


class BotApi(Loopback):
    def __init__(self):
        super().__init__()
        self.unacknowledged = []
        self.sent = []
        self.actions = []
        self.commands = []
        self.refusals = []  # answers to the next sendMessage calls
        self._ids = itertools.count(1)
        self._arrived = threading.Condition()

    def say(self, user_id, name, text, chat=None):
        user = {"id": user_id, "is_bot": False, "first_name": name}
        message = self._message(chat or {"id": user_id, "type": "private"}, user, text)
        self.deliver(message)
        return message

    def deliver(self, message):
        with self._arrived:
            self.unacknowledged.append({"update_id": next(self._ids), "message": message})
            self._arrived.notify_all()

    def texts_to(self, chat_id):
        return [message["text"] for message in self.sent if message["chat"]["id"] == chat_id]

    def answer(self, path, headers, body):
        _, token, method = path.split("/")
        if token != f"bot{TOKEN}":
            return refusal(401, "Unauthorized")
        result = getattr(self, f"_{method.lower()}")(**dict(parse_qsl(body.decode())))
        return result if isinstance(result, tuple) else (200, {"ok": True, "result": result})

    def _message(self, chat, sender, text):
        head = {"message_id": next(self._ids), "date": int(time.time())}
        return head | {"chat": chat, "from": sender, "text": text}

    def _getme(self):
        return BOT

    def _setmycommands(self, commands):
        self.commands = json.loads(commands)
        return True

    def _getupdates(self, offset=0, timeout=0, allowed_updates=None):
        with self._arrived:
            self.unacknowledged = [each for each in self.unacknowledged if each["update_id"] >= int(offset)]
            self._arrived.wait_for(lambda: self.unacknowledged, min(float(timeout), 0.5))
            return self.unacknowledged[:100]

    def _sendchataction(self, chat_id, action):
        self.actions.append((int(chat_id), action))
        return True

    def _sendmessage(self, chat_id, text=""):
        if self.refusals:
            return self.refusals.pop(0)
        if not 1 <= len(text.strip().encode("utf-16-le")) // 2 <= 4096:
            return refusal(400, "Bad Request: message is empty or too long")
        self.sent.append(self._message({"id": int(chat_id), "type": "private"}, BOT, text))
        return self.sent[-1]
