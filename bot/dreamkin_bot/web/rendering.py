"""Turns templates into pages, in which whatever people, cards and models wrote stays text."""

import pathlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Generic, TypeVar
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Form, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from pydantic import AfterValidator
from starlette.exceptions import HTTPException

from dreamkin_bot.console import count
from dreamkin_bot.web.form_faults import FieldError, field_error
from dreamkin_bot.web.markdown import emphasised, markdown
from dreamkin_memory import DreamkinError, name_key, spell_date

T = TypeVar("T")

Id = Annotated[int, Path(ge=1, lt=2**53)]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


def as_typed(text: str) -> str:
    """Restore a form's text to what was typed. Browsers send every line break as CRLF."""
    return text.replace("\r\n", "\n").strip()


Typed = Annotated[str, Form(), AfterValidator(as_typed)]

_SECRET = ("api_key", "token")  # fields that are never shown back
_YOU = re.compile(r"\byou(?:rs?|rself)?\b", re.IGNORECASE)
_TITLES = {401: "The studio is locked", 404: "Nothing here", 429: "Not just now", 503: "Not just now"}


@dataclass(frozen=True)
class ResultPage(Generic[T]):
    """One page of a long list."""

    items: Sequence[T]
    number: int
    more: bool


def result_page(items: Sequence[T], number: int, size: int) -> ResultPage[T]:
    """Cut one page out of a list.

    `items` must run from the first page to at least one past this one, if there is one.
    """
    return ResultPage(items[(number - 1) * size : number * size], number, len(items) > number * size)


def link(path: str, **query: object) -> str:
    given = {key: value for key, value in query.items() if value}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def attachment(name: str, data: bytes, media_type: str = "application/octet-stream") -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(data, media_type=media_type, headers=headers)


class Pages:
    def __init__(self, part: str) -> None:
        """Load the templates.

        `part` is studio or diary: the package with the templates, and the section of the settings.
        """
        self.part = part
        self.templates = Environment(
            loader=ChoiceLoader(
                [PackageLoader(f"dreamkin_bot.web.{part}"), PackageLoader("dreamkin_bot.web")]
            ),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.templates.globals |= {"link": link}
        self.templates.filters |= {
            "counted": count,
            "day": _day,
            "commas": "{:,}".format,
            "markdown": markdown,
            "emphasised": emphasised,
            "introduced": introduced,
        }

    def show(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        return HTMLResponse(self.templates.get_template(f"{template}.html").render(values), status)

    def trouble(self, status: int, text: str, *, bare: bool = False, **form: object) -> HTMLResponse:
        title = _TITLES.get(status, "That did not work")
        return self.show("trouble", status, title=title, fault=FieldError("", text), bare=bare, **form)

    async def refusal(self, request: Request, status: int, error: DreamkinError) -> HTMLResponse:
        """Show why a request was refused. A form comes back with what was typed, ready to be sent again.

        Where scripts run, the page that sent the form stays, and takes only the message from this one.
        """
        fault = error if isinstance(error, FieldError) else FieldError("", str(error))
        typed = [
            (name, fault.resend.get(name, value))
            for name, value in (await request.form()).multi_items()
            if isinstance(value, str) and name not in _SECRET
        ]
        action = f"{request.url.path}?{request.url.query}"
        return self.show(
            "trouble", status, title="That did not work", fault=fault, bare=False, typed=typed, action=action
        )

    def new_app(self) -> FastAPI:
        """Make an app with the static files and the error pages.

        Without FastAPI's own pages, which load from other hosts.
        """
        app = FastAPI(openapi_url=None, redirect_slashes=False)
        app.mount("/static", StaticFiles(packages=[("dreamkin_bot.web", "static")]))

        @app.exception_handler(HTTPException)
        def refused(request: Request, error: HTTPException) -> HTMLResponse:
            missing = "There is no such page. What was on it may have been taken away."
            return self.trouble(error.status_code, missing if error.status_code == 404 else error.detail)

        @app.exception_handler(RequestValidationError)
        async def malformed(request: Request, error: RequestValidationError) -> HTMLResponse:
            fault = error.errors()[0]
            if fault["loc"][0] == "path":
                return refused(request, HTTPException(404))
            if fault["loc"][0] == "query":
                return self.trouble(
                    400, f"The address has a fault at “{fault['loc'][-1]}”. {field_error(fault)}"
                )
            return await self.refusal(request, 400, field_error(fault))

        @app.exception_handler(Exception)
        def failed(request: Request, error: Exception) -> HTMLResponse:
            return self.trouble(500, "There was a fault on this side. The program's log has the cause.")

        return app


def _day(day: date | str) -> str:
    return spell_date(date.fromisoformat(day) if isinstance(day, str) else day)


def introduced(essence: str) -> str:
    """Turn "You are a patient gardener." into "A patient gardener." Nothing, if it goes on to say "you"."""
    opening, rest = essence[:8], essence[8:]
    if _YOU.search(rest if opening.lower() == "you are " else essence):
        return ""
    return rest[:1].upper() + rest[1:] if opening.lower() == "you are " else essence


def drawn_portrait(name: str) -> pathlib.Path | None:
    """Find the picture of a character that Dreamkin comes with."""
    folder = pathlib.Path(__file__).with_name("static") / "portraits"
    return next((each for each in folder.iterdir() if each.stem == name_key(name)), None)
