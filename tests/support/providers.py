"""Stand-ins for the providers: each refuses what its provider refuses, and answers in its provider's shapes."""

import json
from typing import ClassVar

from tests.support.loopback import Loopback
from tests.support.model_server import chunk, event

WORDS = ("He is called", " Biscuit.")
THOUGHT = "They want the dog's name."
ARGUMENTS = ('{"query":', ' "dog"}')
DREAM = json.dumps(
    {"facts": [{"line": 1, "lines": [1], "quote": "My dog", "fact": "Sam has a dog.", "significance": 3}]}
)
COMMON = {
    "model",
    "messages",
    "stream",
    "temperature",
    "top_p",
    "stop",
    "tools",
    "tool_choice",
    "response_format",
}
PENALTIES = {"frequency_penalty", "presence_penalty"}


class Provider(Loopback):
    """It calls a tool if it is offered one, and answers once it has the result."""

    model = "some-model"
    context = 8192  # as it tells it, or else as it is declared
    fields: ClassVar[set[str] | None] = None  # all that it takes, if it refuses others
    routes: ClassVar[dict[str, object]] = {}
    listed: ClassVar[dict[str, object]] = {}
    reasoning_field = None
    cached = 0
    overflow = (400, {})
    bad_key = (401, {"error": {"message": "Invalid API Key", "type": "authentication_error"}})

    def __init__(self):
        super().__init__()
        self.bodies, self.refused, self.fault = [], [], None

    def answer(self, path, headers, body):
        path = path.partition("?")[0]
        if not self.knows_key(headers):
            return self.bad_key
        if path == "/v1/models":
            return 200, {"object": "list", "data": [{"id": self.model, "object": "model", **self.listed}]}
        if path != self.chat_path:
            return (200, self.routes[path]) if path in self.routes else (404, b"404 page not found")
        self.bodies.append(request := json.loads(body))
        unknown = sorted(request.keys() - (self.fields or request.keys()))
        if refusal := self.fault or (unknown and self.refuse_field(unknown[0])) or self.check(request):
            self.refused.append(refusal)
            return refusal
        return 200, self.stream(request) if request.get("stream") else self.whole()

    chat_path = "/v1/chat/completions"

    def knows_key(self, headers):
        return headers.get("authorization") == "Bearer right-key"

    def refuse_field(self, name):
        return self.refusal(f"Unrecognized request argument supplied: {name}")

    def refusal(self, message):
        return 400, {
            "error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}
        }

    def check(self, request):
        return None

    def whole(self):
        return {"choices": [{"message": {"role": "assistant", "content": DREAM}, "finish_reason": "stop"}]}

    def stream(self, request):
        yield event(chunk(role="assistant", content=None))
        yield from self.thinking()
        calling = wants_call(request)
        yield from self.call() if calling else (event(chunk(content=each)) for each in text_for(request))
        yield from self.ending("tool_calls" if calling else "stop")

    def thinking(self):
        return [event(chunk(**{self.reasoning_field: THOUGHT}))] if self.reasoning_field else []

    def call(self):
        opening = {
            "index": 0,
            "id": "call_1",
            "type": "function",
            "function": {"name": "search", "arguments": ""},
        }
        rest = ({"index": 0, "function": {"arguments": each}} for each in ARGUMENTS)
        return [event(chunk(tool_calls=[each])) for each in (opening, *rest)]

    def ending(self, reason):
        return [event(chunk(reason)), event({"choices": [], "usage": self.usage()}), event("[DONE]")]

    def usage(self):
        details = {"prompt_tokens_details": {"cached_tokens": self.cached}} if self.cached else {}
        return {"prompt_tokens": 1500, "completion_tokens": 20, "total_tokens": 1520, **details}


def wants_call(request):
    return "tools" in request and "tool" not in json.dumps(request["messages"][-1])


def text_for(request):
    return [DREAM] if "response_format" in request or "one JSON object" in json.dumps(request) else WORDS


def callers(request):
    return [each for each in request["messages"] if each.get("tool_calls")]


def whole_call(**more):
    return {
        "id": "call_1",
        "type": "function",
        "function": {"name": "search", "arguments": "".join(ARGUMENTS)},
    } | more


