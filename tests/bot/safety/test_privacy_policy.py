import pytest

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.safety.consent import privacy_policy


@pytest.mark.parametrize(
    ("database", "qdrant", "encrypted"),
    [
        (None, None, True),
        ("postgresql://dreamkin@127.0.0.1/dreamkin", None, False),
        (None, "http://127.0.0.1:6333", False),
    ],
)
def test_encryption_is_claimed_only_when_all_that_is_stored_is_encrypted(database, qdrant, encrypted):
    told = privacy_policy(Settings(database={"url": database}, qdrant={"url": qdrant}))

    assert "your name and account id" in told
    assert ("encrypted" in told) == encrypted


def test_people_are_told_of_the_host_of_a_model_that_a_place_may_be_switched_to():
    settings = Settings(models={"large": {"name": "large", "base_url": "https://models.example.org/v1"}})

    assert "is sent to models.example.org" in privacy_policy(settings)
