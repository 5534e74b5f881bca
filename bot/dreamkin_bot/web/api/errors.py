"""Gives every failure the shape of OpenAI's errors."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.web.api.schema import Error, Fault
from dreamkin_memory import CapReachedError, DreamkinError, ModelError, StoreError

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}

logger = logging.getLogger(__name__)


class ApiError(DreamkinError):
    """A refusal whose text is meant for a key's holder."""

    def __init__(self, status: int, message: str, code: str | None = None, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    def body(self) -> Error:
        kind = "server_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        return Error(error=Fault(message=str(self), type=kind, param=self.param, code=self.code))

    def response(self) -> JSONResponse:
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
        return JSONResponse(self.body().model_dump(), self.status, headers)


def for_holder(error: Exception) -> ApiError:
    """Word a failure for a key's holder. What names the operator's hosts and files goes to the log."""
    match error:
        case ApiError():
            return error
        case CapReachedError():
            return ApiError(429, _("Today's allowance is used up. Try again tomorrow."), "insufficient_quota")
        case ModelError() | StoreError():
            logger.error("Cannot answer through the API. %s", error)
            return ApiError(503, _("No answer can be written just now. Try again later."), "unavailable")
        case DreamkinError():
            return ApiError(400, str(error))
        case RequestValidationError():
            fault = error.errors()[0]
            param = ".".join(map(str, fault["loc"][1:])) if fault["type"] != "json_invalid" else ""
            return ApiError(400, f"{param or 'The body'}: {fault['msg']}.", param=param or None)
        case HTTPException(status_code=404):
            return ApiError(
                404, "There is no such route. The base address ends in /v1, and /openapi.json lists them all."
            )
        case HTTPException():
            return ApiError(error.status_code, f"{error.detail}.")
    return ApiError(500, "There was a fault on this side. The program's log has the cause.")


def handle_errors(app: FastAPI) -> None:
    async def respond(request: Request, error: Exception) -> JSONResponse:
        response = for_holder(error).response()
        if isinstance(error, HTTPException):
            response.headers.update(error.headers or {})
            if error.status_code == 405 and (methods := app.openapi()["paths"].get(request.url.path)):
                response.headers["Allow"] = ", ".join(methods).upper()  # Starlette lists only one route's
        return response

    for kind in (DreamkinError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, respond)
