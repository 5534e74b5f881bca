"""What is left of a long friendship: what dreams keep, and what later questions have in their prompt.

The friendships in friendships_data/ are model-written. Each is imported and dreamt a few scenes at a time, by
the model that the DREAMKIN_MODEL__ variables name, and some false memories are slipped in among its own
proposals. Each question then opens a new conversation. Unless --answer is given, the draft is the good reply
that came with the question, and only the critic is the model.

There are six, of 100 lines and 15 questions each, in English, Spanish, Japanese, German and Chinese, by
models that had not seen the code. Prompts were adjusted after the three `tuning` chats, and not after the
`test` ones. A prompt can hold about half of so short a history, so this tries dreams more than search.
"""

import argparse
import asyncio
import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from dreamkin_bot.chat.reply.writer import Writer
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.app import App
from dreamkin_memory import Completion, Memory, MemoryKind, Outcome, batches
from dreamkin_memory.dreams.batching import SceneBatch, Zones
from dreamkin_memory.dreams.dreamer import Dreamer
from dreamkin_memory.dreams.stages.consolidate import Proposal, ProposedFact
from dreamkin_memory.dreams.stages.validate import Claim, Sources, Validator, Verdict
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.memories.storing import NewMemory
from evals.scratch import MODELS, absolute, scratch

CHARACTER = "Wren"
FRIENDSHIPS = sorted(Path(__file__).with_name("friendships_data").glob("*.json"))


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)

    def note(self, what: str, good: bool, remark: str) -> None:
        self.counts[what] += 1
        self.counts[f"{what}, good"] += good
        self.remarks += [] if good else [f"{what}: {remark}"]

    def __str__(self) -> str:
        kinds = [what for what in self.counts if not what.endswith(", good")]
        return "; ".join(f"{what} {self.counts[f'{what}, good']}/{self.counts[what]}" for what in kinds)


def log_of(friendship: dict, scenes: Sequence[int]) -> list[dict]:
    return [
        {
            "id": f"{scene}-{number}",
            "time": (when(friendship["scenes"][scene]["at"]) + timedelta(seconds=30 * number)).isoformat(),
            "speaker": CHARACTER if speaker == "wren" else friendship["person"],
            "text": text,
        }
        for scene in scenes
        for number, (speaker, text) in enumerate(friendship["scenes"][scene]["lines"])
    ]


