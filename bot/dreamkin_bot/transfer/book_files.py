"""Reads a book in Markdown, plain text, PDF or EPUB, and splits it into passages."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pypdf
from bs4 import BeautifulSoup
from semantic_text_splitter import MarkdownSplitter, TextSplitter

from dreamkin_memory import DreamkinError, Progress, reading_file, tidy_name

FILE_LIMIT = 200_000_000  # bytes
TEXT_LIMIT = 20_000_000  # characters, or bytes of markup in an EPUB: some six times War and Peace
_PASSAGE = (400, 800)  # characters, at least where it can be and at most
_BLOCKS = ("p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6")


@dataclass(frozen=True)
class Text:
    title: str
    passages: list[str]


def read_book(path: Path, progress: Progress) -> Text:
    kind = path.suffix.lower()
    with reading_file(path):
        if path.stat().st_size > FILE_LIMIT:
            raise _too_long(path)
        if kind == ".pdf":
            title, text = _pdf(path, progress)
        elif kind == ".epub":
            title, text = _epub(path)
        elif kind in (".md", ".markdown", ".txt", ".text", ""):
            title, text = "", path.read_text(encoding="utf-8-sig")
        else:
            raise DreamkinError(
                f"{path} is not a book that Dreamkin reads. Give it Markdown, text, PDF or EPUB."
            )
    if len(text) > TEXT_LIMIT:
        raise _too_long(path)
    splitter = MarkdownSplitter(_PASSAGE) if kind in (".md", ".markdown") else TextSplitter(_PASSAGE)
    passages = splitter.chunks(text.replace("\0", "").encode(errors="replace").decode())
    if not passages:
        raise DreamkinError(f"{path} holds no text. If it is a scan, run it through OCR first.")
    return Text(tidy_name(title) or tidy_name(path.stem), passages)


def _pdf(path: Path, progress: Progress) -> tuple[str, str]:
    try:
        reader = pypdf.PdfReader(path)
        pages, size = [], 0
        for page in reader.pages:
            pages.append(page.extract_text())
            progress(len(pages), len(reader.pages))
            if (size := size + len(pages[-1])) > TEXT_LIMIT:
                raise _too_long(path)
        return str((reader.metadata and reader.metadata.title) or ""), "\n\n".join(pages)
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError, ValueError, KeyError) as error:
        raise DreamkinError(
            f"{path} cannot be read as a PDF ({error}). Save it again, with no password."
        ) from None


def _epub(path: Path) -> tuple[str, str]:
    try:
        with zipfile.ZipFile(path) as archive:
            markup = (
                each for each in archive.infolist() if each.filename.lower().endswith(("ml", "htm", "opf"))
            )
            if sum(each.file_size for each in markup) > TEXT_LIMIT:
                raise _too_long(path)
            if {"META-INF/rights.xml", "META-INF/sinf.xml"} & set(archive.namelist()):
                raise DreamkinError(f"{path} is locked by DRM. Use a copy that is not.")
            container = ElementTree.fromstring(archive.read("META-INF/container.xml"))
            package_path = container.findall(".//{*}rootfile")[0].attrib["full-path"]
            package = ElementTree.fromstring(archive.read(package_path))
            chapters = [_prose(archive.read(name)) for name in _reading_order(package, package_path)]
            return package.findtext(".//{*}title") or "", "\n\n".join(chapters)
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, LookupError, RuntimeError) as error:
        raise DreamkinError(f"{path} cannot be read as an EPUB ({error}). Download it again.") from None


def _reading_order(package: ElementTree.Element, package_path: str) -> Iterator[str]:
    files = {item.attrib["id"]: unquote(item.attrib["href"]) for item in package.iterfind(".//{*}item")}
    for entry in dict.fromkeys(each.attrib["idref"] for each in package.iterfind(".//{*}itemref")):
        if files[entry].lower().endswith(("ml", "htm")):
            yield posixpath.normpath(posixpath.join(posixpath.dirname(package_path), files[entry]))


def _prose(markup: bytes) -> str:
    page = BeautifulSoup(markup, "html.parser")
    for block in page.find_all(_BLOCKS):
        block.append("\n\n")
    return (page.body or page).get_text()


def _too_long(path: Path) -> DreamkinError:
    return DreamkinError(
        f"{path} is past the limit of 200 MB, or of 20 million characters. Split it into parts."
    )