class OpenAI(Provider):
    model, context, cached = "gpt-5.6", 128_000, 1024
    fields = COMMON | PENALTIES | {"stream_options", "max_completion_tokens", "reasoning_effort"}
    overflow = (
        400,
        {
            "error": {
                "message": "This model's maximum context length is 2048 tokens. However, your messages resulted in 9000 tokens.",
                "type": "invalid_request_error",
                "param": "messages",
                "code": "context_length_exceeded",
            }
        },
    )

    def check(self, request):
        if "tools" in request and request.get("reasoning_effort") != "none":
            return self.refusal(
                "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions."
            )
        for name in request.keys() & {"temperature", "top_p", *PENALTIES}:
            return self.refusal(f"Unsupported parameter: '{name}' is not supported with this model.")
        return None


class Anthropic(Provider):
    model, context, cached, chat_path = "claude-sonnet-5", 1_000_000, 1024, "/v1/messages"
    listed: ClassVar = {"type": "model", "max_input_tokens": 1_000_000, "max_tokens": 64_000}
    fields: ClassVar = {
        "model",
        "messages",
        "system",
        "max_tokens",
        "stream",
        "stop_sequences",
        "tools",
        "tool_choice",
        "output_config",
    }
    overflow = (
        400,
        {
            "type": "error",
            "error": {
                "type": "invalid_request_error",
                "message": "prompt is too long: 9000 tokens > 2048 maximum",
            },
        },
    )
    bad_key = (
        401,
        {"type": "error", "error": {"type": "authentication_error", "message": "invalid x-api-key"}},
    )

    def knows_key(self, headers):
        return headers.get("x-api-key") == "right-key" and "anthropic-version" in headers

    def refuse_field(self, name):
        return self.refusal(f"{name}: Extra inputs are not permitted")

    def check(self, request):
        for message in request["messages"]:
            if message["role"] not in ("user", "assistant"):
                return self.refusal(f'messages: Unexpected role "{message["role"]}".')
            called = any(block["type"] == "tool_use" for block in message["content"])
            if called and message["content"][0] != {
                "type": "thinking",
                "thinking": THOUGHT,
                "signature": "c2ln",
            }:
                return self.refusal("messages.1.content.0: Invalid `signature` in `thinking` block")
        return None

    def stream(self, request):
        usage = {
            "input_tokens": 476,
            "cache_read_input_tokens": 1024,
            "cache_creation_input_tokens": 0,
            "output_tokens": 1,
        }
        thought = [
            {"type": "thinking_delta", "thinking": THOUGHT},
            {"type": "signature_delta", "signature": "c2ln"},
        ]
        call = {"type": "tool_use", "id": "toolu_1", "name": "search", "input": {}}
        blocks = [
            ({"type": "thinking", "thinking": "", "signature": ""}, thought),
            (call, [{"type": "input_json_delta", "partial_json": each} for each in ("", *ARGUMENTS)])
            if wants_call(request)
            else (
                {"type": "text", "text": ""},
                [{"type": "text_delta", "text": each} for each in text_for(request)],
            ),
        ]

        def named(kind, **data):
            return f"event: {kind}\n".encode() + event({"type": kind, **data})

        yield named(
            "message_start", message={"type": "message", "content": [], "stop_reason": None, "usage": usage}
        )
        yield named("ping")
        for index, (block, deltas) in enumerate(blocks):
            yield named("content_block_start", index=index, content_block=block)
            yield from (named("content_block_delta", index=index, delta=each) for each in deltas)
            yield named("content_block_stop", index=index)
        reason = "tool_use" if wants_call(request) else "end_turn"
        yield named("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 20})
        yield named("message_stop")


def google_error(message):
    return 400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]


