"""Reads a reply aloud, as a voice message."""

import asyncio
import base64
import logging
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import regex

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.models import Models
from dreamkin_bot.platforms.markup import Style, spans
from dreamkin_bot.platforms.outgoing import OutgoingAudio
from dreamkin_bot.platforms.signatures import File
from dreamkin_memory import Address, CircleId, ModelError, name_key, phrases, whole_sentences, without_accents

_LONGEST = 4000  # characters that are read; endpoints take about that many
_PATIENCE_SECONDS = 60  # later messages to the place wait behind it
_RATE = 48_000
_BARS = 128  # of the waveform
_UNSPOKEN = regex.compile(
    r"^[^\S\n]*[(\[（][^\n)\]）]*[)\]）][^\S\n]*$|https?://\S+|^[#>\-]+ "
    r"|(?<=(?:^|[.!?…。！？]) ?)[(\[（][^\n)\]）.!?。！？]{1,40}[)\]）]"  # "(sighs)", between sentences
    r"|\[\p{L}[\p{L} ]{2,40}\]"
    r"|[\p{Extended_Pictographic}\p{Emoji_Modifier}\uFE0F\u200D]",
    regex.MULTILINE,
)
_STRESSED_WORDS = 3
_STRESSED_CHARACTERS = 4  # in a script without spaces
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_NO_STOP = regex.compile(r"(?<=\w)(?=[^\S\n]{0,8}\n\s{0,8}\w)")  # at the end of a line, with more to come
_IN_A_SENTENCE = regex.compile(r"[\w,'’][^\S\n]*\Z")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Speech:
    settings: Settings
    models: Models

    async def read_aloud(
        self, text: str, speaker: str, place: Address, circle: CircleId
    ) -> OutgoingAudio | None:
        """None if there is nothing to say aloud, or if speech fails."""
        words = spoken_words(text)
        if not regex.search(r"\w", words):
            return None
        own = self.settings.characters.get(name_key(speaker))
        voice = (own and own.voice) or self.settings.speech_model.voice
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                sound = await self.models.media.speak(words, voice, circle)
            return await asyncio.to_thread(_voice_message, place, sound) if sound else None
        except (ModelError, TimeoutError) as error:
            logger.warning("A reply was not read aloud. %s", str(error) or "speech_model took too long.")
            return None


def spoken_words(text: str) -> str:
    """Leave out stage directions, code, spoilers, addresses, emoji and the marks of formatting."""
    words = " ".join(_NO_STOP.sub(".", _UNSPOKEN.sub("", _unformatted(text))).split())
    return words if len(words) <= _LONGEST else whole_sentences(words[:_LONGEST])


def _unformatted(text: str) -> str:
    said, done = "", 0
    for span in sorted(spans(text), key=lambda span: span.start):
        if span.start < done:
            continue
        said += text[done : span.start]
        inner, done = text[span.inner.start : span.inner.stop], span.end
        direction = span.style is Style.ITALIC and not _is_stressed(said, inner, text[done:])
        if span.style not in (Style.BLOCK, Style.SPOILER) and not direction:
            said += _unformatted(inner)
    return said + text[done:]


def _is_stressed(before: str, italics: str, after: str) -> bool:
    """Whether some italics are a few stressed words of a sentence, and so no stage direction."""
    if _UNSPACED.match(after):
        return len(italics) <= _STRESSED_CHARACTERS and bool(_UNSPACED.match(before[-1:]))
    gesture = phrases("gesture").match(without_accents(italics)) and not regex.match(r"[.!?]", after)
    goes_on = _IN_A_SENTENCE.search(before) or regex.match(r"[.,!?]", after) or italics.istitle()
    return bool(
        len(italics.split()) <= _STRESSED_WORDS
        and goes_on
        and not gesture
        and regex.match(r"[.,!?]| \p{Ll}| I\b", after)
    )


def _voice_message(place: Address, sound: bytes) -> OutgoingAudio:
    """Encode a sound as Ogg Opus, whichever common format it came in."""
    import soundfile  # only a bot that speaks pays for loading it

    try:
        channels, rate = soundfile.read(BytesIO(sound), dtype="float32", always_2d=True)
    except soundfile.SoundFileError:
        raise ModelError("speech_model answered with no WAV, MP3, FLAC or Ogg sound.") from None
    if len(channels) < _BARS:
        raise ModelError("speech_model answered with an empty sound.")
    seconds = len(channels) / rate
    moments = np.arange(round(seconds * _RATE)) * (rate / _RATE)
    samples = np.interp(moments, np.arange(len(channels)), channels.mean(axis=1))
    encoded = BytesIO()
    with soundfile.SoundFile(encoded, "w", _RATE, 1, "OPUS", format="OGG") as file:
        for start in range(0, len(samples), _RATE):
            file.write(samples[start : start + _RATE])
    peaks = np.array([np.abs(bar).max(initial=0) for bar in np.array_split(samples, _BARS)])
    waveform = (255 * peaks / (peaks.max() or 1)).astype(np.uint8).tobytes()
    return OutgoingAudio(
        place, File("voice-message.ogg", encoded.getvalue()), seconds, base64.b64encode(waveform).decode()
    )
