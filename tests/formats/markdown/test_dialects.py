"""In a template, WORD is what should be translated, and word is what should not."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.formats.markdown.reader import markdown_document
from dragoman.text.sentences.query import Draft
from tests.support.fake_models import Everything, copying, first_queries, mangling, shouting, translate

FORMULAE = [
    r"WORD \(word \cdot word\) WORD \[word_1 * word_2\] WORD \(word\) WORD \(word - word\) WORD",
    r"WORD \\(word word\\) WORD \( word word \) WORD",
    "WORD\n\\[\nword word\n+ word \\\\[2pt]\n=\n\\]\nWORD",
    "> WORD \\(word +\n> word\\) WORD",
    "WORD\n\n$$\nword\n- word\n\nword\n$$\n\nWORD",
    "WORD\n\\begin{align*}\nword \\begin{cases} word \\end{cases}\n\\end{align*}\nWORD",
    "| WORD | \\(|word|\\) |\n|-|-|",
    r"WORD \(WORD WORD\) WORD \[WORD\] WORD \( WORD",
]
SHORTCODES = [
    "{{< highlight python >}}\nword word:\n    word\n\n# word\n{{< /highlight >}}\n\nWORD",
    'WORD {{<highlight go "hl_inline=true">}}word word{{</highlight>}} WORD',
    "- WORD\n\n  {{% mermaid %}}\n  word --> word\n  {{% /mermaid %}}\n- WORD",
    '{{< tab codelang="bash" >}}\nword word\n{{< /tab >}}\n{{< tab >}}\nWORD WORD\n{{< /tab >}}',
    '{{< word\n  color="word word"\n\n  size="*word*"\n>}}\n\nWORD',
    "WORD\n{{% word %}}\nWORD\n{{% /word %}}\nWORD",
    "{{< tabs >}}\n  {{< tab >}}\n    WORD\n\n    WORD\n  {{< /tab >}}\n{{< /tabs >}}",
    "{{% word %}}\n\n    word\n\n{{% /word %}}",
    "{{< word >}}WORD WORD{{< /word >}}",
    'WORD [WORD]({{< ref "word word" >}}) WORD [WORD]({{ word.url }}/word) WORD [WORD]({% link word %})',
    "WORD {{</* word word */>}} WORD {{< word `word | *word*` />}} WORD",
    "WORD `{{< highlight >}}` WORD `{{< /highlight >}}` WORD",
    "```\n{{< highlight >}}\n```\n\nWORD\n\n~~~\n{{< /highlight >}}\n~~~\nWORD",
    '<div>\n{{<word\n a="word word">}}\n<a href="{{< ref "word word" >}}">WORD {{<word>}} WORD</a>\n</div>',
    '<div\n{% if word %}\nclass="word"\n{% endif %}\n>WORD</div>',
    '{% hint style="word" %}\nWORD\n{% endhint %}\n{% comment %}\nword\n{% endcomment %}',
    "| WORD |\n|-|\n{% if word %}\n| WORD |\n{% endif %}",
]
ADMONITIONS = [
    "1. WORD\n\n    !!! word\n        WORD",
    '!!! word "WORD"\n\n    WORD\n\n    ???+ word inline "WORD `word` **WORD**"\n\n        WORD\n\n            word',
    '> !!! word ""\n>     WORD',
    '??? "WORD"\n\tWORD',
    "!!! word word\n    WORD",
    '=== "WORD WORD"\n\n    WORD\n\n    ===+ "WORD WORD"\n        ```\n        word\n        ```\n        WORD',
    'WORD\n\n    !!! word "word"\n        word',
    '````\n```\n!!! word "word"\n```\n````\n!!! word "WORD"',
    "::::word[WORD *WORD*]{.word}\nWORD\n:::word WORD\nWORD\n:::\n::::",
    "- WORD\n  - WORD\n\n    ::: word WORD\n    WORD\n    :::",
    '::: {.word title="WORD"}\nWORD\n:::',
    ":::{word} WORD\n:class: word\nWORD\n:::",
    "```{note} WORD\n:class: word\nWORD\n```\nWORD\n```\nword\n```\nWORD",
    "~~~{admonition} WORD `word`\nWORD\n~~~\nWORD",
    "````{admonition} WORD\nWORD\n\n```{tip}\nWORD\n```\n\n```word\nword\n```\n````\n\nWORD",
    "- WORD\n\n  ~~~{warning}\n  WORD\n  ~~~\n- WORD",
    "```{code-block} word\nword\n```\n````\n```{note}\nword\n```\n````\nWORD",
    "::: word.word\n    word: word",
    "/// word | WORD\n    type: word\n\nWORD\n///",
    "> [!word]- WORD\n> WORD\n>\n> > [!NOTE]\n> > WORD",
    "WORD\n:   WORD\n\n    WORD",
    'WORD\n{: .word }\n\n--8<-- "word word"\n\n{* word word *}\n\nWORD ++word+word++ WORD {word}`word` WORD',
]
MDX = [
    "import Word from '@theme/word';\nimport {\n  word,\n  word as Word,\n} from \"word\"\nimport 'word'\n\nWORD",
    "---\nword: word\n---\nimport word, * as word from 'word'\n\nWORD",
    "export const word = {\n  word: 'word word',\n\n  word: 1,\n};\n\nWORD",
    "export default function Word() {\n  return <b>word</b>\n}\n\nexport { word }\n\nWORD",
    "<script setup>\nexport default {}\n</script>\nWORD",
    '<Tabs>\n  <TabItem value="word" label="WORD WORD">\n    WORD\n\n    WORD\n    ```\n    word\n    ```\n'
    "  </TabItem>\n</Tabs>",
    "<Word\n  word={[{word: 'word word'}, a > b]}\n  title='WORD'\n/>\nWORD",
    "WORD <Word word={word}>WORD</Word> WORD <span style={{word: 1}}>WORD</span> <Word word='word' /> WORD",
    "<CodeBlock>\nword\n\nword\n</CodeBlock>\n\nWORD",
    "{/* word\n\nword */}\nWORD {/* word word word word */} WORD",
    "{word.map(word => (\n  <li>word {word}</li>\n))}\n\nWORD",
    "<div>\n<Word a={word > 1}>\nWORD <Link to={word}>WORD</Link> WORD\n</Word>\n</div>",
    'WORD <i class="material-icons">word</i> WORD <span class="icon">word</span> <Icon>word</Icon> WORD',
]
TEMPLATES = FORMULAE + SHORTCODES + ADMONITIONS + MDX


def through(text, model):
    return translate(text, model, read=markdown_document, vocabulary=Everything())


def asked(text):
    return first_queries(text, read=markdown_document)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("template", TEMPLATES)
def test_words_are_translated_and_syntax_is_kept(template, line_end):
    expected = f"{template}\n".replace("\n", line_end)
    assert through(expected.replace("WORD", "word"), shouting)[0] == expected


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ('Start a\n{{< term id="pod" >}}\nin the cluster.', ["Start a X1 in the cluster."]),
        ("Read this\n{{< note >}}\nMind the gap\n{{< /note >}}\nGo on", ["Read this", "Mind the gap", "Go on"]),
        ("Press {{< b >}}this key{{< /b >}} now.", ["Press this key now."]),
        ("[Home](a) [Our shop](b)\n[Help](c)", ["Home", "Our shop", "Help"]),
        ("See the [user](a) [name](b) here.", ["See the user name here."]),
        ("[This](a) and [that](b) [one](c)", ["This and that one"]),
        ("<Tab>An apple</Tab>\n<Tab>A pear</Tab>", ["An apple", "A pear"]),
        ("<Link to='a'>This page</Link> says more.", ["This page says more."]),
        ("import the data from a file\n\nexport default settings to it", None),
        ("The cost is \\(price \\cdot amount\\) for each order.", ["The cost is X1 for each order."]),
        ('<i class="material-icons">delete</i> Remove it', ["Remove it"]),
        ('Press <i class="material-icons">delete</i> to remove it', ["Press X1 to remove it"]),
    ],
)
def test_what_the_model_is_asked(text, queries):
    assert asked(text) == (queries or text.split("\n\n"))


@pytest.mark.parametrize("tab", ['=== "{}"\n\n    {}', "/// tab | {}\n{}", '<TabItem label="{}">\n{}\n</TabItem>'])
def test_a_tab_that_names_a_tool_is_kept(tab):
    assert asked(tab.format("Result", "Done")) == ["Result", "Done"]
    assert asked(tab.format("pip", "Done")) == ["Done"]
    assert asked("Done\n\n" + tab.format("Poetry", "```")) == ["Done"]


@pytest.mark.parametrize(
    ("text", "warnings"),
    [
        ('{{< figure src="a.png" caption="the house" >}}', ["untranslated"]),
        ("[[Home|the house]]", ["untranslated"]),
        ('{{% tab "the house" %}}\n{{% /tab %}}', ["untranslated"]),
        ('1 <Badge title="the house" />', ["untranslated"]),
        ('<div>\n<Card title="the house" />\n</div>', ["untranslated"]),
        ('{{< button color="light green" >}}\n{{< tab name="macOS" />}}', []),
    ],
)
def test_words_that_a_tag_hides_are_warned_of(text, warnings):
    assert through(text, shouting) == (text, warnings)


def test_a_label_cannot_end_its_attribute():
    output, _ = through('<Card title="the old house" />', lambda query: Draft('das "alte" Haus'))
    assert output == '<Card title="das &quot;alte&quot; Haus" />'


def test_titles_within_titles_end():
    text = ":::a " * 2000
    assert through(text, copying)[0] == text


PAGES = st.lists(st.tuples(st.sampled_from(TEMPLATES), st.sampled_from(["\n", "\n\n", " "])), max_size=4).map(
    lambda parts: "".join(template + gap for template, gap in parts)
)


@given(PAGES, st.integers(0, 200), st.integers(0, 20))
def test_a_model_that_copies_changes_nothing_even_in_broken_syntax(page, place, length):
    """A paragraph that spells a backslash in both ways may get one of them throughout."""
    text = (page[:place] + page[place + length :]).lower()
    assert through(text, copying)[0].replace("\\", "") == text.replace("\\", "")


@given(st.sampled_from(TEMPLATES), st.integers(0, 2**32).map(random.Random))
def test_no_model_can_touch_what_is_kept(template, chance):
    output, _ = through(template.replace("WORD", "text"), mangling(chance))
    assert len(re.findall("word", output)) == template.count("word"), output
