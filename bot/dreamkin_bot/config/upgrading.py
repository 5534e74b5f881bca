"""Tells an operator, at the first start after an upgrade, which defaults changed and how to undo that."""

from pathlib import Path
from typing import NamedTuple

from dreamkin_bot.config.settings import Settings


class ChangedDefault(NamedTuple):
    setting: str
    effect: str
    was: str  # as TOML

    @property
    def remedy(self) -> str:
        """Name the section apart, since a dotted key cannot be pasted into a file that has sections."""
        section, _, name = self.setting.rpartition(".")
        return f"`{name} = {self.was}` " + (f"under `[{section}]`" if section else "at the top")


CHANGED_DEFAULTS = (
    ChangedDefault(
        "reply.prompt_tokens", "Prompts grow to 12,000 tokens, so a hosted model costs more.", "3400"
    ),
    ChangedDefault(
        "embedder.name",
        "A multilingual embedder is downloaded, and all history is embedded again in the background.",
        '"Xenova/all-MiniLM-L6-v2"',
    ),
    ChangedDefault("model.tiny", "A model under 3B parameters gets short prompts and no tools.", "false"),
    ChangedDefault("groups.replies_a_minute", "A group gets 20 replies a minute, and one member 10.", "1000"),
    ChangedDefault("reply.stream", "Replies are shown as they are written.", "false"),
    ChangedDefault("reply.texting", "A casual character may answer in two or three messages.", "false"),
    ChangedDefault("access.members_dms", "The members of a place that is on may use DMs too.", "false"),
    ChangedDefault("language", "Notices and buttons follow each person's language.", '"en"'),
    ChangedDefault("database.connections", "Each process keeps 16 connections to PostgreSQL.", "8"),
)


def upgrade_notice(settings: Settings, backup: Path | None) -> str:
    """Word the notice. It leaves out whatever the operator has already chosen."""
    lines = ["Your data has been upgraded, and an earlier release can no longer open it."]
    if backup:
        lines.append(f"A copy of it as it was is in {backup}, for {settings.backups.keep_days} days.")
    lines += [
        f"- {change.effect} To keep it as it was, config.toml needs {change.remedy}."
        for change in CHANGED_DEFAULTS
        if _applies(change.setting, settings)
    ]
    lines.append(
        "Dreams now keep more, and make more calls. `dreamkin dream --again` prices dreaming the past anew."
    )
    return "\n".join(lines)


def _applies(setting: str, settings: Settings) -> bool:
    if setting == "embedder.name" and settings.embedder.base_url:  # an endpoint's default has not changed
        return False
    if setting in ("reply.prompt_tokens", "model.tiny") and not settings.model.base_url:
        return False
    if setting == "database.connections" and not settings.database.url:
        return False
    section, _, name = setting.rpartition(".")
    return name not in (getattr(settings, section) if section else settings).model_fields_set
