"""What programs and people may rely on. A line may be added to `promised.txt`, but never changed or removed.

`pytest tests/release --inline-snapshot=fix` records additions, and any new wording of the help.
"""

import asyncio
import dataclasses
import inspect
from enum import EnumType
from pathlib import Path
from typing import get_args
from unittest.mock import Mock

import httpx
import pytest
from inline_snapshot import external_file
from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel

import dreamkin
import dreamkin_bot
import dreamkin_memory
import dreamkin_personality
from dreamkin_bot.commands.registry import SIGNATURES
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.home import Home
from dreamkin_bot.runtime.monitoring import monitored
from dreamkin_bot.web.api.application import api_app
from dreamkin_bot.web.diary.site import diary_app
from dreamkin_bot.web.studio.application import studio_app
from dreamkin_bot.web.studio.entrance import Login
from dreamkin_memory.base.types import Request, Turn
from evals.servers import free_port
from scripts.reference import contexts, sections


@pytest.fixture
def port(configure):
    configure(monitoring__port=(port := free_port()))
    return port


def python_names():
    for package in (dreamkin_bot, dreamkin_memory, dreamkin_personality):
        for name in package.__all__:
            yield f"python {package.__name__}.{name}"
            if issubclass(kind := getattr(package, name), BaseModel):
                yield from (f"python {package.__name__}.{name}.{field}" for field in kind.model_fields)


def library():
    def with_arguments(name, function):
        yield name
        parameters = inspect.signature(function).parameters
        yield from (f"{name}({each}=)" for each in parameters if each != "self")

    yield from with_arguments("python dreamkin.open", dreamkin.open)
    for name in dreamkin.__all__:
        if not inspect.isclass(kind := getattr(dreamkin, name)):
            continue
        yield (path := f"python dreamkin.{name}")
        if dataclasses.is_dataclass(kind):
            yield from (f"{path}.{field.name}" for field in dataclasses.fields(kind))
        for member, value in vars(kind).items():
            if not member.startswith("_") and inspect.isfunction(value):
                yield from with_arguments(f"{path}.{member}", value)
            elif isinstance(value, property) and not member.startswith("_"):
                yield f"{path}.{member}"


def choices(annotation):
    for kind in get_args(annotation) or [annotation]:
        if isinstance(kind, EnumType):
            yield from (member.value for member in kind)


def command_line():
    for context in contexts():
        yield context.command_path
        for each in context.command.params:
            for name in each.opts:
                yield f"{context.command_path} {name}"
                yield from (
                    f"{context.command_path} {name} {one}" for one in choices(each.type_descriptor.annotation)
                )


def chat_commands():
    for command in SIGNATURES:
        yield f"chat /{command.name}"
        for option in command.options:
            yield from (f"chat /{command.name} {option.name}:{choice}" for choice in ("", *option.choices))


def routes(part, app):
    for path, methods in app.openapi()["paths"].items():
        yield from (f"{part} {method.upper()} {path}" for method in methods)


async def monitoring(installation, port):
    """As a probe and Prometheus see it.

    A model is called first, or what counts calls would show no labels.
    """
    await installation.models.chat.complete(
        Request("reply", (Turn("user", "Hello"),), max_tokens=20, temperature=0)
    )
    dispatcher = Mock(roles=set(ProcessRole), **{"hints.trouble": None})
    with monitored(installation, dispatcher, asyncio.Event()):
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}") as client:
            answers = {path: await client.get(path) for path in ("/health", "/metrics")}
    return {
        *(f"monitoring GET {path}" for path, answer in answers.items() if answer.is_success),
        *(f"monitoring GET /health {key}" for key in answers["/health"].json()),
        *metrics(answers["/metrics"].text),
    }


def metrics(scraped):
    for family in text_string_to_metric_families(scraped):
        for sample in family.samples:
            # The times of creation are the client library's own, which it lets an operator switch off.
            if sample.name.startswith("dreamkin") and not sample.name.endswith("_created"):
                yield f"metric {sample.name}"
                yield from (f"metric {sample.name} {label}" for label in sample.labels)


def variables(monkeypatch, folder):
    """Each is listed only if it is obeyed."""
    with monkeypatch.context() as patch:
        patch.setenv("DREAMKIN_HOME", str(folder))
        patch.setenv("DREAMKIN_KEY", "a passphrase")
        home = Home.find()
        key = load_settings(home).key
    if home.config == folder:
        yield "variable DREAMKIN_HOME"
    if key and key.get_secret_value() == "a passphrase":
        yield "variable DREAMKIN_KEY"


def surface(installation):
    visits = Mock(**{"budget.daily_tokens": 1})
    return {
        *python_names(),
        *library(),
        *command_line(),
        *chat_commands(),
        *(f"setting {table}{table and '.'}{name}" for table, _, fields in sections() for name in fields),
        *routes("studio", studio_app(installation, Login()).app),
        *routes("api", api_app(installation)),
        *routes("diary", diary_app(Path(), visits, (), "").app),
    }


async def test_all_that_was_promised_is_there_and_all_that_is_there_is_promised(
    port, installation, monkeypatch, tmp_path
):
    promised = set(Path(__file__).with_name("promised.txt").read_text(encoding="utf-8").splitlines())
    now = {
        *surface(installation),
        *await monitoring(installation, port),
        *variables(monkeypatch, tmp_path / "elsewhere"),
    }

    assert promised - now == set(), "a program written against a release must keep working"
    assert "".join(f"{line}\n" for line in sorted(now)) == external_file("promised.txt")


def test_the_help_is_as_it_was(dreamkin, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    helps = (dreamkin([*context.command_path.split()[1:], "--help"]).out for context in contexts())

    assert "\n".join(helps) == external_file("help.txt")
