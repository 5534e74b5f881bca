"""`dreamkin recall`: search as one mind would, for each line of input."""

import sys
import time

from dreamkin_bot import console
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.commands.listing import show_item
from dreamkin_bot.transfer.log_format import json_line
from dreamkin_bot.where import Where, locate
from dreamkin_memory.access import open_gate
from dreamkin_memory.ids import CharacterId, MindId
from dreamkin_memory.minds import Mind, find_character, find_mind
from dreamkin_memory.recall import recall


def recall_lines(user: str | None, group: str | None, name: str, limit: int, *, as_json: bool) -> None:
    where = Where(None if group else user, group)
    with opened() as installation:
        with installation.store.reading() as db:
            circle = locate(db, where).circle.id
            character = find_character(db, installation.require_character(db, name)) or CharacterId(0)
            # A character that has never been here has no mind yet, but may hear other circles from it.
            mind = find_mind(db, character, circle) or Mind(MindId(0), character, circle, name)
            gate = open_gate(db, mind)
        for reach in gate.reach:
            with console.progress("Indexing") as progress:
                installation.index.load(reach.mind, progress)
        if sys.stdin.isatty():
            console.tell("Type one search on each line; Ctrl-D leaves.")
        for line in sys.stdin:
            started = time.perf_counter()
            found = recall(installation.index, gate, line.strip(), limit=limit)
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
