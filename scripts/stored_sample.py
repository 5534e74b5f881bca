"""Makes the database and the export that later releases must open. Run it once, for each new format.

Everything in them is invented, and goes in through the command line, against the tests' scripted model.
"""

import io
import json
import os
import shutil
from contextlib import closing, redirect_stdout
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

from dreamkin_bot.cli import main
from dreamkin_bot.runtime.installation import Installation
from evals.scratch import scratch, variables
from tests.personality.growth.test_growth import notice
from tests.release.test_stored import KEY, SAMPLES, rows_in
from tests.support.model_server import ModelServer
from tests.support.sleeper import advising, finding

_CLAIMS = {
    "My dog is called Biscuit": "Sam has a dog named Biscuit.",
    "I live in Oslo": "Sam lives in Oslo.",
    "I have moved, and live in Bergen now": "Sam lives in Bergen.",
    "I mean to finish the shed by Friday": {"goal": "Sam means to finish the shed."},
    "My newt is called Gussie": "Ana has a newt named Gussie.",
}
_DAYS = [
    {
        "--user Sam": [
            "My dog is called Biscuit",
            "I live in Oslo",
            "/timezone Europe/Oslo",
            "我的猫叫小白 🐈",
        ]
    },
    {"--user Sam": ["I saw a kingfisher by the canal today", "/remember I am allergic to walnuts"]},
    {"--group cafe --user Ana --character Wren --character Otto": ["My newt is called Gussie", "Otto?"]},
    {
        "--user Sam": [
            "Another kingfisher, diving from the bridge",
            "/feedback lesson Ask me one thing at a time",
        ]
    },
    {"--user Sam": ["I have moved, and live in Bergen now", "There is a kingfisher nesting here too"]},
    {"--user Sam": ["The kingfisher came back with its young", "My password is swordfish", "/undo"]},
    {"--user Sam": ["I drew the kingfisher this morning", "I mean to finish the shed by Friday"]},
    {
        "--user Sam": ["Remind me on Friday at 9 to buy nails", "/checkins on"],
        "--group cafe --user Sam --character Wren --character Otto": ["Hello, Wren", "/share Biscuit", "/1"],
    },
]


def dreamkin(command: str, *lines: str) -> str:
    with patch("sys.stdin", io.StringIO("\n".join(lines))), redirect_stdout(io.StringIO()) as printed:
        if main(command.split()):
            raise SystemExit(f"`dreamkin {command}` failed.")
    return printed.getvalue()


def live(model: ModelServer) -> None:
    model.dream, model.Noticed = finding(_CLAIMS), notice
    model.Reconciliation = advising("replaces", "Bergen", "Oslo")
    for number, day in enumerate(_DAYS):
        with patch("dreamkin_bot.runtime.installation.datetime") as clock:
            clock.now.return_value = datetime(2026, 11, 2, 18, tzinfo=UTC) + timedelta(days=2 * number)
            for where, lines in day.items():
                dreamkin(f"chat {where}", *lines)
            dreamkin("dream")


def make(folder: Path) -> None:
    with ModelServer() as model, scratch(key=KEY, timezone="UTC", reply__window=6):
        url = f"{model.url}/v1"
        settings = {"MODEL__BASE_URL": url, "MODEL__NAME": "test-model"}
        settings |= {"EMBEDDER__BASE_URL": url, "EMBEDDER__NAME": "bag-of-words"}
        os.environ.update(variables(settings))
        live(model)
        folder.mkdir(parents=True)
        (folder / "export.json").write_text(dreamkin("export --user Sam"), encoding="utf-8")
        installation = Installation.open()
        with closing(installation.store) as store, store.reading() as db:
            tables = [f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in rows_in(db).items() if rows]
        (folder / "rows.json").write_text("{\n" + ",\n".join(tables) + "\n}\n", encoding="utf-8")
        shutil.copy(installation.home.database, folder)


if __name__ == "__main__":
    make(SAMPLES / version("dreamkin"))
