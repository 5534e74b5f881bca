"""The errors that people are shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dreamkin_memory.base.translatable import translatable


class DreamkinError(Exception):
    """A failure that someone can act on. Its text is one line with the cause and the remedy."""


class StoreError(DreamkinError):
    """The database cannot be opened, read or written."""


class ModelError(DreamkinError):
    """A chat model or an embedder gave no usable answer."""

    def __init__(self, message: str, *, retry_in: float | None = None) -> None:
        super().__init__(message)
        self.retry_in = retry_in  # the fewest seconds to wait, or none if the same call would fail again


class CapReachedError(ModelError):
    """The call would pass one of the day's spending caps, so it was not made."""


class InvalidAnswerError(ModelError):
    """The model is up, but what it wrote is not what was asked for."""


class PromptTooLongError(InvalidAnswerError):
    """The prompt does not fit the model's context."""


class ContentRefusedError(InvalidAnswerError):
    """The provider's content filter stopped the prompt or the answer."""


class VectorSearchError(DreamkinError):
    """The Qdrant server cannot be used."""


class StaleSourceError(Exception):
    """A source changed or was erased after it was read, so what was made from it must not be kept."""


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    """Turn the ways in which reading someone's file fails into errors that name it."""
    try:
        yield
    except UnicodeDecodeError:
        raise DreamkinError(
            translatable("{path} is not UTF-8 text. Save it as UTF-8 and try again.", path=path)
        ) from None
    except OSError as error:
        raise DreamkinError(
            translatable("Cannot read {path}: {cause}. Check the path.", path=path, cause=error.strerror)
        ) from None
