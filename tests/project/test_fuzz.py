from itertools import islice

import pytest

from evals.fuzz import READERS, exports, mutations


@pytest.mark.parametrize("name", READERS)
def test_a_reader_answers_or_refuses_whatever_it_is_given(name):
    read, samples = READERS[name]
    for text in islice(mutations(samples, seed=1), 200):
        read(text)


@pytest.mark.parametrize("number", ["1e" + "9" * 40, "9" * 5000], ids=["exponent", "digits"])
@pytest.mark.parametrize(
    "form", ["[{}/5/31 18:30] Sam: hi", '{{"id": {}}}', '{{"messages": [{{"id": {}}}]}}']
)
def test_an_export_with_a_number_too_large_to_read_is_answered_or_refused(form, number):
    exports(form.format(number))
