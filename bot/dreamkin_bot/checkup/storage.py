"""Checks the database, its key and the characters."""

import os
import shutil
import stat

from dreamkin_bot.checkup import Finding, fault, fine, warning
from dreamkin_bot.checkup.servers import check_postgres
from dreamkin_bot.config.home import Home
from dreamkin_bot.installation import Installation
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.store.postgres import Postgres

_LOW_SPACE = 200_000_000


async def check_storage(home: Home) -> list[Finding]:
    try:
        installation = Installation.open(home)
    except DreamkinError as error:
        return [fault(error)]
    findings = []
    try:
        if isinstance(backend := installation.store.backend, Postgres):
            findings += check_postgres(installation.store, backend.name, home)
        else:
            findings.append(fine(f"The encrypted database {home.database} opens."))
        await installation.store.write(installation.require_character, installation.settings.character)
    except DreamkinError as error:
        findings.append(fault(error))
    finally:
        await installation.close()
    if shutil.disk_usage(home.data).free < _LOW_SPACE:
        findings.append(warning(f"The disk under {home.data} is nearly full. Free some space."))
    for path in (home.key_file, home.config_file, home.config / ".env"):
        if os.name == "posix" and path.exists() and path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
            findings.append(warning(f"Other users may read {path}. Run chmod 600 on it."))
    return findings
