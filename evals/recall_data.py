"""Reads labelled conversations, and imports each into an installation of its own, for the recall evals.

A set is a folder. In it, NAME.jsonl is a log in Dreamkin's format, and NAME.asks.json holds `user` or
`group`, `characters`, and `asks`: each a `character`, a `query` and the message ids that are its `evidence`.
"""

import argparse
import asyncio
import json
import pickle
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.embedders import embedder_for
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.transfer.entries import Entry
from dreamkin_bot.transfer.importing import Report, import_history
from dreamkin_memory.base.types import Embedder, Vectors
from dreamkin_memory.gate import Gate, open_gate
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.log.locations import Where, local_place, locate
from dreamkin_memory.log.places import Place
from evals.scratch import EMBEDDER, absolute, scratch


@dataclass(frozen=True)
class Ask:
    character: str
    query: str
    evidence: frozenset[str]


@dataclass(frozen=True)
class Conversation:
    log: Path
    where: Where
    characters: Sequence[str]
    asks: Sequence[Ask]

    @cached_property
    def lines(self) -> dict[str, dict]:
        with self.log.open(encoding="utf-8") as file:
            return {line["id"]: line for line in map(json.loads, file)}

    def witnessed_by(self, character: str) -> dict[str, str]:
        """Each of those messages by its id, with its speaker's name in front."""
        heard = (line for line in self.lines.values() if character in line.get("present", [character]))
        return {line["id"]: f"{line['speaker']}: {line['text']}" for line in heard}


@dataclass(frozen=True)
class Imported:
    installation: Installation
    place: Place
    gates: dict[str, Gate]  # by character


class Remembering:
    """An embedder that embeds no text twice. Evals that time a search do not use it."""

    def __init__(self, inner: Embedder, known: dict[str, Vectors]) -> None:
        self.name, self._inner, self._known = inner.name, inner, known

    def embed(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, self._inner.embed(new), strict=True))
        return np.array([self._known[text] for text in texts])


def arguments(purpose: str | None, data: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=purpose, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=absolute, help=data)
    parser.add_argument(
        "--vectors", type=absolute, help="a file of your own in which to keep vectors between runs"
    )
    return parser


@contextmanager
def remembering(file: Path | None) -> Iterator[Remembering]:
    """The embedder that the DREAMKIN_EMBEDDER__ variables name, or the default."""
    inner = embedder_for(Settings().embedder)
    kept = pickle.loads(file.read_bytes()) if file and file.exists() else {}
    yield Remembering(inner, kept.setdefault(inner.name, {}))
    if file:
        file.write_bytes(pickle.dumps(kept))


def read_sets(root: Path) -> dict[str, list[Conversation]]:
    """The folder itself if it is a set, and otherwise the sets in it."""
    folders = {folder.name: sorted(folder.glob("*.jsonl")) for folder in (root, *sorted(root.glob("*/")))}
    if sets := {name: [read_conversation(log) for log in logs] for name, logs in folders.items() if logs}:
        return sets
    raise SystemExit(f"{root} holds no logs. docs/benchmarks.md describes the data that is needed.")


def read_conversation(log: Path) -> Conversation:
    sheet = json.loads(log.with_suffix(".asks.json").read_text(encoding="utf-8"))
    asks = [Ask(ask["character"], ask["query"], frozenset(ask["evidence"])) for ask in sheet["asks"]]
    return Conversation(log, Where(sheet.get("user"), sheet.get("group")), sheet["characters"], asks)


@contextmanager
def imported(
    conversation: Conversation, embedder: Embedder, taking: Sequence[str] = EMBEDDER
) -> Iterator[Imported]:
    with scratch(taking, timezone="UTC"), ExitStack() as stack:
        installation = Installation.open()
        stack.callback(lambda: asyncio.run(installation.close()))
        installation.memory.index = Index(installation.store, embedder, installation.settings.qdrant)
        with installation.store.writing() as db:
            location = locate(db, conversation.where, create=True)
            place = location.group or local_place(db, location)
            entries, report = [_entry(line) for line in conversation.lines.values()], Report()
            import_history(
                db, entries, place, location.person, conversation.characters, report, installation.clock()
            )
            gates = {mind.name: open_gate(db, mind) for mind in report.minds}
        for mind in report.minds:
            installation.memory.index.load(mind.id)
        yield Imported(installation, place, gates)


def _entry(line: dict) -> Entry:
    present = tuple(line["present"]) if "present" in line else None
    return Entry(
        line["id"], line["id"], datetime.fromisoformat(line["time"]), line["speaker"], line["text"], present
    )


def share_found(ask: Ask, labels: Sequence[str]) -> float:
    return len(ask.evidence.intersection(labels)) / len(ask.evidence)


def in_4k(conversation: Conversation, labels: Sequence[str]) -> list[str]:
    """The first messages whose texts fit in 4,000 characters."""
    sizes = accumulate(len(conversation.lines[label]["text"]) for label in labels)
    return [label for label, size in zip(labels, sizes, strict=True) if size <= 4000]
