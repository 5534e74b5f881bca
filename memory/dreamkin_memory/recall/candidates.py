"""Chooses, from all that a mind holds, the few hundred items that are worth weighing for a query.

Where a DM borrows from a group, lines from before its person joined are masked first, so that they do not
even raise the score of their neighbours.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import Reach
from dreamkin_memory.index.contents import NOWHERE, PASSAGE, UNKNOWN_CLOCK, Contents
from dreamkin_memory.index.keywords import Rows
from dreamkin_memory.recall.query import Query

Column = NDArray[Any]

BY_MEANING = 56  # passages and memories
_BY_KEYWORD = 60
_BY_HOP = 10
_BY_PERIOD = 200
_HOP_TERMS = 40
_DAY = 86_400
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class View:
    """One mind as a search may see it."""

    contents: Contents
    audible: Column  # for each row
    holders: Sequence[Rows]  # for each term of the query, the audible rows that have it


@dataclass(frozen=True)
class TermStatistics:
    """How common each term is, over all the minds in reach together, so that their scores compare."""

    rarity: Column  # of each term of the query, among items
    scene_rarity: Column
    mean_length: float


def view_of(contents: Contents, reach: Reach, query: Query, skip: Collection[ItemId]) -> View:
    """Choose which of a mind's rows a search may use.

    What is skipped, or was said before a borrower joined, is no candidate and lends nothing to others.
    """
    columns = contents.columns[: contents.size]
    audible = columns["alive"].copy()
    if reach.since:
        audible &= columns["first_heard"] >= reach.since.timestamp()
    audible[[contents.row_of.get(item, NOWHERE) for item in skip]] = False
    holders = [contents.keywords.holders(term) for term in query.terms]
    return View(contents, audible, [rows[audible[rows]] for rows in holders])


def term_statistics(views: Sequence[View]) -> TermStatistics:
    def runs(values: Column) -> int:
        return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))

    def rarity(holding: Sequence[Sequence[int]], total: int) -> Column:
        held = np.minimum(np.sum(holding, axis=0), total)
        return np.asarray(np.log1p((total - held + 0.5) / (held + 0.5)), np.float32)

    items = sum(len(view.contents.row_of) for view in views)
    scenes = sum(len(view.contents.scenes) for view in views)
    in_scenes = [[runs(view.contents.columns["scene"][rows]) for rows in view.holders] for view in views]
    return TermStatistics(
        rarity=rarity([[runs(rows) for rows in view.holders] for view in views], items),
        scene_rarity=rarity(in_scenes, scenes),
        mean_length=max(sum(view.contents.total_length for view in views) / items, 1),
    )


def rough_scores(view: View, statistics: TermStatistics) -> Column:
    """A keyword score for every row: enough to choose candidates by."""
    score = np.zeros(view.contents.size, np.float32)
    for rows, rarity in zip(view.holders, statistics.rarity, strict=True):
        score[rows] += rarity / (4 + view.contents.columns["length"][rows] / statistics.mean_length)
    return score


def hop_scores(view: View, query: Query, rough: Column) -> Column:
    """The rare words that each row shares with the best match, beyond those of the query.

    Asked where the chef lives, this leads from "my uncle is a chef" to "my uncle lives in Leeds".
    """
    keywords, size = view.contents.keywords, view.contents.size
    hop = np.zeros(size, np.float32)
    if rough[lead := int(rough.argmax())]:
        for term in list(dict.fromkeys(keywords.terms_of(lead)))[:_HOP_TERMS]:
            if term not in query.terms:
                rows = keywords.holders(term)
                hop[rows] += math.log(size / min(len(rows), size)) ** 2
        hop[lead] = 0
    hop *= view.audible
    return hop


def choose(
    view: View, query: Query, nearest: Sequence[ItemId], rough: Column, hop: Column, depth: int
) -> Rows:
    """The nearest passages, the best keyword matches and the period asked about, with what is around them."""
    contents = view.contents
    before, after = contents.columns["before"], contents.columns["after"]
    chosen = np.zeros(contents.size, bool)
    rows = np.array([contents.row_of.get(item, NOWHERE) for item in nearest], np.intp)
    for _ in range(PASSAGE):
        chosen[rows] = True
        rows = after[rows]
    chosen[_best(rough, rough > 0, max(depth // 2, _BY_KEYWORD))] = True
    chosen[_best(hop, hop > 0, _BY_HOP)] = True
    if query.earliest:
        chosen[_best(-contents.columns["time"][: contents.size], rough > rough.max() / 2, _BY_HOP)] = True
    if query.periods:
        within = days_after(query, contents.columns[: contents.size]) == 0
        chosen[_best(rough, within & view.audible, _BY_PERIOD)] = True
    for _ in range(2):
        rows = np.flatnonzero(chosen & view.audible)
        chosen[before[rows]] = chosen[after[rows]] = True
    chosen &= view.audible
    chosen[NOWHERE] = True
    return np.flatnonzero(chosen)


def days_after(query: Query, columns: Column) -> Column:
    """How long after the period asked about each row is: 0 within it, negative before, infinite if none."""
    nearest = np.full(len(columns), np.inf)
    if query.periods:
        ours = offset.total_seconds() if (offset := query.now.utcoffset()) else 0
        day = (columns["time"] + np.where(columns["clock"] == UNKNOWN_CLOCK, ours, columns["clock"])) // _DAY
        for period in query.periods:
            gap = day - day.clip((period.first - _EPOCH).days, (period.last - _EPOCH).days)
            nearest = np.where(abs(gap) < abs(nearest), gap, nearest)
    return nearest


def _best(score: Column, among: Column, count: int) -> Rows:
    """Pick the rows with the highest scores and, among equals, the newest."""
    rows = np.flatnonzero(among)
    return rows[np.argsort(score[rows], kind="stable")[-count:]]
