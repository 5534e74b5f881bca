"""One mind's items as columns of numbers, so that a search can weigh hundreds of them at once."""

import math
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, MutableSequence, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from dreamkin_memory.base.types import ItemId, PlaceId, SceneId, Vectors
from dreamkin_memory.index.features import introduction, marks, terms_among
from dreamkin_memory.index.keywords import Keywords
from dreamkin_memory.language.words import words
from dreamkin_memory.log.records import Memory, Message, Speaker

# Local Qdrant scans every point, and loads them slowly. A point for each passage keeps both quick.
PASSAGE = 4  # messages
NOWHERE = 0  # the row that stands for a missing neighbour; it is never alive
NOBODY = Speaker("")  # the speaker of a memory
_NEWCOMER = 15  # messages; later than that, "I'm Irish" is likelier than "I'm Kate"

COLUMNS = np.dtype(
    [
        ("id", np.int64),
        ("time", np.float64),
        ("first_heard", np.float64),  # for a memory, when its earliest source was said
        ("clock", np.int32),  # seconds by which the speaker's own clock is ahead of UTC, or `UNKNOWN_CLOCK`
        ("place", np.int32),
        ("scene", np.int32),  # 0 for a memory
        ("speaker", np.int32),
        ("before", np.int32),  # the row of the previous message in its place
        ("after", np.int32),
        ("length", np.int32),  # in terms
        ("fresh", np.int32),
        ("marks", np.int32),
        ("alive", np.bool_),
        ("embedded", np.bool_),  # until it is, it has an empty vector and is found by its words alone
    ],
    align=True,
)
UNKNOWN_CLOCK = 1 << 20

_Run = MutableSequence[int]  # rows, in the order of a conversation


@dataclass(frozen=True)
class Points:
    """What a Qdrant collection must do to follow an update."""

    written: dict[ItemId, Vectors]
    dropped: set[ItemId]  # a server may have these from an earlier run
    blanked: dict[ItemId, Vectors]  # those of them that were written in this one, with empty vectors


