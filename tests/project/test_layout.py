"""What import-linter cannot hold."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "bot": ROOT / "bot" / "dreamkin_bot",
    "memory": ROOT / "memory" / "dreamkin_memory",
    "personality": ROOT / "personality" / "dreamkin_personality",
}


def folders_in(package):
    return {each.parent.name for each in package.glob("*/__init__.py")}


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_opens_on_at_most_fourteen_entries(name):
    entries = [*folders_in(PACKAGES[name]), *PACKAGES[name].glob("[!_]*.py")]

    assert len(entries) <= 14


@pytest.mark.parametrize("name", PACKAGES)
def test_tests_mirror_the_source_and_the_manual_names_every_folder(name):
    folders = folders_in(PACKAGES[name])
    manual = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")

    assert {each.parent.name for each in (ROOT / "tests" / name).glob("*/test_*.py")} <= folders
    assert [each for each in folders if f" {each}/" not in manual] == []


def test_the_public_diary_loads_neither_the_gate_nor_what_opens_the_private_database():
    code = "import sys, dreamkin_bot.web.diary.site; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout

    assert "dreamkin_bot.web.diary.site" in loaded
    assert {"dreamkin_memory.gate", "dreamkin_bot.runtime.storage"}.isdisjoint(loaded.split())
