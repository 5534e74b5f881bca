"""Makes the daily backups, expires old ones, and reports on them and on the database for `doctor`."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from filelock import FileLock, Timeout

from dreamkin_bot.config.findings import Finding, fault, fine, warning
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.runtime.storage import backup_folder, find_key
from dreamkin_memory import (
    CopyKind,
    DreamkinError,
    Store,
    back_up,
    sweep_drafts,
    verify_backup,
    verify_database,
)

_OVERDUE = timedelta(days=2)


@dataclass(frozen=True)
class Backups:
    """The upkeep of an installation's backup folder. Methods block."""

    home: Home
    settings: Settings
    store: Store

    def keep_up(self, now: datetime) -> None:
        """Make the day's backup if one is due, and remove what has expired or was left half made.

        Nothing expires while the database is damaged, since the backups may then be all that there is.
        """
        folder = backup_folder(self.home, self.settings)
        with suppress(Timeout), FileLock(self.home.data / "backups.lock", timeout=0):
            sweep_drafts(self.home.data)
            sweep_drafts(folder.path)
            try:
                if self.settings.backups.daily and folder.daily_due(now):
                    key = find_key(self.home, self.settings)
                    back_up(self.store, folder.new_path(CopyKind.DAILY, now), key)
            except OSError as error:
                raise DreamkinError(
                    f"Cannot write a backup in {folder.path}: {error.strerror}. Check backups.folder."
                ) from None
            finally:
                if expired := folder.expired(now):
                    verify_database(self.store)
                    for copy in expired:
                        folder.remove(copy)


def check_backups(home: Home, settings: Settings, now: datetime) -> list[Finding]:
    """Report on the backup folder. It needs no database, since it matters most when that is lost."""
    folder, findings = backup_folder(home, settings), []
    for newest in folder.copies(CopyKind.DAILY, CopyKind.UPGRADE)[-1:]:
        try:
            verify_backup(newest.path, find_key(home, settings), home.data)
        except DreamkinError as error:
            findings.append(fault(error))
        else:
            findings.append(fine(f"The newest backup is whole: {newest.path}"))
    if settings.backups.daily and all(now - c.made_at > _OVERDUE for c in folder.copies(CopyKind.DAILY)):
        findings.append(
            warning(f"{folder.path} has no daily backup from the last two days. A running bot makes them.")
        )
    return findings + [
        warning(
            f"{copy.path} was set aside by a restore. Erasure does not reach it, and it is deleted after "
            f"backups.keep_days ({folder.keep_days})."
        )
        for copy in folder.copies(CopyKind.DAMAGED)
    ]
