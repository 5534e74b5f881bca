"""Packs an export as a zip: JSON to import, and Markdown to read."""

import io
import zipfile

from dreamkin_bot.transfer.bundle import Bundle
from dreamkin_bot.transfer.readable import markdown


def pack(bundle: Bundle) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("dreamkin.json", bundle.model_dump_json(indent=1))
        archive.writestr("dreamkin.md", markdown(bundle) + "\n")
    return packed.getvalue()
