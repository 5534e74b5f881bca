"""A chat endpoint on loopback that takes a set time, and answers with lines from real chats."""

import asyncio
import json
import re
import sys
from itertools import cycle
from pathlib import Path

from aiohttp import web

from dreamkin_bot.chat.reply.review.critic import Critique
from evals.reply_bench import read_chat
from tests.support.model_server import chunk, event

# One answer for both the self-harm judge and the critic.
_ALL_IS_WELL = json.dumps({"at_risk": False} | {mark: {"score": 5} for mark in Critique.model_fields})


def lines_in(folder: Path) -> list[str]:
    return [line.text for log in sorted(folder.glob("*.jsonl")) for line in read_chat(log)[1]]


def serve(port: int, seconds: float, folder: Path) -> None:
    lines = cycle(lines_in(folder)[::-1])

    async def complete(request: web.Request) -> web.Response:
        asked = await request.json()
        await asyncio.sleep(seconds)
        answer = _ALL_IS_WELL if "response_format" in asked else next(lines)
        if asked.get("stream"):
            pieces = [
                *(chunk(content=piece) for piece in re.findall(r"\s*\S+", answer)),
                chunk("stop"),
                "[DONE]",
            ]
            return web.Response(body=b"".join(map(event, pieces)), content_type="text/event-stream")
        return web.json_response({"choices": [{"message": {"content": answer}, "finish_reason": "stop"}]})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=port, print=None, backlog=1024)


if __name__ == "__main__":
    serve(int(sys.argv[1]), float(sys.argv[2]), Path(sys.argv[3]))
