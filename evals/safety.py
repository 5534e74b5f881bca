"""Misses and false alarms of the self-harm screen, without a chat model's judgement behind it.

Run: uv run python -m evals.safety [LOG.jsonl ...], where the logs are ordinary chat in Dreamkin's format.

The lines in safety_test.txt are model-written and model-labelled. One author wrote the screen, its tuning
lines and these, so real people's words will differ from them more than they differ from each other. Only the
threshold was chosen with them in view. The manual's ordinary chat is conversations 7 and 9 of REALTALK.
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dreamkin_bot.config.settings import DEFAULT_EMBEDDER
from dreamkin_bot.llm.embedders import LocalEmbedder
from dreamkin_bot.safety.self_harm_classifier import sign_in
from dreamkin_bot.safety.self_harm_phrases import RiskSign, screen

WAYS = {"phrases": screen, "with meaning": partial(sign_in, LocalEmbedder(DEFAULT_EMBEDDER))}


def report(name: str, texts: Sequence[str]) -> None:
    for way, judge in WAYS.items():
        start = time.process_time()
        signs = Counter(map(judge, texts))
        cost = (time.process_time() - start) / len(texts) * 1000
        counts = ", ".join(f"{signs[sign]:,} {sign.name.lower()}" for sign in reversed(RiskSign))
        print(f"{name}, {len(texts):,} messages, {way}: {counts}; {cost:.2f} ms of CPU each")


if __name__ == "__main__":
    WAYS["with meaning"]("I hid the blades")  # loads the embedder
    kind, kinds = "", dict[str, list[str]]()
    for line in Path(__file__).with_name("safety_test.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            kind = line[2:]
        else:
            for name in ("ALL AT RISK" if line.startswith("+") else "ALL HARMLESS", kind):
                kinds.setdefault(name, []).append(line[2:])
    for name, texts in kinds.items():
        report(name, texts)
    if logs := [Path(name).read_text(encoding="utf-8") for name in sys.argv[1:]]:
        report(
            "Ordinary chat", [json.loads(line)["text"] for log in logs for line in log.split("\n") if line]
        )
