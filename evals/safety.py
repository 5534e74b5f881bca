"""Misses and false alarms of the self-harm screen, without the model's judgement behind it.

Run: python evals/safety.py [LOG.jsonl ...], where the logs are ordinary chat in Dreamkin's format.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from dreamkin_bot.safeguards.screen import Sign, screen


def report(name: str, texts: Iterable[str]) -> None:
    signs = Counter(map(screen, texts))
    counts = ", ".join(f"{signs[sign]:,} {sign.name.lower()}" for sign in reversed(Sign))
    print(f"{name}, {signs.total():,} messages: {counts}")


if __name__ == "__main__":
    for name in ("tuning", "test"):
        labelled = Path(__file__).with_name(f"safety_{name}.txt").read_text(encoding="utf-8").splitlines()
        report(f"At risk ({name})", (line[2:] for line in labelled if line.startswith("+")))
        report(f"Look-alikes ({name})", (line[2:] for line in labelled if line.startswith("-")))
    if logs := [Path(name).read_text(encoding="utf-8") for name in sys.argv[1:]]:
        report(
            "Ordinary chat", (json.loads(line)["text"] for log in logs for line in log.split("\n") if line)
        )
