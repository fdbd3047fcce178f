"""XML that is held whole is counted before it is parsed."""

import pytest

from dragoman import TooLargeError
from tests.support.fake_models import shouting, translate_file

FILES = {
    "a.xml": "<a>{}<b>The end</b></a>",
    "strings.xml": '<resources>{}<string name="a">The end</string></resources>',
    "a.xliff": '<xliff version="1.2"><file source-language="en"><body>{}</body></file></xliff>',
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("element", "count", "words"),
    [("<g/>", 2_000_000, "2,000,000 elements"), ('<g a="" b="" c="" d=""/>', 1_000_001, "4,000,000 attributes")],
)
def test_millions_of_elements_or_attributes_are_refused(name, element, count, words):
    with pytest.raises(TooLargeError, match=words):
        translate_file(name, FILES[name].format(element * count), shouting)
