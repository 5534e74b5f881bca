"""Copies the candidates of every mind within reach into one set of columns, to be weighed together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

import numpy as np

from dreamkin_memory.base.types import Vectors
from dreamkin_memory.index.contents import Contents
from dreamkin_memory.index.features import terms
from dreamkin_memory.index.keywords import Rows
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.recall.candidates import Column, View, days_after
from dreamkin_memory.recall.query import Query

_SETTLED = 10  # items; the usual vector of fewer than this is trusted by less than half


@dataclass(frozen=True)
class Pool:
    """The candidates for a query, as columns whose last axis runs over items.

    Each mind's part starts with a blank, which stands for a missing neighbour.
    """

    columns: Column  # as in `Contents`
    before: Rows  # positions in this pool
    after: Rows
    scene: Column  # a memory is a scene by itself
    scene_size: Column
    counts: Column  # of each term of the query
    scene_counts: Column
    hop: Column
    embedded: Column  # whether it and the query both have a vector; if not, its cosines are 0
    cosine: Column  # with the query
    usual_cosine: Column  # of the query with the average item of the mind
    centred_cosine: Column  # once the item has lost what its speaker usually sounds like
    centred: Vectors  # those vectors, at unit length
    by_subject: Column  # said by someone who is asked about or, for a memory, about them
    by_first_subject: Column
    by_asker: Column
    by_present: Column
    names_subject: Column
    days_after: Column
    in_group: Column


def pool_of(view: View, query: Query, vector: Vectors, rows: Rows, hop: Column) -> Pool:
    contents = view.contents
    columns = contents.columns[rows]
    position = np.zeros(contents.size, np.intp)
    position[rows] = np.arange(len(rows))
    is_message = columns["scene"] > 0
    scenes, scene_at = np.unique(columns["scene"], return_inverse=True)
    counts, scene_counts = np.zeros((2, len(view.holders), len(rows)), np.float32)
    for term, held in enumerate(view.holders):
        if len(held):
            counts[term, 1:] = np.bincount(position[held], minlength=len(rows))[1:]
            theirs = np.sort(contents.columns["scene"][held])
            scene_counts[term] = (theirs.searchsorted(scenes, "right") - theirs.searchsorted(scenes))[
                scene_at
            ]

    def naming(speakers: Collection[Speaker]) -> Column:
        named = np.zeros(len(rows), bool)
        for term in {term for speaker in speakers for term in terms(speaker.name)}:
            named[position[contents.keywords.holders(term)]] = True
        named[0] = False
        return named

    def by(speakers: Collection[Speaker]) -> Column:
        spoke = np.array([speaker in speakers for speaker in contents.speakers])[columns["speaker"]]
        return np.where(is_message, spoke, naming(speakers)) if contents.spoken[0] else spoke

    usual, voices = _voices(contents, len(vector))
    embedded = columns["embedded"] & bool(len(vector))
    vectors = contents.vectors[rows] if embedded.any() else np.zeros((len(rows), len(vector)), np.float32)
    cosine = vectors @ vector
    vectors -= voices[columns["speaker"]]
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-9)[:, None]
    vectors[~embedded] = 0
    unusual = vector - usual
    people = [speaker for speaker in contents.speakers if speaker.person]
    sizes = np.array([len(contents.scenes.get(scene, ())) or 1 for scene in scenes.tolist()])
    return Pool(
        columns=columns,
        before=position[columns["before"]],
        after=position[columns["after"]],
        scene=np.where(is_message, columns["scene"], -columns["id"]),
        scene_size=sizes[scene_at],
        counts=counts,
        scene_counts=np.where(is_message, scene_counts, counts),
        hop=hop[rows],
        embedded=embedded,
        cosine=cosine,
        usual_cosine=np.full(len(rows), usual @ vector),
        centred_cosine=vectors @ (unusual / np.sqrt(unusual @ unusual + 1e-9)),
        centred=vectors.T,
        by_subject=by(query.subjects),
        by_first_subject=by(query.first_subject),
        by_asker=by([speaker for speaker in people if speaker.person == query.context.asker]),
        by_present=by([speaker for speaker in people if speaker.person in query.context.present]),
        names_subject=naming(query.subjects),
        days_after=days_after(query, columns),
        in_group=np.full(len(rows), len(contents.spoken.keys() - {0}) > 2),
    )


def join(parts: Sequence[Pool]) -> Pool:
    if len(parts) == 1:
        return parts[0]
    joined = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts], axis=-1)
        for field in fields(Pool)
    }
    sizes = [len(part.columns) for part in parts]
    for link in ("before", "after"):
        joined[link] += np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)
    return Pool(**joined)


def _voices(contents: Contents, width: int) -> tuple[Vectors, Vectors]:
    """The usual vector of the whole mind, and that of each speaker."""
    sums = contents.vector_sums if width else {}
    usual = sum(sums.values(), np.zeros(width, np.float32)) / np.float32(contents.embedded.total() + _SETTLED)
    voices = np.zeros((len(contents.speakers), width), np.float32)
    for speaker, total in sums.items():
        voices[speaker] = (total + _SETTLED * usual) / (contents.embedded[speaker] + _SETTLED)
    return usual, voices
