"""Replays 200 turns of a real chat at the default settings, and measures what the replies would cost.

    python -m evals.reply_cost LOG...

A loopback endpoint answers with what the other person really said, and never calls a tool. Summaries fill
their budget, and the critic passes what it is sent.
Dreams run between scenes, and their calls are not counted. Tokens are Dreamkin's own estimate,
over the whole request, tools included.

The calls include summaries, the critic and the safety screen's questions. The cacheable share is the part of
a prompt that is an exact prefix of the one before.
"""

import asyncio
import json
import statistics
import sys
from collections import Counter
from itertools import pairwise, takewhile
from pathlib import Path

from dreamkin_bot.chat.reply.review.critic import Critique
from dreamkin_bot.runtime.library.app import App
from dreamkin_memory.base.text import tokens
from evals.reply_bench import in_turns, read_chat
from evals.scratch import EMBEDDER, scratch_installation
from tests.support.model_server import Asked, ModelServer

TURNS = 200


def as_cached(asked: Asked) -> str:
    """A request in the order in which providers cache it: tools, then messages."""
    return json.dumps(asked.body.get("tools", ""), separators=(",", ":")) + asked.text


def shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


async def replay(log: Path, server: ModelServer) -> int:
    person, lines = read_chat(log)
    turns = in_turns(lines)
    pairs = [(said, answer) for said, answer in pairwise(turns) if said.speaker == person][:TURNS]

    server.summary = lambda asked: f"Summary {len(server.asked)}. " + "They talked of this and that. " * 30
    server.Critique = lambda asked: json.dumps({key: {"score": 5} for key in Critique.model_fields})
    model = {"model__base_url": f"{server.url}/v1", "model__name": "replay"}
    async with scratch_installation(EMBEDDER, **model) as installation:
        chat = App(installation).chat(person, "Wren")
        for said, answer in pairs:
            installation.clock = lambda now=said.said_at: now
            await installation.dreams.dream()
            server.reply = lambda asked, text=answer.text: text
            await chat.say(said.text)
    return len(pairs)


def main(log: Path) -> None:
    with ModelServer() as server:
        replies = asyncio.run(replay(log, server))
    calls = [
        asked for asked in server.asked if asked.purpose in ("reply", "summary", "Judgement", "Critique")
    ]
    prompts = [as_cached(asked) for asked in calls if asked.purpose == "reply"]
    shared = [shared_start(before, prompt) / len(prompt) for before, prompt in pairwise(prompts)]
    sizes = list(map(tokens, prompts))
    purposes = dict(Counter(asked.purpose for asked in calls))
    print(f"{replies} replies, {len(calls) / replies:.3f} calls each: {purposes}")
    print(f"prompt tokens: median {statistics.median(sizes):.0f}, largest {max(sizes)}")
    print(f"exact prefix of the prompt before: {statistics.mean(shared):.1%} on average")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(Path(name).name)
        main(Path(name))
