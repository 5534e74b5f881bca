"""The form in which each reader declares the part of a format that it needs."""

from pydantic import BaseModel, ConfigDict, model_validator


class Record(BaseModel):
    """Fields that are not declared are ignored, and a null is the same as a field left out."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, raw: object) -> object:
        return (
            {key: value for key, value in raw.items() if value is not None} if isinstance(raw, dict) else raw
        )
