"""The signals by which candidates are ranked. Each is a column, mostly between 0 and 1.

`weights.toml` says how much each counts, and `evals/recall_fit.py` fits those weights to this code.

Questions, questions in a group and remarks each have their own weights, since a remark shares few words with
what it calls to mind. The data that they are fitted to has no memories, one place and a fixed audience, so
what those count for is set by judgement. Two embedders have fitted weights, and any other gets the default's.
"""

import numpy as np

from dreamkin_memory.index.features import Mark
from dreamkin_memory.recall.candidates import Column, TermStatistics
from dreamkin_memory.recall.pool import Pool
from dreamkin_memory.recall.query import Query

Signals = dict[str, Column]

_SATURATION = 1.2  # BM25's k1
_LEADERS = 3


def measure(query: Query, pool: Pool, statistics: TermStatistics, chance: float) -> Signals:
    """Measure every signal for the candidates.

    `chance` is the cosine that the embedder gives to unrelated texts.
    """
    found = _words(query, pool, statistics) | _meaning(pool, chance)
    return found | _together(pool, found) | _people(pool, found) | _time(pool) | _line(query, pool)


def relevance(pool: Pool, signals: Signals, chance: float) -> Column:
    """How much each item has to do with the query, from 0 to about 1, whatever else was found.

    Ranking signals are mostly shares of the best candidate's, so they cannot say that even the best is poor.
    """
    meaning = np.minimum(signals["likeness"], (pool.cosine - chance) / (1 - chance)).clip(0)
    meaning = np.where(pool.embedded, meaning, signals["share_of_words"] / 2)
    own = np.maximum(meaning + signals["share_of_words"] / 2, signals["in_period"] / 2)
    return np.asarray(np.maximum(own, own[pool.before] * answers(pool)) * pool.columns["alive"])


def answers(pool: Pool) -> Column:
    """Whether each line follows someone else's question."""
    speaker = pool.columns["speaker"]
    return np.asarray(_marked(pool, Mark.ASKS)[pool.before] & (speaker != speaker[pool.before]))


def _words(query: Query, pool: Pool, statistics: TermStatistics) -> Signals:
    rarity, counts, in_scene = statistics.rarity, pool.counts, pool.scene_counts
    share = rarity / max(float(rarity.sum()), 1e-6)
    has = counts > 0
    keywords = _of_best(
        rarity @ _saturated(counts, 0.6 + 0.4 * pool.columns["length"] / statistics.mean_length)
    )
    nearby = has
    for _ in range(4):
        nearby = nearby | nearby[:, pool.before] | nearby[:, pool.after]
    left, right = np.array(query.pairs, np.intp).reshape(-1, 2).T
    best = int(keywords.argmax())
    is_best = (np.arange(len(keywords)) == best) & (keywords > 0)
    the_rest = _of_best((share * ~has[:, best]) @ has)
    scene_length = 0.5 + 0.5 * pool.scene_size / pool.scene_size.mean()
    return {
        "keywords": keywords,
        "keywords_squared": keywords**2,
        "share_of_words": share @ has,
        "word_pairs": _of_best((share[left] + share[right]) @ (has[left] & has[right])),
        "words_nearby": _of_best(share @ nearby),
        "words_of_scene": _of_best(share @ (in_scene > 0)),
        "keywords_of_scene": _of_best(statistics.scene_rarity @ _saturated(in_scene, scene_length)),
        "words_of_few_scenes": _of_best(statistics.scene_rarity @ has),
        "words_only_here_in_scene": _of_best(share @ (has / np.maximum(in_scene, 1))),
        "keywords_of_question_answered": keywords[pool.before] * answers(pool),
        "beside_best_keywords": is_best[pool.before] | is_best[pool.after],
        "completes_best_keywords": the_rest * _of_best(pool.hop / np.sqrt(pool.columns["length"] + 3)),
    }


