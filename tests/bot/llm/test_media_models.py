import json

import pytest

from dreamkin_bot.config.files import load_settings
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.errors import DreamkinError, ModelError
from tests.support.loopback import Loopback


class Ears(Loopback):
    result = (200, {"text": " Hello there. "})

    def answer(self, path, headers, body):
        self.heard = (path, headers["authorization"], body)
        return self.result


async def test_without_a_model_for_it_nothing_is_sent(model):
    media_models = Installation.open().models.media

    assert (
        await media_models.describe(b"x", "image/png"),
        await media_models.transcribe(b"x", "audio/ogg"),
    ) == (
        None,
        None,
    )
    assert model.asked == []


async def test_an_image_goes_to_the_model_as_data(model, configure):
    configure(vision_model__name="eyes")
    model.reply = lambda asked: "A beagle on a sofa."

    assert await Installation.open().models.media.describe(b"pixels", "image/png") == "A beagle on a sofa."
    assert model.asked[0].body["model"] == "eyes"
    assert "data:image/png;base64,cGl4ZWxz" in json.dumps(model.asked[0].body)


async def test_a_voice_note_goes_to_its_own_endpoint_without_the_chat_models_key(model, configure):
    with Ears() as transcriber:
        configure(
            model__api_key="sk-chat",
            transcription_model__name="ears",
            transcription_model__base_url=transcriber.url,
        )
        media_models = Installation.open().models.media

        assert await media_models.transcribe(b"sound", "audio/ogg; codecs=opus") == "Hello there."
        path, authorization, body = transcriber.heard
        assert path == "/audio/transcriptions"
        assert "sk-chat" not in authorization
        assert b'filename="voice.ogg"' in body

        transcriber.result = (200, b"<html>")
        with pytest.raises(ModelError, match=r"transcription_model\.base_url"):
            await media_models.transcribe(b"sound", "audio/ogg")


def test_a_sense_needs_an_endpoint(home, configure):
    configure(vision_model__name="eyes")

    with pytest.raises(DreamkinError, match="Set base_url beside it"):
        load_settings(home)
