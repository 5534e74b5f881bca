"""A model's answer, piece by piece."""

import threading
from contextlib import aclosing

import pytest

from dreamkin_memory import ModelError, Request, Turn, spent_since
from tests.support.model_server import BREAK

REQUEST = Request("reply", (Turn("user", "x" * 200),), 50, 0.5)


@pytest.fixture
def patient(model, configure, monkeypatch):
    monkeypatch.setattr("dreamkin_bot.llm.model_client._PAUSES", (0.001, 0.001))
    configure(model__retry_seconds=30, fallback_model__name="spare")


async def test_a_piece_arrives_before_the_next_is_written(installation, model):
    seen = threading.Event()

    def slowly(asked):
        yield from ("<think>hm</think>", "Rye ")
        yield "or white?" if seen.wait(5) else "too late"

    model.reply, pieces = slowly, []
    async for piece in installation.models.chat.stream(REQUEST):
        pieces.append(piece)
        seen.set()

    assert pieces[:-1] == ["Rye", " or white?"]
    assert pieces[-1].text == "Rye or white?"


async def test_a_stream_that_is_closed_early_hangs_up_and_is_paid_for(installation, model):
    hung_up = threading.Event()

    def endlessly(asked):
        try:
            while not hung_up.wait(0.005):
                yield "Rye or white? "
        finally:
            hung_up.set()

    model.reply = endlessly
    async with aclosing(installation.models.chat.stream(REQUEST)) as pieces:
        await anext(pieces)

    assert hung_up.wait(5)
    (spent,) = await installation.store.read(spent_since, installation.models.meter.midnight())
    assert spent.tokens == 54


async def test_a_break_is_tried_again_only_while_nothing_has_been_shown(patient, installation, model):
    drafts = iter([["<think>hm", BREAK], ["Rye", BREAK], ["Rye", BREAK], ["White."]])
    model.reply = lambda asked: iter(next(drafts))
    pieces = installation.models.chat.stream(REQUEST)

    assert await anext(pieces) == "Rye"
    with pytest.raises(ModelError, match="broke off"):
        await anext(pieces)
    assert (await installation.models.chat.complete(REQUEST)).text == "White."
