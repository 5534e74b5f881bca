"""The copies of the database that Dreamkin makes by itself, and sees to the end of.

Erasure cannot reach into a copy, so those that are kept expire, and those left half made are swept away.
"""

import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path

from filelock import FileLock, Timeout

_DRAFT = ".dreamkin-draft-"
_STAMP = "%Y%m%d-%H%M%SZ"


class CopyKind(StrEnum):
    DAILY = "daily"
    UPGRADE = "before-upgrade"
    DAMAGED = "damaged"  # the file that a restore replaced


_NAME = re.compile(rf"({'|'.join(CopyKind)})-(\d{{8}}-\d{{6}}Z)\.(backup|db)")


@dataclass(frozen=True)
class KeptCopy:
    made_at: datetime
    kind: CopyKind
    path: Path


@dataclass(frozen=True)
class BackupFolder:
    """A copy's name gives its kind and age. No other file in the folder is touched."""

    path: Path
    keep_days: int

    def copies(self, *kinds: CopyKind) -> list[KeptCopy]:
        """List the copies of some kinds, oldest first."""
        found = []
        for file in self.path.glob("*"):
            if (name := _NAME.fullmatch(file.name)) and name[1] in kinds:
                with suppress(ValueError):  # digits that are no date
                    made_at = datetime.strptime(name[2], _STAMP).replace(tzinfo=UTC)
                    found.append(KeptCopy(made_at, CopyKind(name[1]), file))
        return sorted(found, key=lambda copy: copy.made_at)

    def new_path(self, kind: CopyKind, now: datetime) -> Path:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        ending = "db" if kind is CopyKind.DAMAGED else "backup"
        while (path := self.path / f"{kind}-{now.astimezone(UTC):{_STAMP}}.{ending}").exists():
            now += timedelta(seconds=1)
        return path

    def daily_due(self, now: datetime) -> bool:
        return all(abs(now - copy.made_at) >= timedelta(days=1) for copy in self.copies(CopyKind.DAILY))

    def expired(self, now: datetime) -> list[KeptCopy]:
        return [copy for copy in self.copies(*CopyKind) if (now - copy.made_at).days >= self.keep_days]

    def keep_aside(self, files: Sequence[Path], now: datetime) -> Path:
        """Copy in a damaged database, which is the first of the files, and what lies beside it."""
        kept = self.new_path(CopyKind.DAMAGED, now)
        for file in files:
            shutil.copy(file, kept.with_name(kept.name + file.name.removeprefix(files[0].name)))
        return kept

    def remove(self, copy: KeptCopy) -> None:
        for file in (*self.path.glob(f"{copy.path.name}-*"), copy.path):
            file.unlink(missing_ok=True)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Give a folder for a copy that is being made. If this process is killed, `sweep_drafts` removes it."""
    sweep_drafts(parent)
    folder = parent / f"{_DRAFT}{secrets.token_hex(8)}"
    with _removing(folder):
        folder.mkdir(mode=0o700)
        yield folder


def sweep_drafts(parent: Path) -> None:
    """Remove the drafts that no living process is working on."""
    for folder in parent.glob(f"{_DRAFT}*/"):
        with suppress(Timeout, PermissionError), _removing(folder):
            pass
    for draft in parent.glob("tmp*/restoring"):  # as release 0.1 named them
        shutil.rmtree(draft.parent, ignore_errors=True)


@contextmanager
def _removing(folder: Path) -> Iterator[None]:
    """Hold a draft's lock, which the system frees when its holder dies, and then remove both."""
    lock = folder.with_name(f"{folder.name}.lock")
    held = FileLock(lock).acquire(timeout=0)
    try:
        with held:
            try:
                yield
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    finally:
        lock.unlink(missing_ok=True)
