"""A Discord on loopback for the fault runs, and a way to run `dreamkin` against it.

    python -m evals.fault_discord URL ARGUMENTS

It has one server with a few channels, and DMs. Like the real one, it does not tell a new session what it
missed, and it drops a repeated nonce except from a webhook.
"""

import asyncio
import itertools
import json
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Self

import discord
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from evals.fault_ends import OPERATOR, SEND_SECONDS, Talkers

Json = dict[str, Any]

TOKEN = "discord-test-token"
_BOT, _SERVER = 77, 7000
_DM = 10**6  # added to a person's id, for that of their DM
_JOINED = "2020-01-01T00:00:00+00:00"
_ALL = str(discord.Permissions.all().value)


def _user(number: int) -> Json:
    name = {"username": f"Person{number}", "discriminator": "0", "avatar": None}
    return name | {"id": str(number), "bot": number == _BOT}


def _member(number: int) -> Json:
    return {"user": _user(number), "roles": [], "joined_at": _JOINED, "flags": 0, "permissions": _ALL}


def _channel(number: int) -> Json:
    if number > _DM:
        return {"id": str(number), "type": 1, "recipients": [_user(number - _DM)]}
    return {"id": str(number), "type": 0, "guild_id": str(_SERVER), "name": f"room{number}", "position": 0}


def _webhook(channel: int) -> Json:
    """It has its channel's id."""
    ids = {"id": str(channel), "channel_id": str(channel), "guild_id": str(_SERVER)}
    return ids | {"type": 1, "token": "hook", "name": "Dreamkin", "user": _user(_BOT)}


def _json(body: object, status: int = 200) -> web.Response:
    """discord.py reads JSON only if the type names no character set."""
    return web.Response(body=json.dumps(body).encode(), status=status, content_type="application/json")


