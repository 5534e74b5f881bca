"""A reply's CPU outside the embedder, in this tree and in an earlier commit, as a ratio.

Each tree runs its own `evals.load` on SQLite, for the same people, lines and number of replies. Both use
the English embedder, whose own CPU is counted on its threads and taken off. The trees take turns.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from unittest.mock import patch

ROOT = Path(__file__).parents[1]
PEOPLE, TALKING = 150, 50
_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_RESULT = "milliseconds:"


def measure_here(chats: str, people: str, replies: str) -> None:
    """Run the load of whichever tree is on the path, and print a reply's CPU outside and in the embedder."""
    from fastembed import TextEmbedding

    from evals import load

    embed, scratch, embedding = TextEmbedding.embed, load.scratch, list[float]()

    def timed(model: TextEmbedding, text: str) -> Iterator[object]:
        began = time.thread_time()
        vectors = list(embed(model, text))
        embedding.append(time.thread_time() - began)
        yield from vectors

    async def spent_at(crowd: load.Crowd, count: int) -> tuple[int, float, float]:
        while len(crowd.waits) < count:  # noqa: ASYNC110 (the earlier tree's crowd has no event to wait for)
            await asyncio.sleep(0.1)
        return len(crowd.waits), time.process_time(), sum(embedding)

    async def watch(crowd: load.Crowd, _seconds: float) -> None:
        start = await spent_at(crowd, 2 * TALKING)  # by then all is imported and compiled
        end = await spent_at(crowd, 2 * TALKING + int(replies))
        count, in_all, embedder = (after - before for before, after in zip(start, end, strict=True))
        print(_RESULT, 1000 * (in_all - embedder) / count, 1000 * embedder / count)

    arguments = ["load", chats, "--keep", people, "--people", str(PEOPLE), "--talking", str(TALKING)]
    with (
        patch.object(TextEmbedding, "embed", timed),
        patch.object(load, "scratch", lambda **settings: scratch(**settings, embedder__name=_EMBEDDER)),
        patch.object(load, "watch", watch),
        patch.object(sys, "argv", arguments),
    ):
        load.main()


def measure(tree: Path, chats: Path, people: Path, replies: int) -> tuple[float, float]:
    path = os.pathsep.join(str(tree / folder) for folder in ("bot", "memory", "personality", ""))
    call = "import runpy, sys; runpy.run_path(sys.argv[1])['measure_here'](*sys.argv[2:])"
    command = [sys.executable, "-c", call, __file__, str(chats), str(people), str(replies)]
    printed = subprocess.check_output(command, cwd=tree, env=os.environ | {"PYTHONPATH": path}, text=True)
    outside, inside = printed.partition(_RESULT)[2].split()[:2]
    return float(outside), float(inside)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("chats", type=Path, help="a folder of logs, whose lines both sides will say")
    parser.add_argument("commit", help="the earlier one, which must run on the libraries that are installed")
    parser.add_argument("--replies", type=int, default=1000, help="in each run")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        earlier, ratios = Path(name) / "earlier", []
        earlier.mkdir()
        archive = subprocess.check_output(["git", "archive", options.commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
        print("| CPU a reply, and the embedder's | Earlier | Now | Ratio |\n|---|---|---|---|", flush=True)
        for number in range(1, options.rounds + 1):
            runs = [
                measure(tree, options.chats.absolute(), Path(name) / people, options.replies)
                for tree, people in ((earlier, "people-then"), (ROOT, "people-now"))
            ]
            ratios.append(runs[1][0] / runs[0][0])
            cells = " | ".join(f"{outside:.1f} ms ({inside:.1f})" for outside, inside in runs)
            print(f"| Round {number} | {cells} | {ratios[-1]:.2f} |", flush=True)
        print(f"Median ratio: {median(ratios):.2f}")


if __name__ == "__main__":
    main()
