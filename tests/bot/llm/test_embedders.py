import pytest

from dreamkin_bot.llm import embedders
from dreamkin_bot.llm.embedders import LocalEmbedder, embedder_for
from dreamkin_memory import ModelError


@pytest.fixture
def hub(monkeypatch):
    """The first download fails, and the second works."""
    tries = []

    def load(name):
        tries.append(name)
        if len(tries) == 1:
            raise ModelError("Cannot get it from Hugging Face.")
        return lambda text: [3, 4]

    monkeypatch.setattr(embedders, "_load", load)
    return tries


def test_no_caller_waits_for_a_download_that_has_failed_once(hub):
    embedder = LocalEmbedder("any")
    for _ in range(2):
        with pytest.raises(ModelError, match="Cannot get it"):
            embedder.embed(["hello"])
    embedder._retry.cancel()

    assert len(hub) == 1


def test_a_failed_download_is_tried_again_in_the_background(hub, monkeypatch):
    monkeypatch.setattr(embedders, "_REST_SECONDS", 0)
    embedder = LocalEmbedder("any")
    with pytest.raises(ModelError):
        embedder.embed(["hello"])
    embedder._retry.join(30)

    assert embedder.embed(["hello"]).tolist() == [pytest.approx([0.6, 0.8])]


async def test_the_bot_starts_with_a_warning_when_the_embedder_cannot_be_downloaded(
    hub, installation, caplog
):
    installation.memory.index.embedder = embedder = LocalEmbedder("any")
    local = installation.settings.embedder.model_copy(update={"base_url": None})
    installation.settings = installation.settings.model_copy(update={"embedder": local})

    await installation.warm_up()
    embedder._retry.cancel()

    assert "Cannot get it from Hugging Face. Until then, recall is by keywords alone." in caplog.messages


@pytest.mark.parametrize(("slow_seconds", "rests"), [(-1, True), (30, False)])
def test_an_endpoint_is_left_alone_for_a_while_if_it_was_slow_to_fail(
    installation, model, monkeypatch, slow_seconds, rests
):
    monkeypatch.setattr(embedders, "_SLOW_SECONDS", slow_seconds)
    installation.memory.index.embedder = embedder_for(installation.settings.embedder)
    model.embedder_down = True
    installation.memory.vector_of("hello")
    model.embedder_down = False

    assert (len(installation.memory.vector_of("hello")) == 0) is rests
