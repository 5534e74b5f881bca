"""What the API takes and gives. Fields of OpenAI's that mean nothing here are accepted and ignored."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, StrictBool

from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_memory import whole_characters

Text = Annotated[str, AfterValidator(whole_characters)]
MODEL = "The name of a character."


class ImageUrl(BaseModel):
    url: str = Field(description="A data URL. No other address is fetched.")


class ContentPart(BaseModel):
    type: str
    text: Text = ""
    image_url: ImageUrl | None = None


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Text | list[ContentPart] | None = None

    @property
    def parts(self) -> list[ContentPart]:
        if isinstance(self.content, list):
            return self.content
        return [ContentPart(type="text", text=self.content or "")]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if part.text).strip()

    @property
    def images(self) -> list[str]:
        return [part.image_url.url for part in self.parts if part.image_url]


class StreamOptions(BaseModel):
    include_usage: StrictBool | None = None


class ChatRequest(BaseModel):
    model: Text = Field(description=MODEL, examples=["Wren"])
    messages: list[ChatMessage] = Field(
        min_length=1, max_length=50_000, examples=[[{"role": "user", "content": "Hello"}]]
    )
    stream: StrictBool | None = None
    stream_options: StreamOptions | None = None


class Usage(BaseModel):
    """An estimate, for the last prompt and the reply."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class Answer(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str


class Choice(BaseModel):
    index: int = 0
    message: Answer
    finish_reason: Literal["stop"] = "stop"


class ChatCompletion(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    usage: Usage


class Model(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "dreamkin"


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


class Found(BaseModel):
    id: int
    kind: str = Field(description='"message", or a kind of memory, such as "fact".')
    text: str
    time: datetime


class FoundList(BaseModel):
    object: Literal["list"] = "list"
    data: list[Found]


class NewMemory(BaseModel):
    model: Text | None = Field(None, description=f"{MODEL} The default one, if none is given.")
    text: Text = Field(min_length=1, max_length=MEMORY_LIMIT, examples=["My dog is called Biscuit"])


class Erased(BaseModel):
    """How much went, with all that was made from it."""

    messages: int
    memories: int


class Fault(BaseModel):
    message: str
    type: str
    param: str | None = None
    code: str | None = None


class Error(BaseModel):
    error: Fault
