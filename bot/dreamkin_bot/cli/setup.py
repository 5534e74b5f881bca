"""`dreamkin setup`: write a config by asking, and test each answer on the spot."""

import asyncio
import os
import re
import sys
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

import typer
from pydantic import ValidationError

from dreamkin_bot import console
from dreamkin_bot.cli.doctor import report
from dreamkin_bot.cli.session import log_to_stderr
from dreamkin_bot.config.files import FIRST_CAP, load_settings, variable_for, with_answers, write_settings
from dreamkin_bot.config.findings import Finding, fault
from dreamkin_bot.config.home import Home
from dreamkin_bot.config.model_sections import BUILT_IN_MODEL, ModelSettings
from dreamkin_bot.config.providers import PROVIDERS, provider_key
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.config.where import read_account
from dreamkin_bot.runtime.checks import check_discord, check_telegram
from dreamkin_bot.runtime.model_setup import (
    check_model,
    find_local_servers,
    model_names,
    provider_choices,
    source_of,
)
from dreamkin_memory import DreamkinError, ModelError, Section, first_fault

S = TypeVar("S", bound=Section)
Answers = dict[str, Any]  # None removes a setting

_LISTED = 30  # models at a time

_TOKEN_SOURCES = {"discord": "the Bot page of the Discord Developer Portal", "telegram": "@BotFather"}


def setup() -> None:
    log_to_stderr()
    home = Home.find()
    is_new = not (home.config_file.exists() or home.data.exists())
    try:
        sections = _interview(load_settings(home))
    except typer.Abort:
        raise DreamkinError("Setup was not finished, so nothing was written. Run it again.") from None
    if is_new:
        sections["spending"] = {"daily_tokens_per_person": FIRST_CAP}
        console.show(f"Each person may use {FIRST_CAP:,} tokens a day: see spending.daily_tokens_per_person.")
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
            proposed = with_answers(current, answers)
        except ValidationError as error:
            report([fault(first_fault(error, ())[1])])
            continue
        if not report(asyncio.run(check(proposed))) or not typer.confirm(
            "Answer again?", default=True, err=True
        ):
            break
    return answers


def _ask_model(current: ModelSettings) -> Answers:
    choices = provider_choices()
    console.tell("Where does the chat model come from?")
    _list([f"{each.key:<11} {each.title}" for each in choices])
    console.tell("Or type an OpenAI-compatible address, or “find” to look for a server on this machine.")
    before = source_of(current, choices)
    while True:
        typed = _ask("Your choice", before)
        if typed.lower() == "find" and not (typed := _find_server()):
            continue
        typed = _numbered(typed, [each.key for each in choices])
        choice = next((each for each in choices if provider_key(each.key) == provider_key(typed)), None)
        if choice or typed == before or "://" in typed:
            break
        report([fault("Give a number or a name from the list, or an address that starts with http.")])
    same = (choice.key if choice else typed) == before
    if not same and re.fullmatch(r"https?://[^/]+/?", typed):
        console.tell("That address has no path. Most end in /v1.")
    source = choice.settings if choice else {"base_url" if "://" in typed else "name": typed}
    answers: Answers = {} if same else dict.fromkeys(("provider", "base_url", "api_key", "headers")) | source
    if "name" in source:
        return answers | {"name": None if source["name"] == BUILT_IN_MODEL else source["name"]}
    key_first = bool(choice and choice.needs_key)  # it lists no models without one
    answers |= _ask_key(same=same) if key_first else {}
    answers["name"] = _ask_name(_offered(current, answers), current.name if same else "") or None
    return answers if key_first else answers | _ask_key(same=same)


def _find_server() -> str:
    found = asyncio.run(find_local_servers())
    for key, names in found.items():
        console.tell(f"Found {PROVIDERS[key].title}, with {console.count(len(names), 'model')}.")
    if not found:
        console.tell("No server with a model answers at its usual port. Start one, or type its address.")
    return _ask("Which of them", next(iter(found))) if len(found) > 1 else next(iter(found), "")


def _offered(current: ModelSettings, answers: Answers) -> list[str]:
    try:
        return asyncio.run(model_names(with_answers(current, answers | {"name": "-"})))
    except ModelError as error:
        console.tell(f"Its models cannot be listed. {error}")
    except ValidationError:
        pass  # it is named once all is answered
    return []


def _ask_name(offered: Sequence[str], default: str) -> str:
    """A part of several names lists those. Anything else is taken as it is, since lists are not complete."""
    shown = offered
    while True:
        _list(shown[:_LISTED])
        if more := len(shown[_LISTED:]):
            console.tell(f"…and {more} more. Type a part of a name to narrow the list.")
        typed = _numbered(_ask("The model's name", default or (shown[0] if len(shown) == 1 else "")), shown)
        shown = [name for name in offered if typed.lower() in name.lower()]
        if not typed or not shown or typed in (*offered, default):
            return typed
        default = ""


def _ask_key(*, same: bool) -> Answers:
    key = _ask(f"Its API key (empty {'keeps the one set' if same else 'for none'})", secret=True)
    return {"api_key": key} if key else {}


def _list(lines: Sequence[str]) -> None:
    for number, line in enumerate(lines, start=1):
        console.tell(f"{number:>3}. {console.harmless(line)}")


def _numbered(typed: str, listed: Sequence[str]) -> str:
    return {str(number): each for number, each in enumerate(listed, start=1)}.get(typed.rstrip("."), typed)


def _ask_token(platform: str) -> Answers:
    question = f"The {platform.capitalize()} token, from {_TOKEN_SOURCES[platform]} (empty to skip)"
    return {"token": token} if (token := _ask(question, secret=True)) else {}


def _ask_operator(platform: str) -> str | None:
    console.tell("Only you, and those you allow, can use the bot. If you write to it, it tells you your id.")
    while answer := _ask(f"Your own {platform.capitalize()} id (empty to add it later)"):
        if account := read_account(platform, answer):
            return account
        report([fault("An id is a number, not a user name.")])
    return None


def _ask(question: str, default: str = "", *, secret: bool = False) -> str:
    hidden = secret and sys.stdin.isatty()
    return str(
        typer.prompt(question, default, show_default=bool(default), hide_input=hidden, err=True)
    ).strip()
