"""Evidence recall: how much of the labelled evidence for each query the ranker finds, with no floor.

It is the share of the messages labelled as answering a query that are among the first ten results, or for
cues among the first that fit in 4,000 characters. Nothing has been dreamt, and one configuration serves every
set. `--vectors FILE` keeps the messages' vectors between runs.

Some of realtalk's labels are loose. Every cue is a first-person statement, which the weights for remarks
favour.
"""

from statistics import mean

from dreamkin_memory.base.types import Embedder
from dreamkin_memory.recall.search import recall
from evals.recall_data import Conversation, arguments, imported, in_4k, read_sets, remembering, share_found


def score(conversations: list[Conversation], embedder: Embedder) -> str:
    top10, fitting, leaks = [], [], 0
    for conversation in conversations:
        with imported(conversation, embedder) as stored:
            for ask in conversation.asks:
                found = recall(
                    stored.installation.memory.index, stored.gates[ask.character], ask.query, limit=100
                )
                labels = list(dict.fromkeys(source.label for each in found for source in each.sources))
                present = [conversation.lines[label].get("present", [ask.character]) for label in labels]
                leaks += sum(ask.character not in witnesses for witnesses in present)
                if ask.evidence:
                    top10.append(share_found(ask, labels[:10]))
                    fitting.append(share_found(ask, in_4k(conversation, labels)))
    return f"{len(top10):7} {100 * mean(top10):6.1f} {100 * mean(fitting):6.1f} {leaks:6}"


def main() -> None:
    options = arguments(__doc__, "a set, or a folder of sets").parse_args()
    print(f"{'set':12} queries  top10     4k  leaks")
    with remembering(options.vectors) as embedder:
        for name, conversations in read_sets(options.data).items():
            print(f"{name:12} {score(conversations, embedder)}", flush=True)


if __name__ == "__main__":
    main()
