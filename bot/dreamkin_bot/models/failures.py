"""Says in one line why a call to an OpenAI-compatible endpoint failed, and what to do."""

import textwrap

import openai

from dreamkin_memory.errors import ModelError

# Sent to endpoints that need no key. With none at all, the SDK would send them OPENAI_API_KEY.
NO_KEY = "no-key-needed"


def explain(error: Exception, client: openai.OpenAI | openai.AsyncOpenAI, section: str) -> ModelError:
    """`section` is the part of the settings that chose the endpoint."""
    endpoint = f"The {section} at {client.base_url.copy_with(userinfo=b'', query=None)}"
    if isinstance(error, openai.APITimeoutError):
        return ModelError(f"{endpoint} did not answer in time. Check that it is not overloaded.")
    if isinstance(error, openai.APIConnectionError):
        return ModelError(f"{endpoint} cannot be reached. Start it, or correct {section}.base_url.")
    if not isinstance(error, openai.APIStatusError):
        return ModelError(f"{endpoint} gave an answer that cannot be read. Check {section}.base_url.")
    remedies = {
        401: f"Check {section}.api_key.",
        402: "Check the account's balance.",
        403: f"Check {section}.api_key, and that it may use this model.",
        404: f"Check {section}.name, and {section}.base_url, which usually ends in /v1.",
        429: "Check the account's quota and rate limit.",
    }
    remedy = remedies.get(error.status_code, "Try again later, or check its log.")
    said = str(error.body.get("message", "")) if isinstance(error.body, dict) else ""
    detail = textwrap.shorten(said.replace(client.api_key, "…"), 200) or error.response.reason_phrase
    return ModelError(f"{endpoint} answered {error.status_code} ({detail}). {remedy}")
