"""`dreamkin recall` and `dreamkin reindex`: search as one mind would, and make every mind searchable."""

import sys
import time

from dreamkin_bot import console
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.commands.listing import show_item
from dreamkin_bot.transfer.log_format import json_line
from dreamkin_bot.where import Where, locate
from dreamkin_memory.access import open_gate
from dreamkin_memory.ids import CharacterId, MindId
from dreamkin_memory.minds import Mind, find_character, find_mind, read_minds
from dreamkin_memory.recall import Context, recall


def recall_lines(user: str | None, group: str | None, name: str, limit: int, *, as_json: bool) -> None:
    where = Where(None if group else user, group)
    with opened() as installation:
        with installation.store.reading() as db:
            spot = locate(db, where)
            circle = spot.circle.id
            character = find_character(db, installation.require_character(db, name)) or CharacterId(0)
            # A character that has never been here has no mind yet, but may hear other circles from it.
            mind = find_mind(db, character, circle) or Mind(MindId(0), character, circle, name)
            gate = open_gate(db, mind)
            asker = spot.circle.person
        for reach in gate.reach:
            with console.progress("Indexing") as progress:
                installation.index.load(reach.mind, progress)
        if sys.stdin.isatty():
            console.tell("Type one search on each line; Ctrl-D leaves.")
        for line in sys.stdin:
            started = time.perf_counter()
            context = Context(installation.clock().astimezone(installation.zone), asker)
            found = recall(installation.index, gate, line.strip(), limit=limit, context=context)
            elapsed = round((time.perf_counter() - started) * 1000, 2)
            if as_json:
                results = [
                    {"text": each.item.text, "sources": [source.label for source in each.sources]}
                    for each in found
                ]
                console.show(json_line({"results": results, "ms": elapsed}))
            else:
                listed = [show_item(each.item, installation.zone, each.sources) for each in found]
                console.show("\n".join(listed or ["Nothing found."]) + "\n")


def reindex() -> None:
    """Minds are otherwise embedded at their first search, which after a change of embedder is a long wait."""
    with opened() as installation:
        with installation.store.reading() as db:
            minds = read_minds(db)
        for number, mind in enumerate(minds, start=1):
            with console.progress(f"Indexing mind {number:,} of {len(minds):,}") as progress:
                installation.index.load(mind.id, progress)
        console.show(f"Indexed {console.count(len(minds), 'mind')} with {installation.index.embedder.name}.")
