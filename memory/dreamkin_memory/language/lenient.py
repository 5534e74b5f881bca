"""A base for a model's answer in which one bad item never costs the others."""

from typing import Any, get_origin

from pydantic import BaseModel, ValidationError, ValidationInfo, ValidatorFunctionWrapHandler, field_validator


class Lenient(BaseModel):
    """A list loses only its bad items, and a bad or null value gives way to its field's default.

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


def _or_nothing(read: ValidatorFunctionWrapHandler, item: object) -> list[Any]:
    try:
        return list(read([item]))
    except ValidationError:
        return []
