"""Small inputs on which bare models fail, through int8 t5-small.

The cases and their expected values are model-written, each after the public report that it names in `from`.
"""

import json
import re
from pathlib import Path

import pytest

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(t5, case):
    text = t5.translate(case["q"], "en", "de", format=case["format"]).text
    assert [kept for kept in case["keep"] if kept not in text] == [], text
    if case["same"]:
        assert text == case["q"]
        return
    assert text != case["q"]
    assert len(text) <= 3 * len(case["q"]) + 20
    assert any(stem in text.lower() for stem in case["german"]), text
    assert not any(stem in case["q"].lower() for stem in case["german"]), "the source has a word that shows German"
    assert not set(case.get("avoid", ())) & set(re.findall(r"\w+", text.lower())), text


def test_a_letter_that_the_model_cannot_write_is_not_just_left_out(t5):
    assert t5.translate("Open the file.", "en", "de", raw=True).text.startswith("ffnen")  # its vocabulary has no Ö
    translation = t5.translate("Open the file.", "en", "de")
    assert "öffn" in translation.text.lower()
    assert translation.warnings == []
