"""The form that every section of the settings takes."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, SecretStr


def _fits_a_header(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it holds a character that no key or token has. Copy it again.")
    return SecretStr(text)


Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]


class Section(BaseModel):
    """The docstring under each field is its explanation in `config.example.toml`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )
