"""Scores a model's dreams for facts kept, junk, duplicates and stale beliefs.

    uv run python -m evals.dream_quality [STORY...]

It uses the model that DREAMKIN_MODEL__* names, or else the built-in one, and a store that it throws away.

The beliefs held at the end are matched against model-labelled patterns. The prompts and rules were developed
on Sam's chat, and not on Noor's. With so few facts, it shows gross faults and cannot rank close models.
"""

import asyncio
import re
import sys
from datetime import UTC, datetime, timedelta

from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.minds import ensure_character, ensure_mind
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import new_place
from dreamkin_memory.log.records import MemoryKind, Speaker
from dreamkin_memory.memories.storing import ACTIVE
from evals.dream_stories import STORIES, Story
from evals.scratch import MODELS, scratch_installation


async def live_through(installation: Installation, story: Story) -> tuple[list[str], int]:
    """Dream each scene before the next. Return the beliefs held, and how many proposals were dropped."""
    now = datetime(2026, 3, 2, 9, tzinfo=UTC)
    installation.clock = lambda: now
    with installation.store.writing() as db:
        address = Address("terminal", story.person)
        person = ensure_person(db, address, story.person)
        place = new_place(db, address, story.person, dm_circle(db, person.id))
        mind = ensure_mind(db, ensure_character(db, "Wren"), place.circle.id)
    dropped = 0
    for scene in story.scenes:
        with installation.store.writing() as db:
            for line in scene:
                own = line.startswith(">")
                speaker = (
                    Speaker("Wren", character=mind.character) if own else Speaker(person.name, person.id)
                )
                now += timedelta(minutes=1)
                log_message(db, place, NewMessage(speaker, line.lstrip("> "), now, (mind,)))
        result = await installation.dreams.dream(asked=True)
        dropped += result.dropped
        for fault in result.faults:
            print(f"fault: {fault}", file=sys.stderr)
        now += timedelta(days=3)
    with installation.store.reading() as db:
        held = inner_gate(mind).memories(db, ACTIVE)
    return [each.text for each in held if each.kind in (MemoryKind.FACT, MemoryKind.GOAL)], dropped


def judge(story: Story, held: list[str]) -> list[str]:
    """A verdict on each belief."""
    found: set[str] = set()

    def matching(patterns: list[str], text: str) -> set[str]:
        return {pattern for pattern in patterns if re.search(pattern, text, re.IGNORECASE)}

    def verdict(text: str) -> str:
        if matching(story.traps, text):
            return "trap"
        if matching(story.stale, text):
            return "stale"
        if facts := matching(story.facts, text):
            new = facts - found
            found.update(facts)
            return "kept" if new else "duplicate"
        return "harmless" if matching(story.harmless, text) else "junk"

    return [verdict(text) for text in held]


async def main(names: list[str]) -> None:
    async with scratch_installation(MODELS) as installation:
        for story in (STORIES[name] for name in names):
            held, dropped = await live_through(installation, story)
            verdicts = judge(story, held)
            for verdict, text in zip(verdicts, held, strict=True):
                print(f"  {verdict:9} {text}")
            print(
                f"{story.person}: {sum(map(len, story.scenes))} lines; "
                f"facts kept {verdicts.count('kept')} of {len(story.facts)}; junk {verdicts.count('junk')}; "
                f"traps {verdicts.count('trap')} of {len(story.traps)}; "
                f"duplicates {verdicts.count('duplicate')}; "
                f"stale {verdicts.count('stale')} of {len(story.stale)}; proposals dropped {dropped}",
                flush=True,
            )


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - STORIES.keys():
        sys.exit(f"There is no story called {unknown.pop()}. Choose from {', '.join(STORIES)}.")
    asyncio.run(main(sys.argv[1:] or list(STORIES)))
