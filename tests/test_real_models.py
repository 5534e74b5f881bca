import subprocess
import sys

import pytest

pytestmark = pytest.mark.real_model


def run(*arguments, stdin=""):
    done = subprocess.run(
        [sys.executable, "-m", "dreamkin_bot", *arguments],
        input=stdin,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_built_in_model_and_embedder_talk_and_recall_by_meaning(configure):
    configure(model__name="HuggingFaceTB/SmolLM2-135M-Instruct", reply__temperature=0)

    chat = run("chat", "--user", "Sam", stdin="I adopted a beagle.\nWhat is the capital of France?\n")
    found = run("recall", "--user", "Sam", "--character", "Wren", "--limit", "2", stdin="my new dog\n")

    assert "small trial model" in chat.stderr
    assert "Paris" in chat.stdout  # a faulty conversion still talks, but only nonsense
    assert "I adopted a beagle." in found.stdout
