"""Turns images and voice notes into text for the log, through the endpoints that are set up for that."""

import base64
import mimetypes

import openai

from dreamkin_bot.config.model_sections import ModelSettings
from dreamkin_bot.llm.api_errors import NO_KEY, explain
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_bot.llm.streams import Stream, drain
from dreamkin_bot.prompts import prompt
from dreamkin_memory import Completion, Request, Turn

# Endpoints tell an audio format by the file's name, and Python's table lacks or misnames these.
_AUDIO_ENDINGS = {"audio/ogg": ".ogg", "audio/mp4": ".m4a", "audio/x-m4a": ".m4a", "audio/wav": ".wav"}


class MediaModels:
    """The file itself is sent, never its address, which on Telegram holds the bot's token.

    Each method returns None if no model is set up for it, and raises `ModelError` if its model fails.
    """

    def __init__(self, vision: ModelClient | None, transcriber: ModelSettings | None, meter: Meter) -> None:
        self._vision, self._transcriber, self._meter = vision, transcriber, meter

    async def describe(self, data: bytes, mime: str) -> str | None:
        if self._vision is None:
            return None
        image = f"data:{_bare(mime)};base64,{base64.b64encode(data).decode()}"
        request = Request(
            "describe", (Turn("user", prompt("describe_image.user"), image),), max_tokens=300, temperature=0.2
        )
        return (await self._vision.complete(request)).text

    async def transcribe(self, data: bytes, mime: str) -> str | None:
        if (transcriber := self._transcriber) is None:
            return None
        ending = _AUDIO_ENDINGS.get(_bare(mime)) or mimetypes.guess_extension(_bare(mime)) or ".ogg"
        request = Request("transcribe", (), max_tokens=300, temperature=0)
        heard = self._meter.run(
            request, transcriber, _listen(transcriber, f"voice{ending}", data), request.max_tokens
        )
        return (await drain(heard)).text


async def _listen(transcriber: ModelSettings, file_name: str, data: bytes) -> Stream:
    key = transcriber.api_key.get_secret_value() if transcriber.api_key else NO_KEY
    client = openai.AsyncOpenAI(
        base_url=str(transcriber.base_url), api_key=key, timeout=transcriber.timeout_seconds, max_retries=0
    )
    async with client:
        try:
            heard = await client.audio.transcriptions.create(model=transcriber.name, file=(file_name, data))
            yield Completion(heard.text.strip(), transcriber.name)
        except (openai.OpenAIError, ValueError, AttributeError) as error:  # the last two: no transcript
            raise explain(error, client, "transcription_model") from error


def _bare(mime: str) -> str:
    return mime.partition(";")[0].strip().lower()
