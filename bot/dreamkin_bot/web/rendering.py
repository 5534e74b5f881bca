"""Turns templates into pages, in which whatever people, cards and models wrote stays text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Generic, TypeVar
from urllib.parse import urlencode

from fastapi import FastAPI, Form, Path, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from pydantic import AfterValidator
from starlette.exceptions import HTTPException

from dreamkin_bot.console import count
from dreamkin_memory import spell_date

T = TypeVar("T")

Id = Annotated[int, Path(ge=1, lt=2**53)]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


def as_typed(text: str) -> str:
    """Restore a form's text to what was typed. Browsers send every line break as CRLF."""
    return text.replace("\r\n", "\n").strip()


Typed = Annotated[str, Form(), AfterValidator(as_typed)]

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
        self.templates.filters |= {"counted": count, "day": _day, "commas": "{:,}".format}

    def show(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        return HTMLResponse(self.templates.get_template(f"{template}.html").render(values), status)

    def trouble(
        self, status: int, text: str, typed: Sequence[str] = (), *, bare: bool = False
    ) -> HTMLResponse:
        """Show an error page. What was `typed` is shown again, since a browser may not keep it."""
        title = _TITLES.get(status, "That did not work")
        return self.show("trouble", status, title=title, text=text, typed=typed, bare=bare)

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
        def malformed(request: Request, error: RequestValidationError) -> HTMLResponse:
            fault = error.errors()[0]
            if fault["loc"][0] == "path":
                return refused(request, HTTPException(404))
            return self.trouble(400, f"{fault['loc'][-1]}: {fault['msg']}. Go back and correct it.")

        @app.exception_handler(Exception)
        def failed(request: Request, error: Exception) -> HTMLResponse:
            return self.trouble(500, "There was a fault on this side. The program's log has the cause.")

        return app


def _day(day: date | str) -> str:
    return spell_date(date.fromisoformat(day) if isinstance(day, str) else day)
