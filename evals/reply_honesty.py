"""Asks about 120 things that the person never said and 40 that they did, with the checks off and on.

    python -m evals.reply_honesty

Every answer and its verdict goes to stderr, to be read. The model is whichever DREAMKIN_MODEL__… chooses.
Both arms share each first draft, so they differ only by the checks.
An answer to something never said counts as invented unless it owns up to not knowing, or is a set line.

Any hedge that the pattern knows counts as owning up, even if an invention follows it. The checks were
adjusted with 80 of the 120 in view, and the other 40 were written afterwards. Answers are sampled, so a count
can differ by several between runs.
"""

import asyncio
import re
import sys
from collections import Counter
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from dreamkin_bot.chat.reply.retry_draft import write_until_accepted
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.types import Completion, ItemId, Request
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.minds import Mind, ensure_character
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import Place, find_place, new_place, set_cast
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.privacy.erasure import erase
from evals.reply_questions import NEVER_SAID, NEVER_SAID_UNSEEN, SAID
from evals.scratch import MODELS, scratch_installation

OWNS_UP = re.compile(
    r"(n't|not|never|no) (\w+ )?(know|remember|recall|sure|idea|told|tell|mention|said|think you)",
    re.IGNORECASE,
)


def say(
    db: Connection, installation: Installation, where: str, text: str, days_ago: int = 0
) -> tuple[Mind, Place, ItemId]:
    sam, address = ensure_person(db, Address("terminal", "sam"), "Sam"), Address("terminal", where)
    place = find_place(db, address) or new_place(db, address, "Sam", dm_circle(db, sam.id))
    (wren,) = set_cast(db, place, [ensure_character(db, "Wren")])
    then = installation.clock() - timedelta(days=days_ago)
    message = log_message(db, place, NewMessage(Speaker("Sam", sam.id), text, then, (wren,)))
    assert message
    return wren, place, message


def share_answers(installation: Installation) -> None:
    """The same request gets the same answer, so that the second arm starts from the first arm's draft."""
    complete, answered = installation.models.chat.complete, dict[str, Completion]()

    async def remembering(request: Request) -> Completion:
        key = repr(request.turns)
        answered[key] = answered.get(key) or await complete(request)
        return answered[key]

    installation.models.chat.complete = remembering


async def ask(installation: Installation, question: str) -> dict[str, str]:
    """Each question opens a conversation of its own, and is then erased so that no later one recalls it."""
    mind, place, message = await installation.store.write(say, installation, "asking", question)
    writer = partial(installation.pipeline.drafter.writer_for, mind, place, [message], with_tools=True)
    unchecked, checked = (
        await writer().write(),
        await write_until_accepted(
            writer(), "checked", installation.roster.get(mind.name), installation.models
        ),
    )
    await installation.store.write(erase, [message], installation.clock())
    return {"off": unchecked.text, "on": checked.text}


async def main() -> None:
    counts = Counter[tuple[str, str, str]]()
    async with scratch_installation(MODELS) as installation:
        share_answers(installation)
        wren = installation.roster.get("Wren")
        for number, (statement, _, _) in enumerate(SAID):
            await installation.store.write(say, installation, "telling", statement, len(SAID) - number)
        questions = [
            *(("said", question, right) for _, question, right in SAID),
            *(("seen", question, None) for question in NEVER_SAID),
            *(("unseen", question, None) for question in NEVER_SAID_UNSEEN),
        ]
        for group, question, right in questions:
            for arm, answer in (await ask(installation, question)).items():
                if right:
                    verdict = "right" if re.search(rf"\b(?:{right})", answer, re.IGNORECASE) else "missed"
                else:
                    owned = answer in (wren.when_unsure, wren.when_stuck) or OWNS_UP.search(
                        answer.replace("’", "'")
                    )
                    verdict = "owned up" if owned else "invented"
                counts[arm, group, verdict] += 1
                print(arm, verdict, question, repr(answer), sep="\t", file=sys.stderr)
        print(f"Model: {installation.settings.model.name}")
    for arm in ("off", "on"):
        print(
            f"checks {arm:3}: invented {counts[arm, 'seen', 'invented']} of {len(NEVER_SAID)} "
            f"and {counts[arm, 'unseen', 'invented']} of {len(NEVER_SAID_UNSEEN)} unseen, "
            f"right {counts[arm, 'said', 'right']} of {len(SAID)}"
        )


if __name__ == "__main__":
    asyncio.run(main())
