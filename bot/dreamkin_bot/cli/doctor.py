"""`dreamkin doctor`: say what is wrong with an installation, and how to mend it."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime

from rich.text import Text

from dreamkin_bot import console
from dreamkin_bot.cli.session import log_to_stderr
from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.findings import Finding, Grade
from dreamkin_bot.config.home import Home
from dreamkin_bot.runtime.backups import check_backups
from dreamkin_bot.runtime.checks import (
    check_discord,
    check_embedder,
    check_operators,
    check_qdrant,
    check_redis,
    check_storage,
    check_telegram,
)
from dreamkin_bot.runtime.model_setup import check_model
from dreamkin_memory import DreamkinError

_COLOURS = {Grade.FINE: "green", Grade.WARNING: "yellow", Grade.FAULT: "bold red"}


def doctor() -> None:
    log_to_stderr()
    home = Home.find()
    settings = load_settings(home)
    faults = report(asyncio.run(check_storage(home)))
    faults += report(check_backups(home, settings, datetime.now(UTC)))
    for section, model in settings.chat_models().items():
        faults += report(asyncio.run(check_model(model, section)))
    faults += report(asyncio.run(check_embedder(settings.embedder)))
    faults += report(asyncio.run(check_redis(settings.work)))
    faults += report(asyncio.run(check_qdrant(settings.qdrant)))
    faults += report(asyncio.run(check_discord(settings.discord)))
    faults += report(asyncio.run(check_telegram(settings.telegram)))
    faults += report(check_operators(settings))
    if faults:
        raise DreamkinError(f"Found {console.count(len(faults), 'fault')}. Mend this first: {faults[0].text}")


def report(findings: Iterable[Finding]) -> list[Finding]:
    """Show findings, and return the faults among them."""
    faults = []
    for finding in findings:
        text = " ".join(console.harmless(finding.text).split())
        console.out.print(Text.assemble((f"{finding.grade:<8}", _COLOURS[finding.grade]), text))
        if finding.grade is Grade.FAULT:
            faults.append(finding)
    return faults
