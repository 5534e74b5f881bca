"""The files that an import reads: one by itself, or those in a folder or a zip."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from dreamkin_memory import DreamkinError, reading_file

SIZE_LIMIT = 4 * 10**9  # bytes, unpacked
LINE_LIMIT = 2_000_000  # characters: room for the longest message with every character escaped
NOT_HISTORY = "this is no chat. If it is a character card, add it with: dreamkin character add FILE."
_NOT_HTML = "Export the chat again as JSON, not as HTML: Telegram and DiscordChatExporter ask for the format."
# What each app calls the chat among the media of its export. The first kind that is there is taken.
_CHAT_NAMES = (
    r"conversations([-_]\d+)?\.json",
    r"result\.json",
    r"_chat\.txt|.*whatsapp.*\.txt",
    r".*\.(jsonl|json|txt)",
)


@dataclass
class Document:
    path: Path | zipfile.Path
    size: int
    _open: IO[bytes] | None = None

    def __str__(self) -> str:
        return str(self.path)

    @property
    def position(self) -> int:
        """How many bytes have been read, for showing progress."""
        return self._open.tell() if self._open and not self._open.closed else self.size

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with reading_file(Path(str(self))), _unpacking(self.path), self.path.open("rb") as self._open:
            yield io.TextIOWrapper(self._open, encoding="utf-8-sig")

    def head(self, size: int = 4096) -> str:
        with self.text() as file:
            return file.read(size).lstrip()

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line without its ending, after the words that name it in an error."""
        with self.text() as file:
            for number, line in enumerate(iter(lambda: file.readline(LINE_LIMIT + 1), ""), start=1):
                origin = f"{self}, line {number}"
                if len(line) > LINE_LIMIT:
                    raise refusal(
                        origin,
                        f"the line is longer than {LINE_LIMIT:,} characters. "
                        "Put each message on its own line.",
                    )
                yield origin, line.rstrip("\n").removeprefix("\ufeff")  # joined files keep their marks


def refusal(origin: object, fault: object) -> DreamkinError:
    return DreamkinError(f"{origin}: {fault} Nothing was imported.")


@contextmanager
def documents_in(path: Path) -> Iterator[list[Document]]:
    """List the documents in a file, a folder or a zip.

    A zip is read where it is: nothing is unpacked to disk.
    """
    with ExitStack() as stack:
        with reading_file(path), _unpacking(path):
            if path.is_dir():
                files = (file for file in sorted(path.rglob("*")) if file.is_file())
                found = _chats([Document(file, file.stat().st_size) for file in files])
            elif not path.is_file() and path.exists():
                raise refusal(path, "this is a pipe or a device, and is read only once. Save it to a file.")
            elif path.is_file() and path.suffix.lower() in (".png", ".charx"):
                raise refusal(path, NOT_HISTORY)
            elif path.is_file() and path.suffix.lower() in (".html", ".htm"):
                raise refusal(path, f"this is a web page. {_NOT_HTML}")
            elif zipfile.is_zipfile(path) or path.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                members = sorted(archive.infolist(), key=lambda member: member.filename)
                found = _chats([Document(zipfile.Path(archive, m.filename), m.file_size) for m in members])
            else:
                found = [Document(path, path.stat().st_size)]
        if not found:
            raise refusal(path, f"there is no chat in it. {_NOT_HTML}")
        if sum(document.size for document in found) > SIZE_LIMIT:
            raise refusal(path, f"it holds over {SIZE_LIMIT // 10**9} GB of text. Export a shorter period.")
        yield found


def _chats(documents: list[Document]) -> list[Document]:
    visible = [document for document in documents if not document.path.name.startswith(".")]
    for pattern in _CHAT_NAMES:
        if named := [each for each in visible if re.fullmatch(pattern, each.path.name, re.IGNORECASE)]:
            return named
    return []


@contextmanager
def _unpacking(path: Path | zipfile.Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):  # the last: a password or a rare method
        raise refusal(path, "the zip is damaged or locked. Unpack it, and import the folder.") from None
