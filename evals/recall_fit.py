"""Fits the ranker's weights to the product's own signals, and says how they do on conversations left out.

Each occasion is one softmax regression over a query's candidates. Of five folds, each leaves out a fifth of
every set's conversations or, where a set is a single log, the queries about one fifth of its length.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from statistics import mean

import numpy as np

from dreamkin_memory.base.types import Embedder
from dreamkin_memory.recall.query import QueryContext
from dreamkin_memory.recall.ranking import UNFITTED, Occasion, survey
from evals.recall_data import (
    Ask,
    Conversation,
    arguments,
    imported,
    in_4k,
    read_sets,
    remembering,
    share_found,
)

FOLDS = 5
SHRINK = 3e-4  # towards zero
GROUP_SHRINK = 3e-3  # towards the weights of questions, since there is little data from groups
HARD, EASY = 100, 60  # candidates of each query that are fitted on: the likeliest, and a sample of the rest

# Remarks in public data were planted at random spots and written in one style. Signals of a line's length or
# surroundings would learn that, so remarks get none. They were also written to share no words with their
# evidence, so questions are mixed in to keep a shared word worth something.
REMARK_SIGNALS = ("likeness", "share_of_words", "by_asker", "about_self", "ends_asking")
QUESTIONS_AMONG_REMARKS = 0.5

HEADER = """\
# How much each signal in signals.py counts, on each occasion. evals/recall_fit.py writes this file.
# Fitted to evidence labels by the authors of LoCoMo, REALTALK, LoCoMo-Plus, MemSim and FriendsQA:
# docs/benchmarks.md credits them. Signals overlap, so a negative weight mostly offsets a related one.
"""

Weights = dict[Occasion, np.ndarray]


@dataclass(frozen=True)
class Example:
    set: str
    fold: int
    conversation: Conversation
    ask: Ask
    occasion: Occasion
    signals: np.ndarray  # a row for each candidate
    labels: np.ndarray
    right: np.ndarray


def gather(data: Path, embedder: Embedder) -> tuple[list[str], list[Example]]:
    names, examples = [], []
    for name, conversations in read_sets(data).items():
        for number, conversation in enumerate(conversations):
            part = {
                label: at * FOLDS // len(conversation.lines) for at, label in enumerate(conversation.lines)
            }
            with imported(conversation, embedder) as stored:
                with stored.installation.store.reading() as db:
                    label = {
                        line.id: line.label for gate in stored.gates.values() for line in gate.messages(db)
                    }
                context = QueryContext(asker=stored.place.circle.person)
                for ask in filter(lambda ask: ask.evidence, conversation.asks):
                    found = survey(
                        stored.installation.memory.index, stored.gates[ask.character], ask.query, context, 100
                    )
                    names = [signal for signal in found.signals if signal not in UNFITTED]
                    signals = np.array([found.signals[signal] for signal in names], np.float32).T
                    labels = np.array([label[item] for item in found.ids.tolist()])
                    fold = number % FOLDS if len(conversations) > 1 else min(map(part.get, ask.evidence))
                    right = np.isin(labels, list(ask.evidence))
                    examples.append(
                        Example(name, fold, conversation, ask, found.occasion, signals, labels, right)
                    )
    return names, examples


def regress(
    examples: Sequence[Example],
    shares: np.ndarray,
    used: np.ndarray,
    prior: np.ndarray,
    shrink: float,
    guess: np.ndarray,
) -> np.ndarray:
    """Newton's method on the likelihood of the evidence. `guess` picks out the likeliest candidates."""
    random = np.random.default_rng(0)
    signals = np.zeros((len(examples), HARD + EASY, used.sum()), np.float32)
    right, offset = np.zeros(signals.shape[:2], np.float32), np.full(signals.shape[:2], -1e9, np.float32)
    for row, example in enumerate(examples):
        order = np.argsort(-(example.signals @ guess + 100 * example.right))
        sample = random.permutation(order[HARD:])[:EASY]
        kept = np.concatenate([order[:HARD], sample])
        signals[row, : len(kept)] = example.signals[kept][:, used]
        right[row, : len(kept)] = example.right[kept] / len(example.ask.evidence) * shares[row] / shares.sum()
        offset[row, : len(kept)] = 0
        offset[row, HARD : len(kept)] = np.log(max(len(order) - HARD, 1) / max(len(sample), 1))
    flat, mass, centre = signals.reshape(-1, used.sum()), right.sum(axis=1, keepdims=True), prior[used]

    def judge(weights: np.ndarray) -> tuple[np.ndarray, float]:
        score = signals @ weights.astype(np.float32) + offset
        score -= score.max(axis=1, keepdims=True)
        score -= np.log(np.exp(score).sum(axis=1, keepdims=True))
        return np.exp(score), -(right * score).sum() + shrink / 2 * ((weights - centre) ** 2).sum()

    weights = centre.copy()
    for _ in range(12):
        chances, loss = judge(weights)
        slope = flat.T @ (chances * mass - right).ravel() + shrink * (weights - centre)
        means, spread = (
            np.einsum("qc,qcs->qs", chances, signals),
            flat * np.sqrt(chances * mass).reshape(-1, 1),
        )
        step = np.linalg.solve(
            spread.T @ spread - (means * mass).T @ means + shrink * np.eye(len(slope)), slope
        )
        while judge(weights - step)[1] > loss + 1e-5:
            step /= 2
        weights -= step
    full = np.zeros(len(used))
    full[used] = weights.round(2)
    return full


