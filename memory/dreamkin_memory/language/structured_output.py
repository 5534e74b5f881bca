"""The one way to ask a model for typed output."""

from dataclasses import replace
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel, ValidationError, ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from dreamkin_memory.base.errors import InvalidAnswerError
from dreamkin_memory.base.text import whole_escapes
from dreamkin_memory.base.translatable import translatable
from dreamkin_memory.base.types import ChatModel, Completion, Request, Turn
from dreamkin_memory.prompts import prompt

Answer = TypeVar("Answer", bound=BaseModel)


class Lenient(BaseModel):
    """A base for an answer in which one bad item never costs the others.

    A list loses only its bad items, and a bad or null value gives way to its field's default.
    A required list with nothing sound in it is still an error, so that the model is asked to repair it.
    """

    @field_validator("*", mode="wrap")
    @classmethod
    def _keep_what_is_sound(
        cls, value: object, read: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> object:
        field = cls.model_fields[info.field_name or ""]
        try:
            return read(value)
        except ValidationError:
            if get_origin(field.annotation) is list:
                given = value if isinstance(value, list) else [] if value is None else [value]
                sound = [item for each in given for item in _or_nothing(read, each)]
                if sound or not given:
                    return sound
            if field.is_required():
                raise
            return field.get_default(call_default_factory=True)


async def ask_for(answer_type: type[Answer], model: ChatModel, request: Request) -> tuple[Answer, str]:
    """Return the answer and the name of the model that gave it. A bad answer gets one chance of repair.

    A request that has an answer type of its own is sent with that, as a narrower schema.
    """
    request = replace(request, answer_type=request.answer_type or answer_type)
    first = await model.complete(request)
    try:
        return _parse(answer_type, first), first.model
    except ValidationError as error:
        repair = prompt("repair.user", fault=_fault(first, error))
    turns = (*request.turns, Turn("assistant", first.text), Turn("user", repair))
    room = request.max_tokens * (2 if first.cut_off else 1)
    second = await model.complete(replace(request, turns=turns, max_tokens=room))
    try:
        return _parse(answer_type, second), second.model
    except ValidationError as error:
        raise InvalidAnswerError(
            translatable(
                "The model {model} twice failed to answer in the form asked for ({cause}). If this keeps "
                "happening, choose a stronger model.",
                model=second.model,
                cause=_fault(second, error),
            )
        ) from None


def _parse(answer_type: type[Answer], completion: Completion) -> Answer:
    # Models without a JSON mode wrap the object in a code fence or a sentence.
    text = completion.text
    return answer_type.model_validate_json(whole_escapes(text[text.find("{") : text.rfind("}") + 1]))


def _fault(completion: Completion, error: ValidationError) -> str:
    if completion.cut_off:
        return translatable("it was too long and was cut off")
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the JSON'}: {first['msg']}"


def _or_nothing(read: ValidatorFunctionWrapHandler, item: object) -> list[Any]:
    try:
        return list(read([item]))
    except ValidationError:
        return []