class Contents:
    """One mind's items, as columns of numbers.

    Rows are only ever appended. An item that changes has its row blanked, and gets a new one.

    What there is one of for each item is kept in arrays, tuples and dicts of those, which Python's garbage
    collector need not walk. Lists and sets of them would stall the event loop at each full collection.
    """

    def __init__(self) -> None:
        self.keywords = Keywords()
        self.row_of: dict[ItemId, int] = {}
        self.speakers: dict[Speaker, int] = {NOBODY: 0}
        self.spoken: Counter[int] = Counter()  # items by speaker
        self.embedded: Counter[int] = Counter()  # those of them that have a vector
        self.vector_sums: dict[int, Vectors] = {}  # by speaker
        self.scenes: dict[SceneId, _Run] = defaultdict(_new_run)
        self.total_length = 0
        self.vectors: Vectors = np.zeros((1, 0), np.float32)
        self.columns = np.zeros(1, COLUMNS)
        self.size = 1
        self._introductions: dict[int, tuple[Speaker, str]] = {}  # by row
        self._places: dict[PlaceId, _Run] = defaultdict(_new_run)
        self._points: dict[ItemId, None] = {}
        self._passages: dict[SceneId, tuple[tuple[int, ...], ...]] = {}

    def names(self) -> list[tuple[Speaker, str]]:
        """Everything that the speakers go by."""
        spoke = [
            (speaker, speaker.name) for speaker, code in self.speakers.items() if code and self.spoken[code]
        ]
        return [*spoke, *self._introductions.values()]

    @property
    def unembedded(self) -> int:
        return len(self.row_of) - self.embedded.total()

    def next_to_embed(self, most: int, *, memories_only: bool = False) -> list[ItemId]:
        """List items that lack a vector: memories first, then the latest messages."""
        if not self.unembedded:
            return []
        lacking, is_memory = self.columns["alive"] & ~self.columns["embedded"], self.columns["scene"] == 0
        kinds = (is_memory,) if memories_only else (~is_memory, is_memory)
        rows = np.concatenate([np.flatnonzero(lacking & kind) for kind in kinds])
        return [self._id(row) for row in rows[::-1][:most]]

    def update(
        self,
        changed: Sequence[ItemId],
        present: Mapping[ItemId, Message | Memory],
        vectors: Mapping[ItemId, Vectors],
    ) -> Points:
        """Replace the changed items with those that are still present, and give items their vectors."""
        touched = {self._remove(item) for item in changed if item in self.row_of}
        self._make_room(len(present))
        touched |= {self._add(present[item]) for item in changed if item in present}
        written = {}
        for item, vector in vectors.items():
            if item in self.row_of and not self.columns["embedded"].item(self.row_of[item]):
                touched.add(scene := self._give_vector(item, vector))
                if not scene:
                    written[item] = vector
        dropped = set(changed)
        for scene in touched - {0}:
            before, now = set(self._passages.pop(scene, ())), self._cut(scene)
            dropped |= {self._id(rows[0]) for rows in before - now}
            written |= {self._id(rows[0]): self._blend(rows) for rows in now - before}
            self._passages[scene] = tuple(now)
        dropped -= written.keys()
        blanked = dict.fromkeys(dropped & self._points.keys(), self.vectors[NOWHERE])
        for point in blanked:
            del self._points[point]
        self._points |= dict.fromkeys(written)
        return Points(written, dropped, blanked)

    def _add(self, item: Message | Memory) -> SceneId:
        said = words(item.text)
        row, time, its_terms = self.size, item.said_at.timestamp(), terms_among(said)
        self.size += 1
        clock, place, scene, speaker, before, after = UNKNOWN_CLOCK, 0, SceneId(0), 0, NOWHERE, NOWHERE
        if isinstance(item, Message):
            clock = UNKNOWN_CLOCK if item.utc_offset is None else item.utc_offset * 60
            place, scene = item.place, item.scene
            speaker = self.speakers.setdefault(item.speaker, len(self.speakers))
            self._insert(self.scenes[scene], row, (time, item.id))
            before, after = self._insert(self._places[item.place], row, (time, item.id))
            self._link(before, row, after)
            if self.spoken[speaker] < _NEWCOMER and (name := introduction(item.text)):
                self._introductions[row] = (item.speaker, name)
        elif item.when:  # it is looked for by when it happened
            time, clock = datetime.combine(item.when.day, datetime.min.time(), UTC).timestamp(), 0
        heard = time if isinstance(item, Message) else item.first_said_at.timestamp()
        text = (len(its_terms), self.keywords.add(row, its_terms), marks(item.text, said))
        state = (True, False)
        self.columns[row] = (item.id, time, heard, clock, place, scene, speaker, before, after, *text, *state)
        self.row_of[item.id] = row
        self._count(speaker, len(its_terms), 1)
        return scene

    def _give_vector(self, item: ItemId, vector: Vectors) -> SceneId:
        if not self.vectors.shape[1]:
            self.vectors = np.zeros((len(self.columns), len(vector)), np.float32)
        row = self.row_of[item]
        self.vectors[row], self.columns["embedded"][row] = vector, True
        self._count_vector(self.columns["speaker"].item(row), vector, 1)
        return SceneId(self.columns["scene"].item(row))

    def _remove(self, item: ItemId) -> SceneId:
        row = self.row_of.pop(item)
        was = self.columns[row]
        scene = SceneId(int(was["scene"]))
        if scene:
            for run in (self.scenes[scene], self._places[PlaceId(int(was["place"]))]):
                del run[bisect_left(run, self._order(row), key=self._order)]
            self._link(int(was["before"]), int(was["after"]))
        if was["embedded"]:
            self._count_vector(int(was["speaker"]), self.vectors[row], -1)
        self._count(int(was["speaker"]), int(was["length"]), -1)
        self.keywords.remove(row)
        self._introductions.pop(row, None)
        self.vectors[row] = 0
        self.columns[row] = np.zeros((), COLUMNS)
        self.columns["id"][row] = item  # its passage may be known by it
        return scene

    def _insert(self, run: _Run, row: int, order: tuple[float, int]) -> tuple[int, int]:
        """Return the rows on either side of the new one."""
        is_latest = not run or self._order(run[-1]) < order
        at = len(run) if is_latest else bisect_left(run, order, key=self._order)
        run.insert(at, row)
        return run[at - 1] if at else NOWHERE, NOWHERE if is_latest else run[at + 1]

    def _order(self, row: int) -> tuple[float, int]:
        return self.columns["time"].item(row), self.columns["id"].item(row)

    def _link(self, *chain: int) -> None:
        for earlier, later in pairwise(chain):
            if earlier != NOWHERE:
                self.columns["after"][earlier] = later
            if later != NOWHERE:
                self.columns["before"][later] = earlier

    def _count_vector(self, speaker: int, vector: Vectors, sign: int) -> None:
        self.embedded[speaker] += sign
        self.vector_sums[speaker] = self.vector_sums.get(speaker, 0) + sign * vector
        if not self.embedded[speaker]:
            del self.embedded[speaker], self.vector_sums[speaker]

    def _count(self, speaker: int, length: int, sign: int) -> None:
        self.total_length += sign * length
        self.spoken[speaker] += sign
        if not self.spoken[speaker]:
            del self.spoken[speaker]
            if speaker:  # their name goes with the last of their words
                self.speakers = {
                    Speaker(str(code)) if code == speaker else each: code
                    for each, code in self.speakers.items()
                }

    def _make_room(self, more: int) -> None:
        if self.size + more > len(self.columns):
            room = math.ceil((self.size + more) * 1.25)
            columns, vectors = np.zeros(room, COLUMNS), np.zeros((room, self.vectors.shape[1]), np.float32)
            if self.size > 1:
                columns[: self.size], vectors[: self.size] = (
                    self.columns[: self.size],
                    self.vectors[: self.size],
                )
            self.columns, self.vectors = columns, vectors

    def _cut(self, scene: SceneId) -> set[tuple[int, ...]]:
        """Cut messages into passages.

        Passages follow from the log alone, so processes that share a Qdrant server agree on them.
        One that lacks a vector is left out.
        """
        rows = self.scenes[scene]
        passages = {tuple(rows[start : start + PASSAGE]) for start in range(0, len(rows), PASSAGE)}
        embedded = self.columns["embedded"]
        return {each for each in passages if all(map(embedded.item, each))}

    def _blend(self, rows: Iterable[int]) -> Vectors:
        total = self.vectors[list(rows)].sum(axis=0)
        blend: Vectors = total / max(math.sqrt(total @ total), 1e-9)
        return blend

    def _id(self, row: int) -> ItemId:
        return ItemId(int(self.columns["id"][row]))


def _new_run() -> _Run:
    return array("i")
