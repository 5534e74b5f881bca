"""Real speech for the tests, from eSpeak NG."""

import ctypes
import io
import wave
from functools import cache

import espeakng_loader

_SYNCHRONOUS, _UTF8 = 2, 1
_heard = bytearray()


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
def _take(samples, count, events):
    _heard.extend(ctypes.string_at(samples, 2 * count) if samples else b"")
    return 0


@cache
def _started():
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    rate = library.espeak_Initialize(_SYNCHRONOUS, 0, espeakng_loader.get_data_path().encode(), 0)
    library.espeak_SetSynthCallback(_take)
    library.espeak_SetVoiceByName(b"en")
    return library, rate


def wav_of(text):
    library, rate = _started()
    _heard.clear()
    words = text.encode()
    library.espeak_Synth(words, ctypes.c_size_t(len(words) + 1), 0, 1, 0, _UTF8, None, None)
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes(_heard)
    return file.getvalue()
