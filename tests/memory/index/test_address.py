import pytest

from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.index.remote_qdrant import Remote


@pytest.mark.parametrize(
    ("url", "port"),
    [
        ("https://localhost", 443),
        ("http://localhost", 6333),
        ("http://localhost:80", 80),
        ("https://[::1]:7", 7),
    ],
)
def test_the_client_uses_the_port_that_the_doctor_tests(url, port):
    settings = QdrantSettings(url=url)

    assert settings.url.port == port
    assert Remote(settings, "any")._client._client.rest_uri.endswith(f":{port}/")
