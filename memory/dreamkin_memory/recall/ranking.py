"""Ranks what the index holds for a query. The result is only ids: the gate has yet to read them."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from importlib.resources import files

import numpy as np

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import Gate
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.recall.candidates import (
    BY_MEANING,
    Column,
    choose,
    hop_scores,
    rough_scores,
    term_statistics,
    view_of,
)
from dreamkin_memory.recall.pool import join, pool_of
from dreamkin_memory.recall.query import QueryContext, read_query
from dreamkin_memory.recall.signals import Signals, answers, measure, relevance

# No data set has several places or people who come and go, so these are set by judgement.
UNFITTED = {"same_place": 0.3, "by_someone_present": 0.3}


class Occasion(StrEnum):
    """The kinds of query, each with weights of its own: those that find answers do badly at remarks."""

    QUESTION = "question"
    GROUP_QUESTION = "group_question"
    REMARK = "remark"


@dataclass(frozen=True)
class Survey:
    """The candidates for a query, each with its signals."""

    occasion: Occasion
    ids: Column
    is_memory: Column
    signals: Signals
    relevance: Column
    answered: Column  # the id of the question that each replies to, or 0


@dataclass(frozen=True)
class Match:
    id: ItemId
    score: float  # orders the results of one search, and means nothing beyond it
    relevance: float
    answered: ItemId | None = None


def survey(
    index: Index, gate: Gate, text: str, context: QueryContext, depth: int, skip: Collection[ItemId] = ()
) -> Survey | None:
    """Measure the candidates for a query. None if the minds within reach are empty."""
    minds = [reach.mind for reach in gate.reach]
    with index.holding(minds, unneeded=skip) as held:
        if not any(contents.row_of for contents in held.values()):
            return None
        names = [name for contents in held.values() for name in contents.names()]
        people = {speaker.person for speaker in held[minds[0]].speakers if speaker.person}
    if context.asker is None and len(people) == 1:
        context = replace(context, asker=people.pop())
    query = read_query(text, names, gate.mind.character, context)
    vector, chance = index.embed_query(query.gist)  # slow, so no mind is held meanwhile
    with index.holding(minds, again=True) as held:
        views = {
            reach.mind: view_of(held[reach.mind], reach, query, skip)
            for reach in gate.reach
            if held[reach.mind].row_of
        }
        if not views:
            return None
        statistics = term_statistics(list(views.values()))
        parts = []
        for mind, view in views.items():
            rough = rough_scores(view, statistics)
            hop = hop_scores(view, query, rough)
            nearest = index.nearest(mind, vector, max(BY_MEANING, depth // 2))
            parts.append(pool_of(view, query, vector, choose(view, query, nearest, rough, hop, depth), hop))
    pool = join(parts)
    signals = measure(query, pool, statistics, chance)
    real, ids = pool.columns["alive"], pool.columns["id"]
    question = Occasion.GROUP_QUESTION if pool.in_group.mean() > 0.5 else Occasion.QUESTION
    return Survey(
        occasion=question if query.asks else Occasion.REMARK,
        ids=ids[real],
        is_memory=pool.scene[real] < 0,
        signals={name: column[real] for name, column in signals.items()},
        relevance=relevance(pool, signals, chance)[real],
        answered=(ids[pool.before] * answers(pool))[real],
    )


def rank(found: Survey, floor: float, embedder: str) -> Iterator[Match]:
    """Order the candidates: best first, and among equals the newest."""
    weights = {**fitted_weights(embedder)[found.occasion], **UNFITTED}
    score = np.fromiter(weights.values(), np.float32) @ np.array([found.signals[name] for name in weights])
    order = np.lexsort((found.ids, score))[::-1]
    for at in order[found.relevance[order] >= floor].tolist():
        answered = ItemId(int(found.answered[at])) or None
        yield Match(ItemId(int(found.ids[at])), float(score[at]), float(found.relevance[at]), answered)


@cache
def fitted_weights(embedder: str) -> Mapping[str, Mapping[str, float]]:
    """Read the weights that were fitted to an embedder, or else those of the default one."""
    name = "weights_english.toml" if embedder.endswith("/all-MiniLM-L6-v2") else "weights.toml"
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))
