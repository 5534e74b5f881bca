"""Turns images and voice notes into text, and text into speech, through the endpoints set up for that."""

import base64
import mimetypes

import openai

from dreamkin_bot.config.model_sections import ModelSettings
from dreamkin_bot.llm.answer_stream import Stream, drain
from dreamkin_bot.llm.api_errors import NO_KEY, explain
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_bot.prompts import prompt
from dreamkin_memory import CircleId, Completion, Request, Turn

# Endpoints tell an audio format by the file's name, and Python's table lacks or misnames these.
_AUDIO_ENDINGS = {"audio/ogg": ".ogg", "audio/mp4": ".m4a", "audio/x-m4a": ".m4a", "audio/wav": ".wav"}


class MediaModels:
    """The file itself is sent, never its address, which on Telegram holds the bot's token.

    Each method returns None if no model is set up for it, and raises `ModelError` if its model fails.
    """

    def __init__(
        self,
        vision: ModelClient | None,
        transcriber: ModelSettings | None,
        speaker: ModelSettings | None,
        meter: Meter,
    ) -> None:
        self._vision, self._transcriber, self._speaker, self._meter = vision, transcriber, speaker, meter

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

    async def speak(self, text: str, voice: str, circle: CircleId) -> bytes | None:
        """Ask for WAV, which most endpoints can give. `extra_body` may ask for another format."""
        if (speaker := self._speaker) is None:
            return None
        sound = bytearray()

        async def call() -> Stream:
            async with _client_of(speaker) as client:
                try:
                    spoken = await client.audio.speech.create(
                        model=speaker.name,
                        voice=voice,
                        input=text,
                        response_format="wav",
                        extra_body=speaker.extra_body,
                    )
                except openai.OpenAIError as error:
                    raise explain(error, client, "speech_model") from error
            sound.extend(spoken.content)
            yield Completion("", speaker.name)

        request = Request("speak", (Turn("user", text),), max_tokens=0, temperature=0, circle=circle)
        await drain(self._meter.run(request, speaker, call(), 0))
        return bytes(sound)


def _client_of(model: ModelSettings) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(
        base_url=str(model.base_url),
        api_key=model.api_key.get_secret_value() if model.api_key else NO_KEY,
        default_headers={name: value.get_secret_value() for name, value in model.headers.items()},
        timeout=model.timeout_seconds,
        max_retries=0,
    )


async def _listen(transcriber: ModelSettings, file_name: str, data: bytes) -> Stream:
    async with _client_of(transcriber) as client:
        try:
            heard = await client.audio.transcriptions.create(model=transcriber.name, file=(file_name, data))
            yield Completion(heard.text.strip(), transcriber.name)
        except (openai.OpenAIError, ValueError, AttributeError) as error:  # the last two: no transcript
            raise explain(error, client, "transcription_model") from error


def _bare(mime: str) -> str:
    return mime.partition(";")[0].strip().lower()
