"""Says in one line why a call to an OpenAI-compatible endpoint failed, and whether to try it again."""

import re
import textwrap

import openai

from dreamkin_memory import ModelError, PromptTooLongError

# Sent to endpoints that need no key. With none at all, the SDK would send them OPENAI_API_KEY.
NO_KEY = "no-key-needed"

_OVERFLOW = re.compile(
    r"context.(length|size|window)|(prompt|input) is too long|too many tokens", re.IGNORECASE
)


def explain(error: Exception, client: openai.OpenAI | openai.AsyncOpenAI, section: str) -> ModelError:
    """Turn a client's error into one that says what to do.

    `section` is the part of the settings that chose the endpoint.
    """
    endpoint = f"The {section.replace('_', ' ')} at {client.base_url.copy_with(userinfo=b'', query=None)}"
    if isinstance(error, openai.APITimeoutError):
        return ModelError(f"{endpoint} did not answer in time. Check that it is not overloaded.", retry_in=0)
    if isinstance(error, openai.APIConnectionError):
        return ModelError(
            f"{endpoint} cannot be reached. Start it, or correct {section}.base_url.", retry_in=0
        )
    if not isinstance(error, openai.APIStatusError):
        remedy = f"Check {section}.base_url, which usually ends in /v1."
        return ModelError(f"{endpoint} gave an answer that cannot be read. {remedy}", retry_in=0)
    said = str(error.body.get("message", "")) if isinstance(error.body, dict) else ""
    detail = textwrap.shorten(said.replace(client.api_key, "…"), 200) or error.response.reason_phrase
    cause = f"{endpoint} answered {error.status_code} ({detail})."
    if error.status_code == 413 or (error.status_code != 429 and _OVERFLOW.search(error.message)):
        return PromptTooLongError(f"{cause} Give it a longer context, or lower the token budgets.")
    remedies = {
        401: f"Check {section}.api_key.",
        402: "Check the account's balance.",
        403: f"Check {section}.api_key, and that it may use this model.",
        404: f"Check {section}.name, and {section}.base_url, which usually ends in /v1.",
        429: "Check the account's quota and rate limit.",
    }
    remedy = remedies.get(error.status_code, "Try again later, or check its log.")
    return ModelError(f"{cause} {remedy}", retry_in=_retry_in(error))


def _retry_in(error: openai.APIStatusError) -> float | None:
    """Give the seconds to wait before trying again, or None if that is no use.

    Spent quota has the status of a rate limit, but waiting does not mend it.
    """
    if "insufficient_quota" in (error.code, error.type) or error.status_code not in (
        408,
        429,
        *range(500, 600),
    ):
        return None
    asked = error.response.headers.get("retry-after", "")
    return float(asked) if asked.isdecimal() else 0
