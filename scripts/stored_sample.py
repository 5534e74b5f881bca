"""Makes the files that later releases must open. Run it once for each new format, beside a PostgreSQL:

    .ci/with-servers python -m scripts.stored_sample

Everything in them is invented, and goes in through the command line, against the tests' scripted model.
"""

import gzip
import io
import json
import os
import re
import shutil
import subprocess
import tomllib
from contextlib import closing, redirect_stdout
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from dreamkin_bot.cli import main
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.minds import read_minds
from dreamkin_memory.privacy.publishing.flags import publish
from dreamkin_personality.character.parts import parts_of
from dreamkin_personality.character.published import set_published
from evals.scratch import scratch, variables
from tests.personality.growth.test_growth import notice
from tests.release.test_stored import KEY, SAMPLES, rows_in
from tests.support.model_server import ModelServer
from tests.support.sleeper import advising, finding

_CARD = {
    "name": "Mira",
    "description": "{{char}} keeps the lighthouse at Gull Point.",
    "personality": "Dry, patient.",
    "scenario": "{{user}} has come in from a storm.",
    "first_mes": "Shut the door, {{user}}.",
    "alternate_greetings": ["You are wet through."],
    "system_prompt": "Speak of the sea as of a relative.",
    "character_book": {"entries": [{"keys": ["lamp"], "content": "The lamp burns walrus oil."}]},
}
_WORLD = {"entries": {"0": {"key": ["harbour"], "content": "The harbour freezes in March."}}}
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
        "--user Lee --story Quest": [
            "/story player Kael",
            "I hide the ruby",
            "/retry",
            "/story note Be brief",
        ],
        "--user Lee": ["Remind me every Monday at 9 to water the ferns", "/language es"],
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


def add_characters() -> None:
    Path("mira.json").write_text(json.dumps({"spec": "chara_card_v2", "data": _CARD}), encoding="utf-8")
    Path("Coast.json").write_text(json.dumps(_WORLD), encoding="utf-8")
    Path("Tides.md").write_text("# Tides\n\nA neap tide comes with the half moon.\n", encoding="utf-8")
    dreamkin("character add mira.json")
    dreamkin("character add Coast.json --character Mira")
    dreamkin("shelf add Tides.md --character Mira")
    dreamkin("character new Pike")


def publish_the_dog(installation: Installation) -> None:
    with installation.store.writing() as db:
        mind = read_minds(db)[0]
        gate = inner_gate(mind)
        chosen = [each for each in (*gate.messages(db), *gate.memories(db)) if "Biscuit" in each.text]
        publish(db, mind, chosen, chosen[0].speaker.person, installation.clock())
        wren = installation.roster.get("Wren")
        set_published(db, wren, parts_of(wren)[0], published=True)
    installation.memory.publisher.issue(installation.store)


def every_setting(example: str) -> str:
    """The example config with each of its settings in force, and without its explanations."""
    return "".join(f"{line}\n" for line in re.findall(r"^#?(\[.+\]|\w+ = .+)$", example, re.MULTILINE))


def keep_from_postgres(folder: Path, url: str) -> None:
    os.environ.update(variables({"database__url": url}))
    dreamkin("move")
    dreamkin(f"backup {folder / 'backup.db'}")
    dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True)
    portable = [line for line in dump.splitlines() if not line.startswith(("\\", "--", "SET "))]
    (folder / "postgres.sql.gz").write_bytes(gzip.compress("\n".join(portable).encode()))


def make(folder: Path) -> None:
    example = Path("config.example.toml").read_text(encoding="utf-8")
    with ModelServer() as model, scratch(key=KEY, timezone="UTC", reply__window=6) as home:
        url = f"{model.url}/v1"
        settings = {"MODEL__BASE_URL": url, "MODEL__NAME": "test-model"}
        settings |= {"EMBEDDER__BASE_URL": url, "EMBEDDER__NAME": "bag-of-words"}
        os.environ.update(variables(settings))
        live(model)
        add_characters()
        dreamkin("key add --user Lee --story Quest")
        folder.mkdir(parents=True)
        (folder / "config.toml").write_text(every_setting(example), encoding="utf-8")
        (folder / "export.json").write_text(dreamkin("export --user Sam"), encoding="utf-8")
        installation = Installation.open()
        with closing(installation.store) as store:
            publish_the_dog(installation)
            with store.reading() as db:
                tables = [
                    f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in rows_in(db).items() if rows
                ]
        (folder / "rows.json").write_text("{\n" + ",\n".join(tables) + "\n}\n", encoding="utf-8")
        shutil.copy(installation.home.database, folder)
        shutil.copytree(home / "characters", folder / "characters")
        shutil.copytree(home / "data/diary", folder / "diary")
        keep_from_postgres(folder, os.environ["TEST_POSTGRES_URL"])


if __name__ == "__main__":
    make(SAMPLES / tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["version"])
