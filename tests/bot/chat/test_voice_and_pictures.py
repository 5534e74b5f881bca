import base64
import json
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from discord import Forbidden
from PIL import Image

from dreamkin_bot.chat.speech import spoken_words
from tests.support.espeak import wav_of
from tests.support.stored import everything_stored
from tests.support.waiting import until

REPLY = "*puts the kettle on* Good morning, Sam. Did you *really* sleep? 🙂"


@pytest.fixture
def spoken(model, configure):
    """What the speech endpoint was asked, each with the sound that it gave."""
    configure(transcription_model__name="ears", speech_model__name="mouth", characters__wren__voice="reed")
    calls = []

    def speak(request):
        calls.append((request, wav_of(request["input"])))
        return 200, calls[-1][1]

    model.reply, model.speech = lambda asked: REPLY, speak
    return calls


def require_same_speech(sent, original):
    def loudness(sound):
        samples, rate = soundfile.read(BytesIO(sound))
        return len(samples) / rate, [np.abs(bar).mean() for bar in np.array_split(samples, 60)]

    (seconds, bars), (wanted, its_bars), info = (
        loudness(sent),
        loudness(original),
        soundfile.info(BytesIO(sent)),
    )
    assert (info.format, info.subtype) == ("OGG", "OPUS")
    assert 1 < seconds == pytest.approx(wanted, abs=0.05)
    assert np.corrcoef(bars, its_bars)[0, 1] > 0.95
    return seconds


async def test_on_telegram_a_voice_note_is_answered_aloud_until_that_is_turned_off(telegram, spoken, model):
    async with telegram.running():
        model.reply = lambda asked: REPLY if asked.last.endswith("morning]") else "Good morning to you."
        await telegram.say("Sam", "typed, this one")
        assert "Good morning" in (await telegram.say("Sam", "", voice=b"morning"))[0]
        (sent,) = await until(lambda: list(telegram.api.documents.values()))

        model.speech = lambda request: spoken.append("failed") or (200, b"<html>no sound</html>")
        assert "Good morning" in (await telegram.say("Sam", "", voice=b"hello again"))[0]
        await until(lambda: "failed" in spoken)
        assert "Voice is off" in await telegram.command("Sam", "voice", switch="off")
        assert "Good morning" in (await telegram.say("Sam", "", voice=b"and again"))[0]

    (request, original), _ = spoken
    assert (request["input"], request["voice"]) == ("Good morning, Sam. Did you really sleep?", "reed")
    require_same_speech(sent, original)


async def test_on_discord_it_is_a_voice_message_with_its_length_and_waveform(discord, spoken, monkeypatch):
    async with discord.running():
        send, uploads = discord.platform.http.send_message, []

        async def noting(channel, *, params):
            if params.files:
                uploads.append((json.loads(params.multipart[0]["value"]), params.files[0].fp.getvalue()))
            return await send(channel, params=params)

        monkeypatch.setattr(discord.platform.http, "send_message", noting)
        assert "Good morning" in (await discord.say("Sam", "", voice=b"morning"))[0]
        await until(lambda: discord.users["Sam"].dm_channel.history()[-1].attachments and uploads)

    ((payload, sent),) = uploads
    (attached,) = payload["attachments"]
    assert (payload["flags"], payload.get("content")) == (1 << 13, None)
    assert attached["duration_secs"] == pytest.approx(require_same_speech(sent, spoken[0][1]), abs=0.05)
    assert max(base64.b64decode(attached["waveform"])) == 255


async def test_where_discord_forbids_a_voice_message_the_sound_comes_as_a_file(discord, spoken, monkeypatch):
    async with discord.running():
        send, uploads = discord.platform.http.send_message, []

        async def forbidding(channel, *, params):
            if params.files:
                flags = json.loads(params.multipart[0]["value"]).get("flags")
                uploads.append((flags, params.files[0].fp.getvalue()))
                if flags:
                    raise Forbidden(SimpleNamespace(status=403, reason="Forbidden"), "Missing Permissions")
            return await send(channel, params=params)

        monkeypatch.setattr(discord.platform.http, "send_message", forbidding)
        await discord.say("Sam", "", voice=b"morning")
        await until(lambda: discord.users["Sam"].dm_channel.history()[-1].attachments and uploads[1:])

    assert [bool(flags) for flags, _ in uploads] == [True, False]
    require_same_speech(uploads[1][1], spoken[0][1])


async def test_a_reminder_can_be_asked_for_aloud(telegram, configure):
    configure(transcription_model__name="ears")
    async with telegram.running():
        await telegram.say("Sam", "", voice=b"remind me tomorrow at 6 pm to call the vet.")

        assert (await telegram.command("Sam", "reminders")).split("\n")[0].endswith(": call the vet")


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Fine. *sighs* Go on, then. _leans back_", "Fine. Go on, then."),
        ("(a long pause)\n**No.** See [this](https://example.com) or ||not||", "No. See this or"),
        ("It was *so* good (honestly).", "It was so good (honestly)."),
        ("Fine. (sighs) Go on, [laughs softly] then.", "Fine. Go on, then."),
        ("（笑）そうだね。", "そうだね。"),
        ("*nods*", ""),
        ("hey *waves* how are you", "hey how are you"),
        ("hola *sonríe* qué tal", "hola qué tal"),
        ("*Please* do. *You* did that? I love the *waves*.", "Please do. You did that? I love the waves."),
        ("今日は*本当に*寒いね", "今日は本当に寒いね"),
        ("really quick 😊\n\nI was thinking", "really quick. I was thinking"),
    ],
)
def test_stage_directions_and_marks_are_not_read_aloud(written, said):
    assert spoken_words(written) == said


async def test_a_model_that_sees_is_shown_a_picture_for_that_reply_alone(telegram, model, configure):
    configure(model__sees=True)
    photo = BytesIO()
    Image.new("RGB", (2000, 1000), "red").save(photo, "PNG")
    model.reply = lambda asked: "A red wall." if len(asked.body["messages"]) == 1 else "Bold choice."
    async with telegram.running():
        assert await telegram.say("Sam", "new paint", photo=photo.getvalue()) == ["Bold choice."]
        words, picture = model.asked[-1].last
        await telegram.say("Sam", "thanks")

        assert "base64" not in model.asked[-1].text
        assert telegram.log()[0] == "Sam: new paint\n[image: A red wall.]"
        with telegram.installation.store.reading() as db:
            assert "base64" not in everything_stored(db)

    assert words["text"].endswith("[image: A red wall.]")
    assert Image.open(BytesIO(base64.b64decode(picture["image_url"]["url"].split(",")[1]))).size == (
        1280,
        640,
    )


async def test_a_model_that_refuses_a_picture_still_answers_from_its_description(telegram, model, configure):
    def reply(asked):
        if len(asked.body["messages"]) == 1:
            return "A red wall."
        return "Bold choice." if isinstance(asked.last, str) else (400, {"error": {"message": "no images"}})

    configure(model__sees=True)
    model.reply, photo = reply, BytesIO()
    Image.new("RGB", (20, 10), "red").save(photo, "PNG")
    async with telegram.running():
        assert await telegram.say("Sam", "new paint", photo=photo.getvalue()) == ["Bold choice."]