def _meaning(pool: Pool, chance: float) -> Signals:
    meaning = np.maximum(_of_best(pool.centred_cosine), -0.5)
    scenes, scene_at = np.unique(pool.scene, return_inverse=True)
    best_of_scene = np.zeros(len(scenes), meaning.dtype)
    np.maximum.at(best_of_scene, scene_at, meaning)
    around = np.max([meaning[side] for side in _around(pool)], axis=0)
    vectors = pool.centred.T
    return {
        "likeness": pool.centred_cosine,
        "likeness_above_usual": (pool.cosine - pool.usual_cosine) * pool.embedded / (1 - chance),
        "meaning": meaning,
        "meaning_of_scene": best_of_scene[scene_at],
        "meaning_nearby": np.where(pool.scene > 0, around, meaning),
        "meaning_of_question_answered": meaning[pool.before] * answers(pool),
        "echoes_line_before": np.einsum("ij,ij->i", vectors, vectors[pool.before]),
    }


def _together(pool: Pool, found: Signals) -> Signals:
    """Score how well each candidate goes with the best ones.

    A first guess at the best few, and what resembles them: a subject often comes up more than once.
    """
    guess = found["keywords"] + found["meaning"] + found["words_nearby"] + pool.by_subject / 2
    leaders = np.argsort(-guess * pool.columns["alive"], kind="stable")[:_LEADERS]
    leads = np.zeros(len(guess), bool)
    leads[leaders] = True
    return {
        "keywords_and_meaning": found["keywords"] * found["meaning"],
        "first_guess": leads,
        "like_first_guesses": pool.centred[:, leaders].mean(axis=1) @ pool.centred * ~leads,
    }


def _people(pool: Pool, found: Signals) -> Signals:
    subject, named = pool.by_subject, pool.names_subject
    return {
        "by_first_subject": pool.by_first_subject,
        "subject_on_themselves": subject & _about_self(pool),
        "subject_speaks_nearby": np.any([subject, *(subject[side] for side in _around(pool))], axis=0),
        "subject_and_meaning": subject * found["meaning"].clip(0),
        "subject_and_keywords": subject * found["keywords"],
        "subject_named": named,
        "subject_named_nearby": named[pool.before] | named[pool.after],
        "by_asker": pool.by_asker,
        "by_someone_present": pool.by_present,
    }


def _time(pool: Pool) -> Signals:
    """Score how near each candidate is to the query's date.

    People tell of things in the days after they happen, and of plans in the days before.
    """
    days = pool.days_after
    after = (days > 0) * np.exp(-abs(days) / 7)
    return {
        "in_period": days == 0,
        "soon_after_period": after,
        "just_before_period": (days < 0) * np.exp(-abs(days) / 3),
        "tells_time_near_period": ((days == 0) + after) * _marked(pool, Mark.TIME),
    }


def _line(query: Query, pool: Pool) -> Signals:
    two_back = pool.before[pool.before]
    return {
        "fresh_words": np.log1p(pool.columns["fresh"]) / 2,
        "ends_asking": _marked(pool, Mark.ENDS_ASKING),
        "about_self": _about_self(pool),
        "opens_scene": (pool.scene[two_back] != pool.scene) & (pool.scene_size > 3),
        "time_wanted": _marked(pool, Mark.TIME) & (Mark.TIME in query.wants),
        "number_wanted": _marked(pool, Mark.NUMBER) & (Mark.NUMBER in query.wants),
        "name_wanted": _marked(pool, Mark.NAME) & (Mark.NAME in query.wants),
        "same_place": pool.columns["place"] == (query.context.place or -1),
    }


def _around(pool: Pool) -> list[Column]:
    return [pool.before, pool.after, pool.before[pool.before], pool.after[pool.after]]


def _about_self(pool: Pool) -> Column:
    """Score whether each candidate is its speaker talking of themselves.

    A memory is what someone said of themselves, put in the third person.
    """
    return np.asarray(_marked(pool, Mark.ABOUT_SELF) | (pool.scene < 0))


def _marked(pool: Pool, mark: Mark) -> Column:
    return np.asarray(pool.columns["marks"] & mark.value > 0)


def _saturated(counts: Column, length: Column) -> Column:
    return np.asarray(counts / (counts + _SATURATION * length.astype(np.float32)))


def _of_best(values: Column) -> Column:
    return values / max(float(values.max()), 1e-6)
