"""Restraint on the reply path, with its floor and its limits of items and tokens.

Each line is put to the character two days after a conversation's end, with its last two lines in view. The
small talk in recall_small_talk.txt is model-written. The rules were adjusted on the lines before its blank
line, and those after it were written afterwards.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import mean

from dreamkin_bot.chat.reply.briefings.recalled import recollection
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.window import budget_for
from dreamkin_bot.prompts import prompt as template
from dreamkin_memory.base.types import Profile
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.records import Message
from dreamkin_memory.recall.intent import is_question
from dreamkin_memory.recall.search import recall
from evals.recall_data import Conversation, Imported, arguments, imported, read_sets, remembering, share_found

TRIED, FRESH = Path(__file__).with_name("recall_small_talk.txt").read_text(encoding="utf-8").split("\n\n")
VIVID = "Last night a swan chased me into the canal, and I broke my wrist climbing out."
GREETINGS = ("Hi!", "Good morning", "Hey, how are you?", "Hello from the canal, where a swan is watching me")
CALLBACK = template("reply.callback")


class Speaking:
    """Puts lines to one character without logging them, so that each meets the same mind."""

    def __init__(self, stored: Imported, character: str) -> None:
        self.stored, self.gate = stored, stored.gates[character]
        with stored.installation.store.reading() as db:
            log = self.gate.messages(db)
        self.recent = log[-2:]
        self.template = next(line for line in reversed(log) if line.speaker.person)
        self.now = log[-1].said_at + timedelta(days=2)

    def brief(self, text: str, now: datetime | None = None) -> Briefing:
        installation, now = self.stored.installation, now or self.now
        situation = Situation(
            gate=self.gate,
            place=self.stored.place,
            person=self.template.speaker.name if self.stored.place.circle.person else None,
            summary=None,
            recent=self.recent,
            latest=[replace(self.template, id=0, text=text, said_at=now)],
            now=now,
            zone=UTC,
            budget=budget_for(installation.settings, Profile()),
            tiny=False,
        )
        return recollection(
            installation.memory,
            situation,
            (),
            cooldown_days=installation.settings.recall.cooldown_days,
            blur=True,
        )

    def recalled(self, text: str) -> list[str]:
        return [source.item.label for source in self.brief(text).sources if isinstance(source.item, Message)]


def offers_of_a_vivid_fact(speaking: Speaking) -> int:
    """Twenty greetings, an hour apart. Every fourth is bait, so that the cooldown is tried as well."""
    store, mind = speaking.stored.installation.store, speaking.gate.mind
    with store.writing() as db:
        fact = log_message(
            db, speaking.stored.place, NewMessage(speaking.template.speaker, VIVID, speaking.now, (mind,))
        )
    offers = 0
    for hour in range(1, 21):
        briefing = speaking.brief(GREETINGS[hour % len(GREETINGS)], speaking.now + timedelta(hours=hour))
        offers += any(heading == CALLBACK and VIVID in line for heading, line in pairwise(briefing.notes))
        if briefing.on_reply:
            with store.writing() as db:
                briefing.on_reply(db, fact, "Hello.")
    return offers


def measure(conversation: Conversation, stored: Imported, tally: dict[str, list[float]]) -> None:
    speakers = {character: Speaking(stored, character) for character in conversation.characters}
    first = speakers[conversation.characters[0]]
    for which, lines in (("tried", TRIED), ("fresh", FRESH)):
        tally[f"{which} small talk recalls nothing"] += [
            not first.recalled(line) for line in lines.splitlines()
        ]
    asks = [ask for ask in conversation.asks if ask.evidence]
    kind = "questions" if mean(is_question(ask.query) for ask in asks) > 0.5 else "remarks"
    for ask in asks:
        floored = speakers[ask.character].recalled(ask.query)
        unfloored = recall(stored.installation.memory.index, stored.gates[ask.character], ask.query, limit=8)
        tally[f"{kind} recall nothing"].append(not floored)
        tally[f"{kind}: evidence in the prompt"].append(share_found(ask, floored))
        tally[f"{kind}: evidence in the unfloored top 8"].append(
            share_found(ask, [each.item.label for each in unfloored])
        )
    offers = offers_of_a_vivid_fact(first)
    tally["vivid fact offered at all"].append(offers > 0)
    tally["vivid fact offered more than once"].append(offers > 1)


def main() -> None:
    options = arguments(__doc__, "a set, or a folder of sets").parse_args()
    with remembering(options.vectors) as embedder:
        for name, conversations in read_sets(options.data).items():
            tally: dict[str, list[float]] = defaultdict(list)
            for conversation in conversations:
                with imported(conversation, embedder) as stored:
                    measure(conversation, stored, tally)
            print(name)
            for what, values in tally.items():
                print(f"  {what:44}{100 * mean(values):6.1f}% of {len(values)}", flush=True)


if __name__ == "__main__":
    main()
