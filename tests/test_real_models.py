import shutil
import subprocess
import sys
from contextlib import suppress

import httpx2
import pytest

import dreamkin
from dreamkin_bot.config.settings import DEFAULT_EMBEDDER
from dreamkin_bot.llm.embedders import LocalEmbedder
from dreamkin_bot.llm.meanings import read_meanings
from dreamkin_memory import PromptTooLongError, Request, Turn
from evals.servers import free_port
from tests.support.servers import missing
from tests.support.waiting import until

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"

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
    configure(model__name=SMALLEST, reply__temperature=0)

    chat = run("chat", "--user", "Sam", stdin="I adopted a beagle.\nWhat is the capital of France?\n")
    found = run("recall", "--user", "Sam", "--character", "Wren", "--limit", "2", stdin="my new dog\n")

    assert "small trial model" in chat.stderr
    assert "Paris" in chat.stdout  # a faulty conversion still talks, but only nonsense
    assert "I adopted a beagle." in found.stdout


@pytest.fixture
def llama_server():
    from dreamkin_bot.llm.local_server import model_file  # which is slow to import

    program = shutil.which("llama-server") or missing("llama-server is not on the path")
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [program, "-m", model_file(SMALLEST), "--port", str(port), "-c", "2048", "-np", "1", "-t", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield url, server
        finally:
            server.kill()


async def test_a_real_llama_server_tells_its_context_streams_and_refuses_what_is_too_long(
    llama_server, model, configure
):
    url, server = llama_server

    def is_up():
        assert server.poll() is None
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{url}/health", trust_env=False).is_success
        return False

    await until(is_up)
    configure(model__base_url=f"{url}/v1", model__name="whatever-it-serves", model__timeout_seconds=600)
    configure(reply__temperature=0)
    async with dreamkin.open() as app:
        installation = app._installation
        client = installation.models.chat
        question = Request("reply", (Turn("user", "What is the capital of France?"),), 20, 0)
        *pieces, whole = [each async for each in client.stream(question)]
        reply = [each async for each in app.chat("Sam", "Wren").stream(question.turns[0].text)]
        with pytest.raises(PromptTooLongError):
            await client.complete(Request("reply", (Turn("user", "tale " * 3000),), 20, 0))

        assert (client.profile.context, client.profile.tiny) == (2048, True)
    assert len(pieces) > 2
    assert "".join(pieces) == whole.text
    assert whole.tokens_read > 10
    assert "Paris" in whole.text
    assert "Paris" in "".join(reply)


MEANINGS = {
    "Mi madre murió": "sad",
    "у меня умер дедушка": "sad",
    "My phone died": None,
    "mon téléphone est mort": None,
    "I died laughing": "amused",
    "Am I talking to a real human here?": "asks_if_human",
    "sei una persona vera": "asks_if_human",
    "are you awake": None,
    "hoe heet mijn zus": "asks_to_recall",
}


def test_the_default_embedder_reads_moods_and_questions_by_meaning_in_any_language():
    assert read_meanings(LocalEmbedder(DEFAULT_EMBEDDER), list(MEANINGS)) == list(MEANINGS.values())


def test_the_embedder_reads_texts_that_split_into_a_token_for_each_character():
    odd = ["a," * 300, "! " * 400, "😀 " * 300, "я ы " * 200, "ﷺ" * 200, "7$" * 94]

    assert LocalEmbedder(DEFAULT_EMBEDDER).embed(odd).shape == (len(odd), 384)
