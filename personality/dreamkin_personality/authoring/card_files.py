"""Opens the files that cards and lorebooks travel in: JSON, PNG and CHARX."""

import base64
import io
import json
import warnings
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image, ImageOps, PngImagePlugin

from dreamkin_memory import DreamkinError, reading_file, translatable
from dreamkin_personality.authoring.json_fields import Fields

FILE_MEGABYTES = 200
JSON_MEGABYTES = 10
IMAGE_MEGABYTES = 30
IMAGE_MEGAPIXELS = 50
_AVATAR_SIZE = (1024, 1024)
_EMBEDDED = ("embeded://", "embedded://")  # the first is the specification's spelling
_BAD_IMAGE = (OSError, ValueError, SyntaxError)


@dataclass(frozen=True)
class CardFile:
    fields: Fields
    avatar: bytes | None = None  # a PNG with no card in it
    unused: list[str] = field(default_factory=list)


def unpack(path: Path) -> CardFile:
    """The content decides what a file is, whatever it is called."""
    with reading_file(path):
        if path.stat().st_size > FILE_MEGABYTES * 1_000_000:
            raise _too_large(path, FILE_MEGABYTES)
        with path.open("rb") as file:
            start = file.read(12)
        if start.startswith(b"\x89PNG"):
            return _from_png(path)
        if start.startswith(b"PK") or zipfile.is_zipfile(path):  # a CHARX may stand behind a JPEG
            return _from_charx(path)
        if start.startswith((b"\xff\xd8", b"RIFF", b"GIF8")):
            raise _only_a_picture(path)
        with path.open("rb") as file:
            return CardFile(_parse(path, file.read(JSON_MEGABYTES * 1_000_000 + 1)))


def _from_png(path: Path) -> CardFile:
    try:
        with _open_image(path) as image:
            assert isinstance(image, PngImagePlugin.PngImageFile)
            chunks = {key.lower(): text for key, text in image.text.items()}
            encoded = chunks.get("ccv3") or chunks.get("chara")
            if not encoded:
                raise _only_a_picture(path)
            return CardFile(_parse(path, base64.b64decode(f"{encoded}==")), _as_avatar(image))
    except _BAD_IMAGE as error:
        raise DreamkinError(
            translatable(
                "{path} cannot be read as a card ({cause}). Download it again.", path=path, cause=error
            )
        ) from None


def _from_charx(path: Path) -> CardFile:
    """Read a CHARX file. Nothing is extracted to disk, and only the card and its icon are unpacked."""
    try:
        with zipfile.ZipFile(path) as archive:
            if "card.json" not in archive.namelist():
                raise DreamkinError(
                    translatable(
                        "{path} is a zip file with no card.json. Choose a character card.", path=path
                    )
                )
            card = _parse(path, _member(path, archive, "card.json", JSON_MEGABYTES))
            icon = _icon(card)
            if icon not in archive.namelist():
                return CardFile(card)
            picture = _member(path, archive, icon, IMAGE_MEGABYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DreamkinError(
            translatable(
                "{path} cannot be read as a CHARX file ({cause}). Download it again.", path=path, cause=error
            )
        ) from None
    try:
        with _open_image(io.BytesIO(picture)) as image:
            return CardFile(card, _as_avatar(image))
    except _BAD_IMAGE:
        return CardFile(card, unused=[translatable("its icon, which cannot be read")])


def _member(path: Path, archive: zipfile.ZipFile, name: str, megabytes: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > megabytes * 1_000_000:
        raise _too_large(f"{path} ({name})", megabytes)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack unbounded
        raise DreamkinError(
            translatable(
                "{path} uses an unusual compression. Zip it again with ordinary settings.", path=path
            )
        )
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def _icon(card: Fields) -> str:
    icons = [each for each in card.table("data").tables("assets") if each.text("type") == "icon"]
    uris = [each.text("uri") for each in sorted(icons, key=lambda each: each.text("name") != "main")]
    return next((uri.partition("://")[2] for uri in uris if uri.startswith(_EMBEDDED)), "")


def read_picture(data: bytes) -> bytes:
    """Turn a PNG, JPEG, WebP or GIF into a character's picture."""
    try:
        with _open_image(io.BytesIO(data)) as image:
            return _as_avatar(ImageOps.exif_transpose(image))
    except _BAD_IMAGE:
        raise DreamkinError(
            f"That is no PNG, JPEG, WebP or GIF picture of up to {IMAGE_MEGAPIXELS} megapixels."
        ) from None


def _open_image(source: Path | io.BytesIO) -> Image.Image:
    ignoring = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
    with ignoring, suppress(Image.DecompressionBombError):  # Pillow's limits are above ours
        image = Image.open(source, formats=["PNG", "JPEG", "WEBP", "GIF"])
        if image.width * image.height <= IMAGE_MEGAPIXELS * 1_000_000:
            return image
        image.close()
    raise ValueError(
        translatable("its picture is over the limit of {megapixels} megapixels", megapixels=IMAGE_MEGAPIXELS)
    )


def _as_avatar(image: Image.Image) -> bytes:
    avatar, saved = image.convert("RGBA"), io.BytesIO()
    avatar.thumbnail(_AVATAR_SIZE)
    avatar.save(saved, "PNG")
    return saved.getvalue()


def _parse(path: Path, data: bytes) -> Fields:
    if len(data) > JSON_MEGABYTES * 1_000_000:
        raise DreamkinError(
            translatable(
                "{path}: its text is larger than the limit of {megabytes} MB. Choose a smaller file.",
                path=path,
                megabytes=JSON_MEGABYTES,
            )
        )
    try:
        return Fields.of(json.loads(data, strict=False))
    except json.JSONDecodeError as error:
        raise DreamkinError(
            translatable(
                "{path} is not a character card or a lorebook: its JSON fails at line {line} ({cause}). "
                "Choose a .json, .png, .charx or .toml file.",
                path=path,
                line=str(error.lineno),
                cause=error.msg,
            )
        ) from None
    except RecursionError:
        raise DreamkinError(
            translatable("{path} is nested too deeply for a card. Check that it is one.", path=path)
        ) from None
    except ValueError:
        raise DreamkinError(
            translatable(
                "{path} is not a character card or a lorebook in UTF-8. Choose a .json, .png, .charx or "
                ".toml file.",
                path=path,
            )
        ) from None


def _only_a_picture(path: Path) -> DreamkinError:
    return DreamkinError(
        translatable(
            "{path} is a picture with no character card in it. Chat apps and editors strip cards, so "
            "download the original PNG.",
            path=path,
        )
    )


def _too_large(path: Path | str, megabytes: int) -> DreamkinError:
    return DreamkinError(
        translatable(
            "{path} is larger than the limit of {megabytes} MB. Choose a smaller file.",
            path=path,
            megabytes=megabytes,
        )
    )