class Gemini(Provider):
    model, context = "gemini-3-flash", 1_048_576
    fields = COMMON | {"stream_options", "max_tokens", "reasoning_effort", "presence_penalty"}
    listed: ClassVar = {"id": "models/gemini-3-flash", "owned_by": "google"}
    signed: ClassVar = {"google": {"thought_signature": "c2ln"}}
    overflow = google_error(
        "The input token count (9000) exceeds the maximum number of tokens allowed (2048)."
    )
    bad_key = google_error("API key not valid. Please pass a valid API key.")

    def refuse_field(self, name):
        return google_error(f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.')

    def check(self, request):
        if any(each["tool_calls"][0].get("extra_content") != self.signed for each in callers(request)):
            return google_error("Function call is missing a thought_signature in functionCall parts.")
        return None

    def call(self):
        return [event(chunk(tool_calls=[whole_call(extra_content=self.signed)]))]

    def ending(self, reason):
        return [event(chunk("stop") | {"usage": self.usage()}), event("[DONE]")]


class OpenRouter(Provider):
    model, context, cached = "anthropic/claude-sonnet-5", 200_000, 1024
    listed: ClassVar = {
        "context_length": 200_000,
        "top_provider": {"context_length": 200_000, "max_completion_tokens": None},
        "supported_parameters": [
            "tools",
            "tool_choice",
            "reasoning",
            "response_format",
            "structured_outputs",
        ],
    }
    details: ClassVar = [{"type": "reasoning.text", "index": 0, "text": THOUGHT, "signature": "c2ln"}]
    overflow = (
        400,
        {
            "error": {
                "message": "This endpoint's maximum context length is 2048 tokens. However, you requested about 9000 tokens (8200 of text input, 800 in the output).",
                "code": 400,
                "metadata": {"provider_name": None},
            }
        },
    )
    bad_key = 401, {"error": {"message": "User not found.", "code": 401}}

    def check(self, request):
        if any(each.get("reasoning_details") != self.details for each in callers(request)):
            raw = json.dumps({"error": {"message": "Expected `thinking`, but found `tool_use`."}})
            return 400, {
                "error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}
            }
        return None

    def thinking(self):
        pieces = ({"text": THOUGHT[:9]}, {"text": THOUGHT[9:]}, {"signature": "c2ln"})
        details = ([{"type": "reasoning.text", "index": 0, **each}] for each in pieces)
        return [b": OPENROUTER PROCESSING\n\n", *(event(chunk(reasoning_details=each)) for each in details)]


class DeepSeek(Provider):
    model, context, cached = "deepseek-flash", 1_000_000, 1024
    overflow = (
        400,
        {
            "error": {
                "message": "This model's maximum context length is 2048 tokens. However, you requested 9000 tokens (8200 in the messages, 800 in the completion).",
                "type": "invalid_request_error",
            }
        },
    )

    def check(self, request):
        if request.get("response_format", {}).get("type") == "json_schema":
            return self.refusal("This response_format type is unavailable now")
        if "response_format" in request and "json" not in json.dumps(request["messages"]).lower():
            return self.refusal("Prompt must contain the word 'json' in some form to use 'response_format'.")
        if request.get("tool_choice") == "required":
            return self.refusal("Thinking mode does not support this tool_choice")
        if any("reasoning_content" not in each for each in callers(request)):
            return self.refusal(
                "The `reasoning_content` in the thinking mode must be passed back to the API."
            )
        return None

    def thinking(self):
        return [event(chunk(reasoning_content=""))]

    def usage(self):
        return {
            "prompt_tokens": 1500,
            "completion_tokens": 20,
            "prompt_cache_hit_tokens": 1024,
            "prompt_cache_miss_tokens": 476,
        }


class Mistral(Provider):
    model, context = "magistral-medium-latest", 131_072
    fields = COMMON | PENALTIES | {"max_tokens", "reasoning_effort", "top_k", "repetition_penalty"}
    listed: ClassVar = {"max_context_length": 131_072, "capabilities": {"function_calling": True}}
    overflow = (
        400,
        {
            "object": "error",
            "message": "Prompt contains 9000 tokens and 0 draft tokens, too large for model with 2048 maximum context length",
            "type": "invalid_request_invalid_args",
            "code": "3051",
        },
    )
    bad_key = 401, {"detail": "Unauthorized"}

    def refuse_field(self, name):
        detail = [{"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted"}]
        return 422, {"object": "error", "message": {"detail": detail}, "type": "invalid_request_error"}

    def thinking(self):
        return [event(chunk(content=[{"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}]))]

    def call(self):
        return [event(chunk(tool_calls=[whole_call(id="D681PevKs", index=0)]))]

    def ending(self, reason):
        return [event(chunk(reason, content="") | {"usage": self.usage()}), event("[DONE]")]


class Groq(Provider):
    model, context = "llama-3.3-70b-versatile", 131_072
    fields = COMMON | {"stream_options", "max_completion_tokens", "reasoning_effort"}
    listed: ClassVar = {"owned_by": "Meta", "context_window": 131_072, "max_completion_tokens": 32_768}
    overflow = (
        413,
        {
            "error": {
                "message": "Request too large for model `llama-3.3-70b-versatile` on tokens per minute (TPM): Limit 2048, Requested 9000, please reduce your message size and try again.",
                "type": "tokens",
                "code": "rate_limit_exceeded",
            }
        },
    )

    def refuse_field(self, name):
        return self.refusal(f"property '{name}' is unsupported")

    def check(self, request):
        if request.get("response_format", {}).get("type") == "json_schema":
            return self.refusal("This model does not support response format `json_schema`.")
        if "response_format" in request and request.get("stream"):
            return self.refusal("`response_format` does not support streaming")
        return None

    def ending(self, reason):
        return [event(chunk(reason) | {"x_groq": {"id": "req_1", "usage": self.usage()}}), event("[DONE]")]


class Ollama(Provider):
    """It tells a model's context only once that is loaded, and never refuses a long prompt."""

    model, reasoning_field, overflow = "qwen3:8b", "reasoning", None
    listed: ClassVar = {"owned_by": "library"}
    loaded = False

    @property
    def routes(self):
        running = [{"name": self.model, "context_length": self.context}] if self.loaded else []
        shown = {"capabilities": ["completion", "tools", "thinking"], "details": {"parameter_size": "8.2B"}}
        return {"/api/ps": {"models": running}, "/api/show": shown, "/api/generate": {"done_reason": "load"}}

    def answer(self, path, headers, body):
        self.loaded |= path in ("/api/generate", self.chat_path)
        return super().answer(path, headers, body)

    def call(self):
        return [event(chunk(content="", tool_calls=[whole_call(index=0)]))]


class LMStudio(Provider):
    model = "google/gemma-4-12b"
    listed: ClassVar = {"owned_by": "organization_owner"}
    routes: ClassVar = {
        "/api/v0/models": {
            "data": [{"id": model, "max_context_length": 131_072, "loaded_context_length": 8192}]
        }
    }
    overflow = (
        400,
        {
            "error": "Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 2048 tokens, which is not enough."
        },
    )

    def check(self, request):
        if request.get("response_format", {}).get("type") == "json_object":
            return 400, {"error": "'response_format.type' must be 'json_schema' or 'text'"}
        return None

    def thinking(self):
        return [event(chunk(content=each)) for each in ("<|chan", "nel>thought\n", THOUGHT, "<channel|>")]


class LlamaCpp(Provider):
    model, reasoning_field, cached = "model.gguf", "reasoning_content", 1024
    listed: ClassVar = {"owned_by": "llamacpp", "meta": {"n_ctx_train": 131_072, "n_params": 8_030_261_312}}
    routes: ClassVar = {"/props": {"default_generation_settings": {"n_ctx": 8192}}}
    overflow = (
        400,
        {
            "error": {
                "code": 400,
                "message": "the request exceeds the available context size, try increasing it",
                "type": "exceed_context_size_error",
                "n_prompt_tokens": 9000,
                "n_ctx": 2048,
            }
        },
    )


class KoboldCpp(Provider):
    model, overflow = "koboldcpp/Mistral-Nemo", None
    listed: ClassVar = {"owned_by": "koboldcpp"}
    routes: ClassVar = {"/api/extra/true_max_context_length": {"value": 8192}}


class VLLM(Provider):
    model, reasoning_field = "Qwen/Qwen3-8B", "reasoning"
    listed: ClassVar = {"owned_by": "vllm", "max_model_len": 8192}
    overflow = (
        400,
        {
            "object": "error",
            "message": "This model's maximum context length is 2048 tokens. However, your request has 9000 input tokens.",
            "type": "BadRequestError",
            "code": 400,
        },
    )
    bad_key = 401, {"error": "Unauthorized"}


STAND_INS = {
    each.__name__.lower(): each
    for each in (
        OpenAI,
        Anthropic,
        Gemini,
        OpenRouter,
        DeepSeek,
        Mistral,
        Groq,
        Ollama,
        LMStudio,
        LlamaCpp,
        KoboldCpp,
        VLLM,
    )
}
