import re

from hypothesis import given
from hypothesis import strategies as st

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
