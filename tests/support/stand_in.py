"""Stand-in models for the text layer. One token is a word or a punctuation mark."""

import re

from dragoman.text.document import plain_document
from dragoman.text.glossary import Glossary
from dragoman.text.html import html_document
from dragoman.text.query import Draft, Link
from dragoman.text.translate import Brief, translate_documents


class Latin:
    max_tokens = 40

    def count(self, text):
        return len(text.split())

    def knows(self, character):
        return character < "\u0180" and character not in "{}<\\^`~"


class Everything(Latin):
    def knows(self, character):
        return True


def words(text):
    """(spelling, place in the text), each with the space before it."""
    return [(found[0], found.end() - 1) for found in re.finditer(r" ?(?:\w+|\S)", text)]


def draft(tokens):
    text, links = "", []
    for spelling, origin in tokens:
        text += spelling if text else spelling.lstrip()
        links.append(Link(len(text) - len(spelling.strip()), len(text), origin))
    return Draft(text, links=links)


def copying(query):
    return draft(words(query.text))


def translating(**dictionary):
    return lambda query: draft(
        (re.sub(r"\w+", lambda word: dictionary.get(word[0], word[0]), spelling), origin)
        for spelling, origin in words(query.text)
    )


def mangling(chance):
    """Drops, repeats and reorders tokens, looks at the wrong ones, and writes markup of its own."""

    def model(query):
        tokens = [token for token in words(query.text) for _ in range(chance.choice([0, 1, 1, 1, 1, 2]))]
        tokens += [(junk, 0) for junk in (" <i", ">", " &", "lt;", '"', "'", "\n", "\ufffc") if chance.random() < 0.2]
        if chance.random() < 0.6:
            chance.shuffle(tokens)
        if chance.random() < 0.3:
            tokens = [(spelling, chance.randrange(len(query.text))) for spelling, _ in tokens]
        return draft([] if chance.random() < 0.1 else tokens)._replace(complete=chance.random() < 0.9)

    return model


def translate(text, model, *, html=False, glossary=None, source="en", target="de", vocabulary=None, asked=None):
    brief = Brief(source, target, vocabulary or Latin(), Glossary(glossary or {}))
    asking = translate_documents([html_document(text) if html else plain_document(text)], brief)
    try:
        queries = next(asking)
        while True:
            if asked is not None:
                asked.append([query.text for query in queries])
            queries = asking.send([[model(query)] for query in queries])
    except StopIteration as done:
        (result,) = done.value
    return result.versions[0], [problem.code for problem in result.problems]


def first_queries(text, **options):
    asked = []
    translate(text, copying, asked=asked, **options)
    return asked[0]
