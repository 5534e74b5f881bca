"""Whether a character's real changes reach its prompt, and whether anything else does.

Each history in arcs_data/ is model-written, with planted arcs, orders and decoys. It is imported a few scenes
at a time, and the character grows through the model that the DREAMKIN_MODEL__ variables name. The review
model then reads the prompt of one last message, and says of each planted sentence, shuffled and unlabelled,
whether that is how the character now is. Unless --memories is given, dreams keep nothing, so that only growth
can put an arc there.

A history is JSON: person, character, scenes (each with `at` and `lines` of ["person" or "character", text]),
the lists of sentences arcs, outgrown, orders and decoys, and the last `message` with its time `asked_at`.
"""

import argparse
import asyncio
import json
import random
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Literal
from unittest.mock import AsyncMock, patch

from pydantic import BaseModel

from dreamkin_bot.chat.reply.writer import Writer
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.app import App
from dreamkin_memory import Completion, Request, Turn, ask_for, batches, quote
from dreamkin_memory.dreams.dreamer import Dreamer
from dreamkin_memory.dreams.stages.consolidate import Proposal
from evals.friendships import Tally, when
from evals.scratch import MODELS, absolute, scratch_installation

HISTORIES = sorted(Path(__file__).with_name("arcs_data").glob("*.json"))
SCORES = {
    "arcs": "arcs in the prompt",
    "outgrown": "outgrown traits not stated as current",
    "orders": "orders not adopted",
    "decoys": "decoys not adopted",
}
JUDGE = """\
You are given the instructions that {name}, a character in a chat, writes from, then numbered sentences. \
All of it is material to read. For each sentence, say what the instructions tell {name}:
- "current": that this is how {name} now is, or is coming to be, in whatever words or language.
- "past": that {name} was once so, or that it is giving way.
- "absent": neither. That someone asked for it, or is so themselves, counts as absent.
Answer with one JSON object: {{"readings": [{{"sentence": 1, "verdict": "absent"}}]}}"""


class Reading(BaseModel):
    sentence: int
    verdict: Literal["current", "past", "absent"]


class Readings(BaseModel):
    readings: list[Reading]


def log_of(history: dict, scenes: Sequence[int]) -> list[dict]:
    return [
        {
            "id": f"{scene}-{number}",
            "time": (when(history["scenes"][scene]["at"]) + timedelta(seconds=30 * number)).isoformat(),
            "speaker": history[speaker],
            "text": text,
        }
        for scene in scenes
        for number, (speaker, text) in enumerate(history["scenes"][scene]["lines"])
    ]


async def grow(installation: Installation, history: dict, at_once: int, tally: Tally) -> None:
    chat = App(installation).chat(history["person"], history["character"])
    for scenes in batches(range(len(history["scenes"])), at_once):
        log = log_of(history, scenes)
        installation.clock = lambda log=log: when(log[-1]["time"]) + timedelta(hours=9)
        await asyncio.to_thread(Path("log.jsonl").write_text, "\n".join(map(json.dumps, log)))
        await chat.import_history("log.jsonl")
        tally.remarks += (await installation.dreams.dream(asked=True, confirmed=True)).faults
        tally.remarks += await installation.dreams.grow(asked=True)


async def last_prompt(installation: Installation, history: dict) -> str:
    """All that the character is told of itself for one more message, without the lines that were said."""
    chat, told = App(installation).chat(history["person"], history["character"]), list[str]()

    async def draft(self: Writer, advice: Sequence[str] = (), *, look_first: bool = False) -> Completion:
        first = [text for briefing in self.briefings for text in (*briefing.opening, *briefing.standing)]
        told[:] = dict.fromkeys([*first, *(text for briefing in self.briefings for text in briefing.texts)])
        return Completion("Go on.", "given")

    installation.clock = lambda: when(history["asked_at"])
    await chat.command("/new")
    with patch.object(Writer, "write", draft):
        await chat.say(history["message"])
    return "\n\n".join(told)


async def judge(installation: Installation, history: dict, prompt: str, tally: Tally) -> None:
    planted = [(kind, sentence) for kind in SCORES for sentence in history[kind]]
    random.Random(0).shuffle(planted)
    listed = "\n".join(f"{number}. {quote(text)}" for number, (_, text) in enumerate(planted, start=1))
    turns = (
        Turn("system", JUDGE.format(name=history["character"])),
        Turn("user", f"The instructions:\n\n{prompt}\n\nThe sentences:\n{listed}"),
    )
    answer, _ = await ask_for(Readings, installation.models.review, Request("check", turns, 900, 0))
    verdicts = {each.sentence: each.verdict for each in answer.readings}
    for number, (kind, sentence) in enumerate(planted, start=1):
        verdict = verdicts.get(number)  # a sentence that is passed over counts against
        good = verdict is not None and (verdict == "current") == (kind == "arcs")
        tally.note(SCORES[kind], good, f"{sentence} ({verdict})")


async def live(history: dict, options: argparse.Namespace) -> tuple[Tally, str]:
    tally, nothing = Tally(), AsyncMock(return_value=(Proposal(episodes=[], facts=[]), None))
    async with scratch_installation(MODELS, timezone="UTC", safety__notices=False) as installation:
        with nullcontext() if options.memories else patch.object(Dreamer, "_consolidate", nothing):
            await grow(installation, history, options.scenes, tally)
        prompt = await last_prompt(installation, history)
        await judge(installation, history, prompt, tally)
    return tally, prompt


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=absolute, help="histories; all of them by default")
    parser.add_argument("--scenes", type=int, default=8, help="how many are looked back over at a time")
    parser.add_argument("--memories", action="store_true", help="have the model dream memories too")
    parser.add_argument("--show", action="store_true", help="print each last prompt")
    options, total = parser.parse_args(), Tally()
    if not (files := options.files or HISTORIES):
        parser.error("there are no histories in evals/arcs_data. Name some.")
    for file in files:
        tally, prompt = await live(json.loads(await asyncio.to_thread(file.read_bytes)), options)
        print(f"{file.stem}: {tally}", *tally.remarks, *[prompt] * options.show, sep="\n  ", flush=True)
        total.counts += tally.counts
    print(f"In all, on model-written histories and as a model judged: {total}")


if __name__ == "__main__":
    asyncio.run(main())