class SlowDiscord(Talkers):
    """It shows a message and only then answers. A kill can fall between the two."""

    def __init__(self, places: int) -> None:
        people, rooms = range(2001, 2001 + places - places // 5), range(7001, 7001 + places // 5)
        super().__init__(list(people), list(rooms))
        self._history: dict[int, dict[str, Json]] = defaultdict(dict)  # by channel, oldest first
        self._nonces: dict[str, Json] = {}
        self._sessions: list[asyncio.Queue[tuple[str, Json]]] = []
        self._last_id = self._commands_answered = 0
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(self._application(), access_log=None, shutdown_timeout=0)

    def __enter__(self) -> Self:
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    @property
    def connected(self) -> bool:
        return bool(self._sessions)

    def open_places(self) -> None:
        """Say hello in each DM too: Discord gives a bot no way to list those that it has never heard from."""
        for room in self.rooms:
            self._loop.call_soon_threadsafe(self._switch_on, room)
        for person in self.people:
            self.post(person, person, "hello")

    def are_places_open(self) -> bool:
        greeted = {chat for chat, _ in self.shown_texts()}.issuperset(self.people)
        return greeted and self._commands_answered >= len(self.rooms)

    def post(self, chat: int, person: int, text: str) -> None:
        channel = chat if chat in self.rooms else chat + _DM
        self._loop.call_soon_threadsafe(self._add, channel, person, text)

    def shown_texts(self) -> list[tuple[int, str]]:
        return [
            (channel % _DM, each["content"])
            for channel, messages in list(self._history.items())
            for each in list(messages.values())
            if each["author"]["bot"]
        ]

    def _new_id(self) -> str:
        self._last_id = max(self._last_id + 1, discord.utils.time_snowflake(datetime.now(UTC)))
        return str(self._last_id)

    def _tell(self, event: str, data: Json) -> None:
        for session in self._sessions:
            session.put_nowait((event, data))

    def _message(self, channel: int, author: int, text: str) -> Json:
        return (
            {"id": self._new_id(), "channel_id": str(channel), "author": _user(author), "content": text}
            | {"timestamp": datetime.now(UTC).isoformat(), "edited_timestamp": None, "type": 0}
            | {name: [] for name in ("attachments", "embeds", "mentions", "mention_roles")}
            | dict.fromkeys(("pinned", "tts", "mention_everyone"), False)
        )

    def _add(self, channel: int, author: int, text: str, **more: str) -> Json:
        message = self._message(channel, author, text) | more
        self._history[channel][message["id"]] = message
        where = {"guild_id": str(_SERVER), "member": _member(author)} if channel < _DM else {}
        self._tell("MESSAGE_CREATE", message | where)
        return message

    def _switch_on(self, room: int) -> None:
        place = {"name": "place", "type": 1, "options": [{"name": "action", "type": 3, "value": "on"}]}
        self._tell(
            "INTERACTION_CREATE",
            {"id": self._new_id(), "application_id": str(_BOT), "type": 2, "token": "command", "version": 1}
            | {"guild_id": str(_SERVER), "channel": _channel(room), "member": _member(OPERATOR)}
            | {"data": {"id": "1", "name": "admin", "type": 1, "options": [place]}}
            | {"attachment_size_limit": 0},
        )

    def _application(self) -> web.Application:
        def fixed(answer: Callable[..., object]) -> Handler:
            async def handle(request: web.Request) -> web.Response:
                return _json(answer(*map(int, request.match_info.values())))

            return handle

        limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
        about = {"id": str(_BOT), "owner": _user(OPERATOR), "icon": None, "flags": 0}
        about |= dict.fromkeys(("name", "description", "verify_key"), "Dreamkin")
        about |= dict.fromkeys(("bot_public", "bot_require_code_grant"), False)
        application = web.Application()
        application.add_routes(
            [
                web.get("/", self._session),
                web.get("/users/@me", fixed(lambda: _user(_BOT))),
                web.get("/oauth2/applications/@me", fixed(lambda: about)),
                web.put("/applications/{id}/commands", fixed(lambda _: [])),
                web.get(
                    "/gateway/bot",
                    fixed(lambda: {"url": self.url, "shards": 1, "session_start_limit": limit}),
                ),
                web.get("/guilds/{server}/members/{id}", fixed(lambda _, number: _member(number))),
                web.get("/channels/{id}", fixed(_channel)),
                web.post("/channels/{id}/typing", fixed(lambda _: {})),
                web.get("/channels/{id}/webhooks", fixed(lambda channel: [_webhook(channel)])),
                web.post("/users/@me/channels", self._open_dm),
                web.get("/channels/{channel}/messages", self._list),
                web.post("/channels/{channel}/messages", self._send),
                web.route("*", "/channels/{channel}/messages/{message}", self._change),
                web.post("/webhooks/{channel}/hook", self._send),
                web.route("*", "/webhooks/{channel}/hook/messages/{message}", self._change),
                web.post("/interactions/{id}/command/callback", fixed(lambda n: {"interaction": {"id": n}})),
                web.route("*", "/webhooks/{id}/command{rest:.*}", self._answer_command),
            ]
        )
        return application

    async def _session(self, request: web.Request) -> web.WebSocketResponse:
        socket, events = web.WebSocketResponse(), asyncio.Queue[tuple[str, Json]]()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41_250}})

        async def pass_on() -> None:
            for number in itertools.count(1):
                event, data = await events.get()
                await socket.send_json({"op": 0, "t": event, "s": number, "d": data})

        passing = asyncio.create_task(pass_on())
        try:
            async for frame in socket:
                operation = json.loads(frame.data)["op"]
                if operation == 2:
                    self._greet(events)
                elif operation in (1, 6):  # a heartbeat is acknowledged, and a resumption refused
                    await socket.send_json({"op": 11} if operation == 1 else {"op": 9, "d": False})
        finally:
            self._sessions = [each for each in self._sessions if each is not events]
            passing.cancel()
            await asyncio.gather(passing, return_exceptions=True)
        return socket

    def _greet(self, events: asyncio.Queue[tuple[str, Json]]) -> None:
        session = {"session_id": self._new_id(), "resume_gateway_url": self.url, "shard": [0, 1]}
        known = {"user": _user(_BOT), "guilds": [{"id": str(_SERVER), "unavailable": True}]}
        events.put_nowait(("READY", session | known | {"application": {"id": str(_BOT), "flags": 0}}))
        server = {"id": str(_SERVER), "name": "Club", "owner_id": str(OPERATOR), "unavailable": False}
        server |= {"roles": [{"id": str(_SERVER), "name": "@everyone", "permissions": _ALL}]}
        server |= {"channels": [_channel(room) for room in self.rooms], "members": [_member(_BOT)]}
        events.put_nowait(("GUILD_CREATE", server))
        self._sessions.append(events)

    async def _open_dm(self, request: web.Request) -> web.Response:
        return _json(_channel(int((await request.json())["recipient_id"]) + _DM))

    async def _answer_command(self, request: web.Request) -> web.Response:
        self._commands_answered += 1
        return _json(self._message(self.rooms[0], _BOT, ""))

    async def _list(self, request: web.Request) -> web.Response:
        before = int(request.query.get("before", 1 << 63))
        newest = reversed(self._history[int(request.match_info["channel"])].values())
        return _json([each for each in newest if int(each["id"]) < before][: int(request.query["limit"])])

    async def _send(self, request: web.Request) -> web.Response:
        channel, body = int(request.match_info["channel"]), await request.json()
        hooked = {"webhook_id": str(channel), "application_id": str(_BOT)} if "hook" in request.path else {}
        nonce = not hooked and body.get("enforce_nonce") and body["nonce"]
        message = self._nonces.get(nonce) or self._add(channel, _BOT, body["content"], **hooked)
        if nonce:
            self._nonces[nonce] = message
        self.sending.set()
        await asyncio.sleep(SEND_SECONDS)
        return _json(message)

    async def _change(self, request: web.Request) -> web.Response:
        messages, message = self._history[int(request.match_info["channel"])], request.match_info["message"]
        if message not in messages:
            return _json({"code": 10008, "message": "Unknown Message"}, 404)
        if request.method == "PATCH":
            messages[message]["content"] = (await request.json())["content"]
            self.edits += 1
        return _json(messages.pop(message) if request.method == "DELETE" else messages[message])


if __name__ == "__main__":
    from dreamkin_bot.cli import main

    discord.http.Route.BASE = sys.argv[1]
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = URL(sys.argv[1])
    sys.exit(main(sys.argv[2:]))
