"""What downloads from Hugging Face have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
from rich.filesize import decimal

from dreamkin_memory import ModelError, translatable

constants.HF_HUB_DISABLE_TELEMETRY = True


@contextmanager
def downloading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, httpx2.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0][:160]
        raise ModelError(
            translatable(
                "Cannot get {name} from Hugging Face ({cause}). Check the name, the network and the free "
                "disk space.",
                name=name,
                cause=cause,
            )
        ) from error


def size_on_hub(repository: str, file: str) -> str:
    size = get_hf_file_metadata(hf_hub_url(repository, file)).size
    return decimal(size) if size else "size unknown"
