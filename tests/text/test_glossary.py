import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.errors import TooLargeError
from dragoman.text.masking.glossary import Glossary

WORDS = st.sampled_from(["a", "ab", "b", "b-a", "é"])


def phrases(most):
    return st.lists(WORDS, min_size=1, max_size=most).map(" ".join)


@given(st.sets(phrases(2), max_size=8), phrases(12))
def test_every_whole_word_occurrence_is_found(terms, text):
    found = Glossary({term: term.upper() for term in terms}).find(text, wrapped=False)
    expected = [
        (*match.span(1), term.upper()) for term in terms for match in re.finditer(rf"\b(?=({re.escape(term)})\b)", text)
    ]
    assert sorted(span[:3] for span in found) == sorted(expected)


def test_spans_are_in_the_text_as_it_was_typed():
    text = "Cafe\u0301  d’or…"
    (span,) = Glossary({"café d'or": "x"}).find(text, wrapped=False)
    assert text[span.start : span.end] == "Cafe\u0301  d’or"


def test_of_many_terms_that_begin_alike_the_longest_and_the_shortest_are_offered():
    glossary = Glossary({" ".join(["a"] * count): str(count) for count in range(1, 513)} | {"a a a b": "b"})
    found = glossary.find(" ".join(["a"] * 400) + "c", wrapped=False)
    assert [span[2] for span in found if span.start == 0] == ["399", "398", "397", "1"]


def test_long_translations_may_not_swell_a_text_without_end():
    glossary = Glossary({"a": "b" * 1024})
    assert len(list(glossary.find("a " * 5000, wrapped=False))) == 5000
    with pytest.raises(TooLargeError, match="times as long"):
        glossary.find("a " * 6000, wrapped=False)
