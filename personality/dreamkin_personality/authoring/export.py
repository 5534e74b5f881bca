"""Makes a PNG that readers of V2 and of V3 cards both accept."""

import base64
import io
import json

from PIL import Image, PngImagePlugin

from dreamkin_personality.authoring.cards import write_card
from dreamkin_personality.character import Character

_PLAIN_SIZE = (400, 600)
_TINTS = {
    "red": "#b5524b",
    "green": "#5b8c5a",
    "yellow": "#c9a227",
    "blue": "#4a6fa5",
    "magenta": "#9a5b94",
    "cyan": "#4b9ca3",
}


def as_png(character: Character, avatar: bytes | None) -> bytes:
    data, chunks, saved = write_card(character), PngImagePlugin.PngInfo(), io.BytesIO()
    for chunk, version in (("chara", 2), ("ccv3", 3)):
        card = {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": data}
        chunks.add_text(chunk, base64.b64encode(json.dumps(card).encode()).decode())
    plain = Image.new("RGB", _PLAIN_SIZE, _TINTS[character.colour])
    (Image.open(io.BytesIO(avatar)) if avatar else plain).save(saved, "PNG", pnginfo=chunks)
    return saved.getvalue()
