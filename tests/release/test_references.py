import pytest

from scripts.reference import generated


@pytest.mark.parametrize("page", generated(), ids=lambda page: page.name)
def test_a_generated_page_is_in_step_with_the_code(page):
    assert page.read_text(encoding="utf-8") == generated()[page], "run `make generate`"
