from itertools import islice

import pytest

from evals.fuzz import READERS, mutations


@pytest.mark.parametrize("name", READERS)
def test_a_reader_answers_or_refuses_whatever_it_is_given(name):
    read, samples = READERS[name]
    for text in islice(mutations(samples, seed=1), 200):
        read(text)
