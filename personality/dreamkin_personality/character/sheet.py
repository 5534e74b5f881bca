"""The base of all that an author writes in a file, which forgives letter case and a text for a list."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator


class Sheet(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _ignore_case(cls, values: Any) -> Any:  # noqa: ANN401
        return {key.lower(): value for key, value in values.items()} if isinstance(values, dict) else values


def _listed(value: object) -> object:
    values = [value] if isinstance(value, str) else value
    if isinstance(values, list | tuple):
        return [each for each in values if not isinstance(each, str) or each.strip()]
    return values


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]  # one text will do for a list of one
AnyCase = BeforeValidator(_lowered)
