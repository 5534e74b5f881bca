"""Does what `dreamkin setup` does: a model, a character and the platforms. No key is ever shown back."""

import asyncio
from collections.abc import Mapping
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import ValidationError

from dreamkin_bot.config.files import FIRST_CAP, S, variable_for, variables_set, with_answers, write_settings
from dreamkin_bot.config.findings import Finding, Grade, fine, warning
from dreamkin_bot.config.model_sections import BUILT_IN_MODEL
from dreamkin_bot.config.providers import PROVIDERS
from dreamkin_bot.config.where import read_account
from dreamkin_bot.runtime.checks import check_discord, check_telegram
from dreamkin_bot.runtime.model_setup import (
    check_model,
    find_local_servers,
    model_names,
    provider_choices,
    source_of,
)
from dreamkin_bot.web.form_faults import FieldError, field_error
from dreamkin_bot.web.rendering import Typed
from dreamkin_bot.web.studio.character_files import character_called, reread, writing_files
from dreamkin_bot.web.studio.context import Here, Studio
from dreamkin_memory import Connection, ensure_person, locate, summarise_minds, tidy_name
from dreamkin_personality.authoring.card_files import FILE_MEGABYTES

router = APIRouter(prefix="/setup")
_OTHER = "other"  # as a source: an address that is typed in

Answers = dict[str, object]  # None removes a setting


def is_new(studio: Studio) -> bool:
    """Whether nothing has been set up, and nothing said."""
    installation = studio.installation
    if installation.home.config_file.exists() or "name" in installation.settings.model.model_fields_set:
        return False
    with installation.store.reading() as db:
        return not any(each.talked_at for each in summarise_minds(db))


async def change_settings(studio: Studio, request: Request, sections: Mapping[str, Answers]) -> list[str]:
    """Write settings, and have the studio follow them. Return what the author must know besides."""
    with writing_files():
        write_settings(studio.installation.home.config_file, sections)
    await request.app.state.talks.close()
    await studio.installation.follow_settings(also=sections)
    keys = [f"{name}.{key}".lstrip(".") for name, answers in sections.items() for key in answers]
    await asyncio.to_thread(studio.note, f"changed the settings {', '.join(keys)}")
    outranking = sorted(variables_set(studio.installation.home).intersection(map(variable_for, keys)))
    return [f"{variable} is set in the environment, and outranks this." for variable in outranking]


@router.get("")
def model(studio: Here) -> HTMLResponse:
    settings, choices = studio.installation.settings, provider_choices()
    sources = {each.key: each.title for each in choices} | {_OTHER: "Another OpenAI-compatible address"}
    source = source_of(settings.model, choices)
    return studio.show(
        "setup/model",
        new=is_new(studio),
        sources=sources,
        source=source if source in sources else _OTHER,
        address=source if "://" in source and "@" not in source else "",
        name=settings.model.name if settings.model.base_url else "",
        has_key=settings.model.api_key is not None,
    )


def _model_answers(
    studio: Here, source: Typed, base_url: Typed = "", api_key: Typed = "", name: Typed = ""
) -> Answers:
    """A key that is set goes only to the place that it was set for."""
    choices = provider_choices()
    choice = next((each for each in choices if each.key == source), None)
    if choice is None and not base_url:
        raise FieldError("base_url", "Give the address of the server, such as http://localhost:8080/v1.")
    before = source_of(studio.installation.settings.model, choices)
    given: Answers = dict(choice.settings) if choice else {"base_url": base_url}
    same = (choice.key if choice else base_url) == before
    answers = {} if same else dict.fromkeys(("provider", "base_url", "api_key", "headers")) | given
    if "name" in given:
        return answers | {"name": None if given["name"] == BUILT_IN_MODEL else given["name"]}
    secrets = (variable_for("model.api_key"), variable_for("model.headers"))
    if not same and (
        held := [each for each in variables_set(studio.installation.home) if each.startswith(secrets)]
    ):
        raise FieldError(
            "api_key", f"Remove {held[0]} from the environment first, or it would be sent there."
        )
    if choice and choice.needs_key and not (api_key or same):
        raise FieldError("api_key", f"{choice.title} needs a key.")
    return answers | {"name": name} | ({"api_key": api_key} if api_key else {})


ModelAnswers = Annotated[Answers, Depends(_model_answers)]


