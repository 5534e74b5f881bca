"""Says in one line why a call to an endpoint failed, and whether to try it again."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import httpx2

from dreamkin_bot.llm.wire.refusals import RefusedError
from dreamkin_memory import ContentRefusedError, ModelError, PromptTooLongError

if TYPE_CHECKING:
    import openai

# Sent to endpoints that need no key. With none at all, the SDK would send them OPENAI_API_KEY.
NO_KEY = "no-key-needed"

# A ValueError is an answer that is not what was asked for.
FAILURES = (RefusedError, httpx2.HTTPError, TimeoutError, ValueError)
_REMEDIES = {
    400: "If that names a part of the request, change it under [{section}].",
    401: "Check {section}.api_key.",
    402: "Check the account's balance.",
    403: "Check {section}.api_key, and that it may use this model.",
    404: "Check {section}.name, and {section}.base_url, which usually ends in /v1.",
    429: "Check the account's quota and rate limit.",
}


class UnexplainedRefusalError(ModelError):
    """A request was refused in words that are not known. They may mean a content filter, or an overflow."""


def explain(error: Exception, client: "openai.OpenAI | openai.AsyncOpenAI", section: str) -> ModelError:
    """Explain an error of the SDK, through which embeddings and transcripts are asked for."""
    cause = error.__cause__ if isinstance(error.__cause__, httpx2.HTTPError) else error
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response) and not response.is_success:
        cause = RefusedError(response.status_code, response.text, response.headers.get("retry-after", ""))
    return error_for(cause, client.base_url, section, [client.api_key])


def error_for(error: Exception, url: httpx2.URL, section: str, secrets: Iterable[str]) -> ModelError:
    """Make an error that says what to do. `section` is the part of the settings that chose the endpoint."""
    endpoint = f"The {title_of(section)} at {url.copy_with(userinfo=b'', query=None)}"
    if isinstance(error, RefusedError):
        return _refused(error, endpoint, section, secrets)
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        what = f"cannot be reached. Start it, or correct {section}.base_url."
    elif isinstance(error, TimeoutError | httpx2.TimeoutException):
        what = "did not answer in time. Check that it is not overloaded."
        what += "" if section == "embedder" else f" If it is only slow, raise {section}.timeout_seconds."
    elif isinstance(error, httpx2.TransportError):
        what = "broke off its answer. Try again, or check its log."
    else:
        what = f"gave an answer that cannot be read. Check {section}.base_url, which usually ends in /v1."
    return ModelError(f"{endpoint} {what}", retry_in=0)


def title_of(section: str) -> str:
    return f"model “{section.removeprefix('models.')}”" if "." in section else section.replace("_", " ")


def _refused(refusal: RefusedError, endpoint: str, section: str, secrets: Iterable[str]) -> ModelError:
    said, status = refusal.said or refusal.codes, refusal.status
    for secret in (each for each in secrets if len(each) > 3):
        said = said.replace(secret, "…")
    detail = " ".join(said.split()) or httpx2.codes.get_reason_phrase(status)
    cause = f"{endpoint} answered {'with an error' if status == 200 else status} ({detail[:300]})."
    if refusal.is_filter:  # its own words may quote the person, and this is logged
        return ContentRefusedError(
            f"{endpoint} has a content filter, which refused the prompt or the answer."
        )
    if refusal.is_overflow:
        return PromptTooLongError(f"{cause} Give it a longer context, or lower the token budgets.")
    about = 400 if status == 422 else status
    if status == 400:  # as some answer a bad key, or an empty account
        about = 401 if refusal.says(r"api.?key") else 402 if refusal.says(r"credit balance") else 400
    remedy = _REMEDIES.get(about, "Try again later, or check its log.").format(section=section)
    if about in (400, 403):
        return UnexplainedRefusalError(f"{cause} {remedy}")
    # Spent quota has the status of a rate limit, but waiting does not mend it.
    passes = (status in (200, 408, 429, 498) or status >= 500) and not refusal.says("insufficient_quota")
    return ModelError(f"{cause} {remedy}", retry_in=refusal.retry_after if passes else None)
