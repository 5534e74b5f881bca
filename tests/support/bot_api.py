"""The part of the Telegram Bot API that Dreamkin uses, with its limits and its way of acknowledging."""

import email
import itertools
import json
import re
import threading
import time
from urllib.parse import parse_qsl, unquote

from tests.support.loopback import Loopback

TOKEN = "4242:test-token"
BOT = {"id": 4242, "is_bot": True, "first_name": "Dreamkin", "username": "dreamkin_bot"}


def refusal(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return status, body | ({"parameters": parameters} if parameters else {})


def user(user_id, name, is_bot=False):
    return {"id": user_id, "is_bot": is_bot, "first_name": name}


def units(text):
    return len(text.encode("utf-16-le")) // 2


class BotApi(Loopback):
    def __init__(self):
        super().__init__()
        self.unacknowledged = []
        self.sent = []  # as they stand now, edits included
        self.shown = []  # each sending and each edit, in order
        self.drafts = []  # each (chat, draft, text), in order
        self.actions = []
        self.deleted = []
        self.reactions = []
        self.menus = {}
        self.descriptions = {}  # of commands, by language
        self.languages = {}  # of each user's app
        self.alerts = []
        self.groups = {}
        self.members = {}  # a status for each (group, user)
        self.moved = {}
        self.closed_dms = set()
        self.files = {}
        self.downloads = []
        self.documents = {}  # those that the bot has sent
        self.refusals = []  # answers to the next sendMessage calls
        self.faults = {}  # an answer to every call of a method
        self._ids = itertools.count(1)
        self._arrived = threading.Condition()

    def say(self, user_id, name, text, chat=None, **more):
        message = self._message(chat or self._chat(user_id), self.user(user_id, name), text) | more
        self.deliver(message)
        return message

    def user(self, user_id, name):
        return user(user_id, name) | {"language_code": self.languages.get(user_id)}

    def react(self, user_id, name, message, emoji):
        event = {key: message[key] for key in ("chat", "message_id", "date")}
        change = {"old_reaction": [], "new_reaction": [{"type": "emoji", "emoji": emoji}]}
        self.deliver(event | change | {"user": self.user(user_id, name)}, "message_reaction")

    def deliver(self, event, kind="message"):
        with self._arrived:
            self.unacknowledged.append({"update_id": next(self._ids), kind: event})
            self._arrived.notify_all()

    def click_button(self, user_id, name, message, data):
        query = {
            "id": "1",
            "from": self.user(user_id, name),
            "chat_instance": "1",
            "message": message,
            "data": data,
        }
        self.deliver(query, "callback_query")

    def upload(self, data, size=None):
        name = f"file{next(self._ids)}"
        self.files[name] = data
        return {"file_id": name, "file_unique_id": name, "file_size": size or len(data)}

    def texts_to(self, chat_id):
        return [message["text"] for message in self.sent if message["chat"]["id"] == chat_id]

    def answer(self, path, headers, body):
        *_, token, method = unquote(path).split("/")
        if token != f"bot{TOKEN}":
            return refusal(401, "Unauthorized")
        if path.startswith("/file/"):
            self.downloads.append(method)
            return 200, self.files[method]
        if method in ("sendDocument", "sendVoice"):
            return self._take_file(method.removeprefix("send").lower(), headers, body)
        result = self.faults.get(method) or getattr(self, f"_{method.lower()}")(
            **dict(parse_qsl(body.decode()))
        )
        return result if isinstance(result, tuple) else (200, {"ok": True, "result": result})

    def _take_file(self, kind, headers, body):
        form = email.message_from_bytes(f"content-type: {headers['content-type']}\n\n".encode() + body)
        parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
        self.documents[parts[kind].get_filename()] = parts[kind].get_payload(decode=True)
        return 200, {
            "ok": True,
            "result": self._message(self._chat(parts["chat_id"].get_payload()), BOT, None),
        }

    def _chat(self, chat_id):
        return dict(self.groups.get(int(chat_id)) or {"id": int(chat_id), "type": "private"})

    def _message(self, chat, sender, text):
        head = {"message_id": next(self._ids), "date": int(time.time()), "chat": dict(chat), "from": sender}
        return head | ({"text": text} if text else {})

    def _getme(self):
        return BOT

    def _setmycommands(self, commands, scope, language_code=None):
        menu = json.loads(commands)
        if not all(re.fullmatch("[a-z0-9_]{1,32}", each["command"]) and each["description"] for each in menu):
            return refusal(400, "Bad Request: BOT_COMMAND_INVALID")
        self.descriptions[language_code] = {each["command"]: each["description"] for each in menu}
        self.menus[json.loads(scope)["type"]] = [each["command"] for each in menu]
        return True

    def _getupdates(self, offset=0, timeout=0, allowed_updates=None):
        with self._arrived:
            self.unacknowledged = [each for each in self.unacknowledged if each["update_id"] >= int(offset)]
            self._arrived.wait_for(lambda: self.unacknowledged, min(float(timeout), 0.5))
            return self.unacknowledged[:100]

    def _getchat(self, chat_id):
        kinds = (
            "unlimited_gifts",
            "limited_gifts",
            "unique_gifts",
            "premium_subscription",
            "gifts_from_channels",
        )
        details = {
            "accent_color_id": 0,
            "max_reaction_count": 1,
            "accepted_gift_types": dict.fromkeys(kinds, False),
        }
        return self._chat(chat_id) | details

    def _getchatmember(self, chat_id, user_id):
        status = self.members.get((int(chat_id), int(user_id)), "left")
        return {"status": status, "user": user(int(user_id), "Someone")} | (
            {"is_anonymous": False} if status == "creator" else {}
        )

    def _getchatadministrators(self, chat_id):
        everyone = (self._getchatmember(chat, each) for chat, each in self.members if chat == int(chat_id))
        return [each for each in everyone if each["status"] == "creator"]

    def _getfile(self, file_id):
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": file_id}

    def _sendchataction(self, chat_id, action, message_thread_id=None):
        self.actions.append((int(chat_id), action))
        return True

    def _answercallbackquery(self, callback_query_id, text=None, show_alert=None):
        if text and len(text) > 200:
            return refusal(400, "Bad Request: MESSAGE_TOO_LONG")
        self.alerts += [text] if text else []
        return True

    def _setmessagereaction(self, chat_id, message_id, reaction):
        self.reactions += [(int(message_id), each["emoji"]) for each in json.loads(reaction)]
        return True

    def _deletemessage(self, chat_id, message_id):
        self.deleted.append(int(message_id))
        return True

    def _sendmessagedraft(self, chat_id, draft_id, text="", message_thread_id=None, entities="[]"):
        if self._chat(chat_id)["type"] != "private" or not int(draft_id):
            return refusal(400, "Bad Request: TEXTDRAFT_PEER_INVALID")
        if fault := text and self._fault_in(text, json.loads(entities), {}):
            return fault
        self.drafts.append((int(chat_id), int(draft_id), text))
        return True

    def _sendmessage(
        self,
        chat_id,
        text="",
        message_thread_id=None,
        entities="[]",
        reply_markup="{}",
        link_preview_options=None,
        reply_parameters=None,
    ):
        chat, markup = self._chat(chat_id), json.loads(reply_markup)
        if self.refusals:
            return self.refusals.pop(0)
        if chat["id"] in self.moved:
            return refusal(
                400, "Bad Request: group chat was upgraded", migrate_to_chat_id=self.moved[chat["id"]]
            )
        if chat["id"] in self.closed_dms:
            return refusal(403, "Forbidden: bot can't initiate conversation with a user")
        if message_thread_id and (not chat.get("is_forum") or message_thread_id == "1"):
            return refusal(400, "Bad Request: message thread not found")
        if fault := self._fault_in(text, json.loads(entities), markup):
            return fault
        message = self._message(chat, BOT, text) | {"entities": json.loads(entities)}
        if message_thread_id:
            message |= {"message_thread_id": int(message_thread_id), "is_topic_message": True}
        if reply_parameters:
            message["answers"] = json.loads(reply_parameters)["message_id"]
        if "inline_keyboard" in markup:
            message["reply_markup"] = markup
        self.sent.append(message)
        self.shown.append(dict(message))
        return message

    def _editmessagetext(
        self, chat_id, message_id, text, entities="[]", reply_markup="{}", link_preview_options=None
    ):
        (message,) = [each for each in self.sent if each["message_id"] == int(message_id)]
        markup = json.loads(reply_markup)
        if message["message_id"] in self.deleted:
            return refusal(400, "Bad Request: message to edit not found")
        if (text, markup) == (message["text"], message.get("reply_markup", {})):
            return refusal(400, "Bad Request: message is not modified")
        if fault := self._fault_in(text, json.loads(entities), markup):
            return fault
        message.pop("reply_markup", None)
        message.update(
            {"text": text, "entities": json.loads(entities)} | ({"reply_markup": markup} if markup else {})
        )
        self.shown.append(dict(message))
        return message

    def _fault_in(self, text, entities, markup):
        if not 1 <= units(text.strip()) <= 4096:
            return refusal(400, "Bad Request: message is empty or too long")
        if len(entities) > 100 or any(each["offset"] + each["length"] > units(text) for each in entities):
            return refusal(400, "Bad Request: can't parse entities")
        if any(
            len(key["callback_data"].encode()) > 64
            for row in markup.get("inline_keyboard", ())
            for key in row
        ):
            return refusal(400, "Bad Request: BUTTON_DATA_INVALID")
        return None
