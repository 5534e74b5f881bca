"""Says in one line why a call to an endpoint failed, and whether to try it again."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import httpx2

from dreamkin_bot.llm.wire.refusals import RefusedError
from dreamkin_bot.locales.catalogue import N_
from dreamkin_memory import ContentRefusedError, ModelError, PromptTooLongError, translatable

if TYPE_CHECKING:
    import openai

# Sent to endpoints that need no key. With none at all, the SDK would send them OPENAI_API_KEY.
NO_KEY = "no-key-needed"

# A ValueError is an answer that is not what was asked for.
FAILURES = (RefusedError, httpx2.HTTPError, TimeoutError, ValueError)
_TITLES = {
    "model": N_("model"),
    "dream_model": N_("dream model"),
    "fallback_model": N_("fallback model"),
    "embedder": N_("embedder"),
}  # those that a dream calls

_REMEDIES = {
    400: N_("If that names a part of the request, change it under [{section}]."),
    401: N_("Check {section}.api_key."),
    402: N_("Check the account's balance."),
    403: N_("Check {section}.api_key, and that it may use this model."),
    404: N_("Check {section}.name, and {section}.base_url, which usually ends in /v1."),
    429: N_("Check the account's quota and rate limit."),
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
    endpoint = translatable(
        "The {title} at {url}", title=title_of(section), url=url.copy_with(userinfo=b"", query=None)
    )
    if isinstance(error, RefusedError):
        return _refused(error, endpoint, section, secrets)
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        fault = translatable(
            "{endpoint} cannot be reached. Start it, or correct {section}.base_url.",
            endpoint=endpoint,
            section=section,
        )
    elif isinstance(error, TimeoutError | httpx2.TimeoutException):
        fault = translatable(
            "{endpoint} did not answer in time. Check that it is not overloaded.", endpoint=endpoint
        )
        if section != "embedder":
            fault = translatable(
                "{fault} If it is only slow, raise {section}.timeout_seconds.", fault=fault, section=section
            )
    elif isinstance(error, httpx2.TransportError):
        fault = translatable(
            "{endpoint} broke off its answer. Try again, or check its log.", endpoint=endpoint
        )
    else:
        fault = translatable(
            "{endpoint} gave an answer that cannot be read. Check {section}.base_url, which usually "
            "ends in /v1.",
            endpoint=endpoint,
            section=section,
        )
    return ModelError(fault, retry_in=0)


def title_of(section: str) -> str:
    if "." in section:
        return translatable("model “{label}”", label=section.removeprefix("models."))
    return translatable(_TITLES[section]) if section in _TITLES else section.replace("_", " ")


def _refused(refusal: RefusedError, endpoint: str, section: str, secrets: Iterable[str]) -> ModelError:
    said, status = refusal.said or refusal.codes, refusal.status
    for secret in (each for each in secrets if len(each) > 3):
        said = said.replace(secret, "…")
    detail = " ".join(said.split())[:300] or httpx2.codes.get_reason_phrase(status)
    cause = (
        translatable("{endpoint} answered with an error ({detail}).", endpoint=endpoint, detail=detail)
        if status == 200
        else translatable(
            "{endpoint} answered {status} ({detail}).", endpoint=endpoint, status=status, detail=detail
        )
    )
    if refusal.is_filter:  # its own words may quote the person, and this is logged
        return ContentRefusedError(
            translatable(
                "{endpoint} has a content filter, which refused the prompt or the answer.", endpoint=endpoint
            )
        )
    if refusal.is_overflow:
        return PromptTooLongError(
            translatable("{cause} Give it a longer context, or lower the token budgets.", cause=cause)
        )
    about = 400 if status == 422 else status
    if status == 400:  # as some answer a bad key, or an empty account
        about = 401 if refusal.says(r"api.?key") else 402 if refusal.says(r"credit balance") else 400
    remedy = translatable(_REMEDIES.get(about, N_("Try again later, or check its log.")), section=section)
    if about in (400, 403):
        return UnexplainedRefusalError(translatable("{cause} {remedy}", cause=cause, remedy=remedy))
    # Spent quota has the status of a rate limit, but waiting does not mend it.
    passes = (status in (200, 408, 429, 498) or status >= 500) and not refusal.says("insufficient_quota")
    return ModelError(
        translatable("{cause} {remedy}", cause=cause, remedy=remedy),
        retry_in=refusal.retry_after if passes else None,
    )