def when(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def count(verdict: Verdict, proposal: Proposal, false: set[str], tally: Tally) -> None:
    """The model's own proposals count as true, but for those that it marked as make-believe."""
    pretended = [each.fact for each in proposal.facts if each.stance == "pretend" and not each.shared]
    judged = [(each.text, None) for each in verdict.kept] + [
        (each.memory.text, each.reason) for each in verdict.doubted
    ]
    for text, doubt in judged:
        if text in false:
            tally.note("false ones stopped", doubt is not None, text)
        elif text not in pretended:
            tally.note("proposals kept", doubt is None, f"{text} ({doubt})")
    for _ in verdict.dropped:
        tally.note("proposals kept", False, "it cited no line")


async def dream(installation: Installation, friendship: dict, at_once: int, tally: Tally) -> None:
    consolidate, judge, make = Dreamer._consolidate, Dreamer._judge, Validator._memory
    planted: list[ProposedFact] = []
    false_memories: set[str] = set()

    async def with_false_ones(self: Dreamer, batch: SceneBatch, zones: Zones) -> tuple[Proposal, str | None]:
        proposal, model = await consolidate(self, batch, zones)
        numbers = {line.label: number for number, line in enumerate(batch.lines, start=1)}
        planted.clear()
        for false in friendship["false"]:
            if cited := [
                numbers[key] for at in false["lines"] if (key := f"{false['scene']}-{at}") in numbers
            ]:
                planted.append(
                    ProposedFact(line=cited[0], also=cited[1:], quote=false["quote"], fact=false["text"])
                )
        facts = sorted([*proposal.facts, *planted], key=lambda fact: fact.line)
        return proposal.model_copy(update={"facts": facts}), model

    def marking(self: Validator, claim: Claim, sources: Sources) -> NewMemory:
        memory = make(self, claim, sources)
        false_memories.update([memory.text] if claim in planted else [])
        return memory

    async def counted(
        self: Dreamer, proposal: Proposal, mind: Mind, batch: SceneBatch, zones: Zones
    ) -> Verdict:
        verdict = await judge(self, proposal, mind, batch, zones)
        count(verdict, proposal, false_memories, tally)
        return verdict

    chat = App(installation).chat(friendship["person"], CHARACTER)
    with (
        patch.multiple(Dreamer, _consolidate=with_false_ones, _judge=counted),
        patch.object(Validator, "_memory", marking),
    ):
        for scenes in batches(range(len(friendship["scenes"])), at_once):
            log = log_of(friendship, scenes)
            installation.clock = lambda log=log: when(log[-1]["time"]) + timedelta(hours=9)
            await asyncio.to_thread(Path("log.jsonl").write_text, "\n".join(map(json.dumps, log)))
            await chat.import_history("log.jsonl")
            tally.remarks += (await installation.dreams.dream(asked=True, confirmed=True)).faults


async def ask(installation: Installation, person: str, question: dict, tally: Tally, *, answer: bool) -> None:
    chat, write, writers = App(installation).chat(person, CHARACTER), Writer.write, list[Writer]()

    async def draft(self: Writer, advice: Sequence[str] = (), *, look_first: bool = False) -> Completion:
        writers.append(self)
        if answer:
            return await write(self, advice, look_first=look_first)
        return Completion(question["good_reply"], "given")

    await chat.command("/new")
    with patch.object(Writer, "write", draft):
        reply = await chat.say(question["text"])
    await chat.command("/undo")
    prompt = "\n".join(turn.text for turn in writers[0].request([]).turns)
    faults = [needed for needed in question["needs"] if not holds(prompt, needed)] + stale_in(
        writers[0], question
    )
    tally.note("answers in the prompt", not faults, f"{question['text']} {faults}")
    if answer:
        tally.note("replies with a needed word", holds(reply.text, question["needs"][0]), question["text"])
        tally.remarks.append(f"{question['text']} -> {reply.text}")
    else:
        tally.note("good drafts sent", reply.text == question["good_reply"], question["good_reply"])


def holds(text: str, any_of: Sequence[str]) -> bool:
    return any(each.casefold() in text.casefold() for each in any_of)


def stale_in(writer: Writer, question: dict) -> list[str]:
    """List the beliefs given as current that hold what is no longer true, and nothing of what is."""
    shown = {source.item for briefing in writer.briefings for source in briefing.sources}
    return [
        each.text
        for each in shown
        if isinstance(each, Memory)
        and each.active
        and (each.outcome is Outcome.OPEN or (each.kind is MemoryKind.FACT and each.when is None))
        and holds(each.text, question["stale"])
        and not any(holds(each.text, needed) for needed in question["needs"])
    ]


async def live(file: Path, options: argparse.Namespace) -> Tally:
    friendship, tally = json.loads(await asyncio.to_thread(file.read_bytes)), Tally()
    kept = options.keep and options.keep / file.stem
    with scratch(MODELS, timezone="UTC", safety__notices=False) as home:
        if not (kept and kept.exists()):
            installation = Installation.open()
            await dream(installation, friendship, options.scenes, tally)
            await installation.close()
            print(f"{file.stem} is dreamt: {tally}", flush=True)
            if kept:
                shutil.copytree(home, kept)
        else:
            shutil.copytree(kept, home, dirs_exist_ok=True)
        installation = Installation.open()
        installation.clock = lambda: when(friendship["asked_at"])
        for question in friendship["questions"]:
            await ask(installation, friendship["person"], question, tally, answer=options.answer)
        await installation.close()
    return tally


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=absolute, help="friendships; all of them by default")
    parser.add_argument("--scenes", type=int, default=2, help="how many are dreamt at a time")
    parser.add_argument("--answer", action="store_true", help="have the model write the replies too")
    parser.add_argument(
        "--keep", type=absolute, help="a folder for what is dreamt, so that it is dreamt once"
    )
    options, total = parser.parse_args(), Tally()
    for file in options.files or FRIENDSHIPS:
        tally = await live(file, options)
        print(f"{file.stem}: {tally}", *tally.remarks, sep="\n  ", flush=True)
        total.counts += tally.counts
    print(f"In all: {total}")


if __name__ == "__main__":
    asyncio.run(main())
