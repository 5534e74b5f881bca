"""`dreamkin setup`: write a config by asking, and test each answer on the spot."""

import asyncio
import os
import re
import sys
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar

import typer
from pydantic import ValidationError

from dreamkin_bot import console
from dreamkin_bot.cli.doctor import report
from dreamkin_bot.cli.session import log_to_stderr
from dreamkin_bot.config.files import load_settings, variable_for, write_settings
from dreamkin_bot.config.findings import Finding, fault
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, ModelSettings, Settings
from dreamkin_bot.runtime.checks import check_discord, check_embedder, check_model, check_telegram
from dreamkin_memory import DreamkinError, Section, first_fault

S = TypeVar("S", bound=Section)
Answers = dict[str, Any]  # None removes a setting

_TOKEN_SOURCES = {"discord": "the Bot page of the Discord Developer Portal", "telegram": "@BotFather"}


def setup() -> None:
    log_to_stderr()
    home = Home.find()
    try:
        sections = _interview(load_settings(home))
    except typer.Abort:
        raise DreamkinError("Setup was not finished, so nothing was written. Run it again.") from None
    write_settings(home.config_file, {name: answers for name, answers in sections.items() if answers})
    console.show(f"Wrote {home.config_file}.")
    for variable in (variable_for(f"{name}.{key}") for name, answers in sections.items() for key in answers):
        if os.environ.get(variable):
            console.tell(f"{variable} is set in the environment, and outranks the file.")
    written = load_settings(home)
    on_a_platform = written.discord.token or written.telegram.token
    console.show("Start the bot with `dreamkin run`." if on_a_platform else "Talk with `dreamkin chat`.")


def _interview(current: Settings) -> dict[str, Answers]:
    sections = {
        "model": _settle(current.model, lambda: _ask_model(current.model), check_model),
        "embedder": _settle(current.embedder, lambda: _ask_language(current), check_embedder),
        "discord": _settle(current.discord, lambda: _ask_token("discord"), check_discord),
        "telegram": _settle(current.telegram, lambda: _ask_token("telegram"), check_telegram),
    }
    new = [operator for name in _TOKEN_SOURCES if sections[name] and (operator := _ask_operator(name))]
    operators = list(dict.fromkeys([*current.access.operators, *new]))
    return sections | {"access": {"operators": operators} if new else {}}


def _settle(
    current: S, ask: Callable[[], Answers], check: Callable[[S], Coroutine[None, None, list[Finding]]]
) -> Answers:
    """Ask until the answers pass their test, or the operator keeps them all the same."""
    while answers := ask():
        try:
            proposed = _with(current, answers)
        except ValidationError as error:
            report([fault(first_fault(error, ())[1])])
            continue
        if not report(asyncio.run(check(proposed))) or not typer.confirm(
            "Answer again?", default=True, err=True
        ):
            break
    return answers


def _with(current: S, answers: Mapping[str, object]) -> S:
    values = current.model_dump(exclude_unset=True) | dict(answers)
    return current.model_validate({key: value for key, value in values.items() if value is not None})


def _ask_model(current: ModelSettings) -> Answers:
    console.tell("The chat model can be any OpenAI-compatible endpoint, such as http://localhost:11434/v1.")
    url = _ask("Its address, or built-in", str(current.base_url or "built-in"))
    if url.lower() == "built-in":
        return dict.fromkeys(("base_url", "api_key", *(("name",) if current.base_url else ())))
    same = url == str(current.base_url)
    answers = {"base_url": url, "name": _ask("The model's name", current.name if same else "") or None}
    key = _ask(
        "Its API key (empty keeps the one set)" if same else "Its API key (empty for none)", secret=True
    )
    return answers if same and not key else answers | {"api_key": key or None}


def _ask_language(current: Settings) -> Answers:
    if current.embedder.base_url or current.embedder.name != DEFAULT_EMBEDDER:
        return {}  # the operator has chosen already
    if _ask("What language will people write in?", "English").lower() in ("english", "en"):
        return {}
    offer = "The default embedder knows only English. Download a multilingual one instead?"
    return {"name": MULTILINGUAL_EMBEDDER} if typer.confirm(offer, default=True, err=True) else {}


def _ask_token(platform: str) -> Answers:
    question = f"The {platform.capitalize()} token, from {_TOKEN_SOURCES[platform]} (empty to skip)"
    return {"token": token} if (token := _ask(question, secret=True)) else {}


def _ask_operator(platform: str) -> str | None:
    console.tell("Only you, and those you allow, can use the bot. If you write to it, it tells you your id.")
    while answer := _ask(f"Your own {platform.capitalize()} id (empty to add it later)"):
        if found := re.fullmatch(rf"(?i)(?:{platform}:)?\s*([0-9]{{1,20}})", answer):
            return f"{platform}:{found[1]}"
        report([fault("An id is a number, not a user name.")])
    return None


def _ask(question: str, default: str = "", *, secret: bool = False) -> str:
    hidden = secret and sys.stdin.isatty()
    return str(
        typer.prompt(question, default, show_default=bool(default), hide_input=hidden, err=True)
    ).strip()
