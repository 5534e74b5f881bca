"""The running bot's log: plain lines or JSON, with no secret in it and no error's own text."""

import json
import logging
import traceback
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from pydantic import AnyUrl, BaseModel, SecretStr

from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.settings import Settings

_REPEAT_SECONDS = 10
_SHORTEST_SECRET = 6  # a shorter one would blank out ordinary words


def service_handler(settings: Settings, roles: Collection[ProcessRole]) -> logging.Handler:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(settings, roles))
    handler.addFilter(_Repeats())
    return handler


class _Lines(logging.Formatter):
    def __init__(self, settings: Settings, roles: Collection[ProcessRole]) -> None:
        super().__init__()
        self._as_json, self._roles = settings.monitoring.log_format == "json", sorted(roles)
        long_enough = {each for each in _secrets(settings) if len(each) >= _SHORTEST_SECRET}
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.name == "asyncio":  # its later lines show a task's arguments and its error
            message = message.partition("\n")[0]
        for secret in self._secrets:
            message = message.replace(secret, "…")
        error = record.exc_info[1] if record.exc_info else None
        trace = list(_frames(error)) if error else []
        if not self._as_json:
            line = f"{self.formatTime(record)} {record.levelname} {' '.join(message.split())}"
            return "\n  ".join([line, *trace])
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "roles": self._roles,
            "pid": record.process,
            "message": message,
            "failure": vars(record).get("failure"),
            "trace": trace,
        }
        return json.dumps({key: value for key, value in entry.items() if value})


class _Repeats(logging.Filter):
    """An outage fails every task in the same words, several times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        said = {line: at for line, at in self._said.copy().items() if record.created - at < _REPEAT_SECONDS}
        self._said = {record.getMessage(): record.created} | said
        return record.getMessage() not in said


def _frames(error: BaseException) -> Iterator[str]:
    if error.__cause__:
        yield from _frames(error.__cause__)
    for frame in traceback.extract_tb(error.__traceback__):
        yield f"{frame.filename}:{frame.lineno} in {frame.name}"
    yield type(error).__qualname__


def _secrets(setting: object) -> Iterator[str]:
    if isinstance(setting, BaseModel | dict):
        for each in dict(setting).values():
            yield from _secrets(each)
    elif isinstance(setting, AnyUrl) and setting.password:
        yield setting.password
    elif isinstance(setting, SecretStr):
        yield (secret := setting.get_secret_value())
        if "://" in secret and (password := urlsplit(secret).password):
            yield from (password, unquote(password))
