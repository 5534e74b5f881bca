"""Whether dreaming a conversation costs recall any of its evidence.

    python -m evals.recall_dreamt LOG...

Each log is one of a recall set's. Its questions are put on the reply path as it was imported, and again once
the model that the DREAMKIN_MODEL__ variables name has dreamt it. A line of evidence counts if the prompt
quotes it. In the last figure it also counts if the prompt has a fact or a goal that was made from it, which
may have left out what was asked. An episode never counts, since it cites its whole scene.
"""

import argparse
import asyncio
from collections import defaultdict
from statistics import mean

from dreamkin_memory import Memory, MemoryKind, Message
from evals.recall_data import Conversation, Imported, imported, read_conversation, remembering, share_found
from evals.recall_restraint import Speaking
from evals.scratch import MODELS, absolute


def shares(conversation: Conversation, stored: Imported) -> tuple[list[float], list[float]]:
    """For each question, the share of its evidence that is quoted, and that is quoted or remembered."""
    speakers = {character: Speaking(stored, character) for character in conversation.characters}
    quoted, either = [], []
    for ask in (each for each in conversation.asks if each.evidence):
        speaking = speakers[ask.character]
        shown = [source.item for source in speaking.brief(ask.query).sources]
        lines = [each.label for each in shown if isinstance(each, Message)]
        facts = [it.id for it in shown if isinstance(it, Memory) and it.kind is not MemoryKind.EPISODE]
        with stored.installation.store.reading() as db:
            told = [line.label for cited in speaking.gate.sources(db, facts).values() for line in cited]
        quoted.append(share_found(ask, lines))
        either.append(share_found(ask, [*lines, *told]))
    return quoted, either


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", nargs="+", type=absolute)
    parser.add_argument("--vectors", type=absolute, help="a file in which to keep vectors between runs")
    options, tally = parser.parse_args(), defaultdict[str, list[float]](list)
    with remembering(options.vectors) as embedder:
        for conversation in map(read_conversation, options.logs):
            with imported(conversation, embedder, MODELS) as stored:
                tally["undreamt"] += shares(conversation, stored)[0]
                result = asyncio.run(stored.installation.dreams.dream(asked=True, confirmed=True))
                if result.faults:
                    raise SystemExit(f"{conversation.log.name} was not dreamt whole: {result.faults[0]}")
                quoted, either = shares(conversation, stored)
                tally["dreamt, quoted"] += quoted
                tally["dreamt, quoted or remembered"] += either
    for what, values in tally.items():
        print(f"{what:30}{100 * mean(values):6.1f}% of the evidence for {len(values)} questions")


if __name__ == "__main__":
    main()
