"""Small inputs in many syntaxes, through int8 t5-small. A case with a `name` is a file, and any other a string.

The output must have each string in `keep` as often as the input does, and a match for each pattern in `want`, which are
words of the target language. It may have nothing from `avoid`, unless `or_warning` is set and a warning is given.

The cases and their expected values are model-written, most after the public report that they name in `from`.
"""

import json
import re
from pathlib import Path

import pytest

CASES = [json.loads(line) for line in Path(__file__).with_name("faults.jsonl").read_text("utf-8").splitlines()]


def translate(translator, case, folder):
    if "name" in case:
        (folder / case["name"]).write_bytes(case["q"].encode())
        file = translator.translate_file(folder / case["name"], "en", case["target"])
        return file.content.decode(), file.warnings
    translation = translator.translate(case["q"], "en", case["target"], format=case["format"])
    return translation.text, translation.warnings


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(t5, case, tmp_path):
    assert case["want"] and not any(re.search(wanted, case["q"]) for wanted in case["want"]), "an echo would pass"
    text, warnings = translate(t5, case, tmp_path)
    assert [kept for kept in case["keep"] if text.count(kept) < case["q"].count(kept) or kept not in text] == [], text
    assert [wanted for wanted in case["want"] if not re.search(wanted, text)] == [], text
    if not (case.get("or_warning") and warnings):
        assert [avoided for avoided in case["avoid"] if avoided in text] == [], text
