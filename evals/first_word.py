"""Measures how soon a reply's first sentence shows, with streaming and without.

    python -m evals.first_word [REPLIES]

The model, on loopback, starts after 0.5 s and writes 300 tokens at 40 a second. The bot has its default
settings and rate limits. Telegram and the embedder are stand-ins on loopback.
"""

import asyncio
import statistics
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass

from dreamkin_bot.runtime.library.app import App
from evals.scratch import scratch
from tests.support.bot_api import TOKEN, BotApi
from tests.support.model_server import Asked, ModelServer
from tests.support.telegram_stage import TelegramStage
from tests.support.waiting import until

START_SECONDS, TOKENS, TOKENS_A_SECOND, SENTENCE = 0.5, 300, 40, 12
_REST_SECONDS = 4  # so that one reply's rate limit does not hold up the next


@dataclass
class SlowModel:
    replies: int = 0
    first_sentence_at: float = 0

    @property
    def opening(self) -> str:
        return f"r{self.replies}w1 "

    def __call__(self, asked: Asked) -> Iterator[str]:
        began = time.monotonic() + START_SECONDS
        for number in range(1, TOKENS + 1):
            time.sleep(max(began + number / TOKENS_A_SECOND - time.monotonic(), 0))
            if number == SENTENCE:
                self.first_sentence_at = time.monotonic()
            yield f" r{self.replies}w{number}{'' if number % SENTENCE else '.'}"


async def measure(stream: bool, replies: int) -> None:
    model = SlowModel()
    with ModelServer() as server, BotApi() as api:
        server.reply, url = model, f"{server.url}/v1"
        settings = {"model__base_url": url, "model__name": "slow", "embedder__base_url": url}
        settings |= {"telegram__token": TOKEN, "telegram__base_url": api.url, "privacy__consent": "notice"}
        with scratch(reply__stream=stream, safety__notices=False, **settings):
            async with TelegramStage(api).running() as stage:
                chat, group = App(stage.installation).chat("Kim", "Wren"), await stage.group("Wren")

                async def in_the_library() -> float:
                    async with aclosing(chat.stream("tell me a story")) as pieces:
                        return min([time.monotonic() async for piece in pieces if piece.strip()])

                def is_shown() -> bool:
                    texts = [*(draft[2] for draft in api.drafts), *(each["text"] for each in api.shown)]
                    return any(model.opening in text for text in texts)

                async def on_telegram(where: object) -> float:
                    await stage.send("Sam", "wren tell me a story", where)
                    await until(is_shown)
                    shown_at = time.monotonic()
                    await until(
                        lambda: f"r{model.replies}w{TOKENS}" in "".join(stage.received(where or "Sam"))
                    )
                    return shown_at

                ways: dict[str, Callable[[], Awaitable[float]]] = {
                    "library": in_the_library,
                    "Telegram DM": lambda: on_telegram(None),
                    "Telegram group": lambda: on_telegram(group),
                }
                for name, ask in ways.items():
                    after_sentence, after_message = [], []
                    for _ in range(replies):
                        await asyncio.sleep(_REST_SECONDS)
                        model.replies += 1
                        sent_at, shown_at = time.monotonic(), await ask()
                        after_sentence.append(shown_at - model.first_sentence_at)
                        after_message.append(shown_at - sent_at)
                    print(
                        f"{name}, {'streamed' if stream else 'whole'}: "
                        f"{statistics.median(after_sentence):.2f} s after the model finished the sentence "
                        f"(at worst {max(after_sentence):.2f}), "
                        f"{statistics.median(after_message):.2f} s after the message",
                        flush=True,
                    )


if __name__ == "__main__":
    asyncio.run(measure(stream=True, replies=int(sys.argv[1]) if sys.argv[1:] else 5))
    asyncio.run(measure(stream=False, replies=1))