def fit(names: list[str], examples: Sequence[Example]) -> Weights:
    def of(*occasions: Occasion) -> list[Example]:
        return [example for example in examples if example.occasion in occasions and example.right.any()]

    def evenly(some: Sequence[Example]) -> np.ndarray:
        """A set counts by the square root of its size, so that the largest does not decide everything."""
        sizes = Counter(example.set for example in examples)
        shares = np.array([sizes[example.set] ** -0.5 for example in some])
        return shares / shares.sum()

    guess = np.isin(names, ["keywords", "meaning", "words_nearby", "by_first_subject", "in_period"]) * 1.0
    for_remarks, zero = np.isin(names, REMARK_SIGNALS), np.zeros(len(names))
    for_questions = ~np.isin(names, ["likeness", "by_asker", "about_self"])
    asked, in_groups, remarks = of(Occasion.QUESTION), of(Occasion.GROUP_QUESTION), of(Occasion.REMARK)
    shares = np.concatenate([evenly(asked), evenly(in_groups) / 8])
    question = regress([*asked, *in_groups], shares, for_questions, zero, SHRINK, guess)
    shares = np.concatenate([evenly(remarks), evenly(asked) * QUESTIONS_AMONG_REMARKS])
    return {
        Occasion.QUESTION: question,
        Occasion.GROUP_QUESTION: regress(
            in_groups, evenly(in_groups), for_questions, question, GROUP_SHRINK, guess
        ),
        Occasion.REMARK: regress([*remarks, *asked], shares, for_remarks, zero, SHRINK, guess),
    }


def judge(example: Example, weights: Weights) -> tuple[float, float]:
    labels = example.labels[np.argsort(-example.signals @ weights[example.occasion])[:100]].tolist()
    return share_found(example.ask, labels[:10]), share_found(
        example.ask, in_4k(example.conversation, labels)
    )


def as_toml(names: list[str], weights: Weights) -> str:
    tables = [
        "\n".join(
            [f"[{occasion}]", *(f"{name} = {value}" for name, value in zip(names, row, strict=True) if value)]
        )
        for occasion, row in weights.items()
    ]
    return "\n".join([HEADER, "\n\n".join(tables), ""])


def main() -> None:
    parser = arguments(__doc__, "a folder of sets: questions, questions in a group, and remarks")
    parser.add_argument("--write", action="store_true", help="replace the product's weights")
    options = parser.parse_args()
    with remembering(options.vectors) as embedder:
        names, examples = gather(options.data, embedder)
    weights = fit(names, examples)
    without = [fit(names, [each for each in examples if each.fold != fold]) for fold in range(FOLDS)]
    scores = defaultdict(list)
    for example in examples:
        scores[example.set].append((*judge(example, weights), *judge(example, without[example.fold])))
    print(f"{'':12} {'fitted':>13} {'left out':>13}\n{'set':12}" + "  top10     4k" * 2)
    for name, rows in scores.items():
        print(f"{name:12}", *(f"{100 * mean(column):6.1f}" for column in zip(*rows, strict=True)))
    if options.write:
        Path(str(files("dreamkin_memory.recall") / "weights.toml")).write_text(as_toml(names, weights))


if __name__ == "__main__":
    main()
