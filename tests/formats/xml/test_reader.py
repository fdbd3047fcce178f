import random
from collections import Counter
from functools import partial
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman import TooLargeError
from dragoman.formats.common.markup import TagRules
from dragoman.formats.xml.reader import xml_document
from tests.support.fake_models import copying, first_queries, mangling, shouting, translate

PARTS = "<par>The firm had been </par><par>at work.</par>"


@pytest.mark.parametrize(
    ("text", "options", "sentences"),
    [
        ("<a><t>The title</t><p>An <b>old</b> house<x/>.</p></a>", {}, ["The title", "An old house X1."]),
        (PARTS, {}, ["The firm had been", "at work."]),
        (PARTS, {"rules": TagRules(inline=["par"])}, ["The firm had been at work."]),
        (PARTS, {"outline": False}, ["The firm had been at work."]),
        ("One <s>two</s> three", {"rules": TagRules(splitting=["s"])}, ["One", "two", "three"]),
        ("Press <k>the <k>red</k> key</k> now", {"rules": TagRules(kept=["k"])}, ["Press X1 now"]),
        ('Use <code title="the title">the code</code>', {}, ["Use the code"]),  # no name means anything
    ],
)
def test_what_is_a_sentence(text, options, sentences):
    assert first_queries(text, read=partial(xml_document, **options)) == sentences


def test_only_text_changes():
    text = '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "the">]>'
    text += '<a b="x>y"><!-- the --><B>{} &e; &lt;</B><![CDATA[{}]]></a>'
    translation, _ = translate(text.format("the end", "me & you"), shouting, read=xml_document)
    assert translation == text.format("THÉ ÉND", "MÉ & YOU")


@pytest.mark.parametrize("text", ["<a>the end", "the</a> end", "<a><b>the</a> end</b>", "a < b & c"])
def test_what_is_not_well_formed_stays_so(text):
    assert translate(text, copying, read=xml_document)[0] == text


def test_depth_is_limited():
    with pytest.raises(TooLargeError):
        list(xml_document("<a>" * 600))


LEAVES = st.sampled_from(["the house ", "Anna runs. ", "&amp; ", "<e/>", "<![CDATA[the end]]>", "<!-- a -->", "\n"])
TREES = st.recursive(
    LEAVES,
    lambda children: st.tuples(st.sampled_from("abc"), st.lists(children, max_size=4)).map(
        lambda element: f"<{element[0]}>{''.join(element[1])}</{element[0]}>"
    ),
    max_leaves=12,
)


@given(TREES, st.integers(0, 2**32).map(random.Random))
def test_the_result_is_well_formed_with_the_same_elements(tree, chance):
    def families(text):
        return Counter(
            (parent.tag, child.tag) for parent in ElementTree.fromstring(f"<r>{text}</r>").iter() for child in parent
        )

    output, _ = translate(tree, mangling(chance), read=xml_document, glossary={"Anna": "]]> <x> &y"})
    assert families(output) == families(tree)