@router.post("/model/names")
async def list_names(studio: Here, answers: ModelAnswers) -> HTMLResponse:
    settings = _proposed(studio.installation.settings.model, answers | {"name": "-"})
    return studio.show("setup/names", names=await model_names(settings) if settings.base_url else [])


@router.post("/model/servers")
async def find_servers(studio: Here) -> HTMLResponse:
    found = await find_local_servers()
    return studio.show("setup/servers", found={PROVIDERS[key].title: names for key, names in found.items()})


@router.post("/model")
async def choose_model(
    studio: Here,
    request: Request,
    answers: ModelAnswers,
    untested: Annotated[bool, Form()] = False,
) -> RedirectResponse:
    settings, sections = studio.installation.settings, {"model": answers}
    if answers["name"] == "":
        raise FieldError("name", "Give the model's name, or press “List its models”.")
    findings = await check_model(_proposed(settings.model, answers))
    if not untested:
        _require_passed(findings, "")
    if await asyncio.to_thread(is_new, studio):
        sections["spending"] = {"daily_tokens_per_person": FIRST_CAP}
        findings.append(fine(f"Each person may use {FIRST_CAP:,} tokens a day: over a hundred replies."))
    notes = await change_settings(studio, request, sections)
    return studio.report("/setup/character", [*findings, *map(warning, notes)])


@router.get("/character")
def character(studio: Here, name: str = "") -> HTMLResponse:
    names, default = reread(studio).names, studio.installation.settings.character
    chosen = studio.installation.roster.get(name or default).name
    with studio.installation.store.reading() as db:
        you = studio.author_name(db)
    return studio.show(
        "setup/character", names=names, chosen=chosen, megabytes=FILE_MEGABYTES, you=you, login=studio.login
    )


@router.post("/character")
async def choose_character(studio: Here, request: Request, name: Typed, you: Typed = "") -> RedirectResponse:
    chosen = await asyncio.to_thread(character_called, studio, name)
    notes = await change_settings(studio, request, {"": {"character": chosen.name}})
    if studio.login and tidy_name(you):
        await studio.installation.store.write(_name_author, studio, you)
    return studio.report(
        "/setup/platforms", [fine(f"{chosen.name} answers new conversations."), *map(warning, notes)]
    )


def _name_author(db: Connection, studio: Studio, name: str) -> None:
    """They stay the same person, with the same memories."""
    account = locate(db, studio.author, create=True).account
    assert account is not None
    ensure_person(db, account, name)


@router.get("/platforms")
def platforms(studio: Here) -> HTMLResponse:
    settings = studio.installation.settings
    return studio.show(
        "setup/platforms",
        has_token={"discord": bool(settings.discord.token), "telegram": bool(settings.telegram.token)},
        operators=settings.access.operators,
        default=settings.character,
    )


@router.post("/platforms/{platform}")
async def connect(
    studio: Here,
    request: Request,
    platform: Literal["discord", "telegram"],
    token: Typed = "",
    own_id: Typed = "",
) -> RedirectResponse:
    settings = studio.installation.settings
    answers: Answers = {"token": token} if token else {}
    sections: dict[str, Answers] = {platform: answers} if answers else {}
    if own_id:
        if (account := read_account(platform, own_id)) is None:
            raise FieldError("own_id", "An id is a number, not a user name.")
        sections["access"] = {"operators": list(dict.fromkeys([*settings.access.operators, account]))}
    if platform == "discord":
        findings = await check_discord(_proposed(settings.discord, answers))
    else:
        findings = await check_telegram(_proposed(settings.telegram, answers))
    if not findings:
        raise FieldError("token", "Paste the bot's token here.")
    _require_passed(findings, "token")
    notes = await change_settings(studio, request, sections) if sections else []
    notes += (
        ["Saved. To put the bot online, stop Dreamkin and run: dreamkin run --studio"] if sections else []
    )
    return studio.report("/setup/platforms", [*findings, *map(warning, notes)])


def _proposed(current: S, answers: Answers) -> S:
    try:
        return with_answers(current, answers)
    except ValidationError as error:
        raise field_error(error.errors()[0]) from None


def _require_passed(findings: list[Finding], field: str) -> None:
    if faults := [each.text for each in findings if each.grade is Grade.FAULT]:
        raise FieldError(field, f"The test failed, so nothing was saved. {' '.join(faults)}")
