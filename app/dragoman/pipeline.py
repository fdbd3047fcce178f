"""Joining the text layer to the engine."""

from collections.abc import Sequence

from dragoman.cache import SentenceCache
from dragoman.catalog import Route
from dragoman.errors import InputError
from dragoman.model_text import ModelText
from dragoman.options import TranslateRequest
from dragoman.plans import Plan
from dragoman.results import Translation, TranslationWarning
from dragoman.text.attempts import TRUNCATED
from dragoman.text.document import Document, plain_document
from dragoman.text.glossary import Glossary
from dragoman.text.html import html_document
from dragoman.text.query import Draft, Query
from dragoman.text.translate import Brief, Result, translate_documents


def translate(request: TranslateRequest, route: Route, cache: SentenceCache, max_depth: int) -> Plan[list[Translation]]:
    model = ModelText(route, request.beams, request.max_tokens)
    if request.raw:
        results = yield from _raw(request, route, model, cache)
    else:
        html = request.format == "html"
        documents = [html_document(text, max_depth) if html else plain_document(text) for text in request.texts]
        results = yield from _protected(documents, request, route, model, cache)
    return [
        Translation(
            versions[0],
            route.pair.source,
            versions[1 : request.alternatives + 1],
            [TranslationWarning(index, *problem) for problem in problems],
        )
        for index, (versions, problems) in enumerate(results)
    ]


def _raw(request: TranslateRequest, route: Route, model: ModelText, cache: SentenceCache) -> Plan[list[Result]]:
    queries = {index: Query(text, aligned=False, raw=True) for index, text in enumerate(request.texts) if text.strip()}
    answers = dict(zip(queries, (yield from _ask(list(queries.values()), route, model, cache)), strict=True))
    results = []
    for index, text in enumerate(request.texts):
        drafts = answers.get(index, [Draft(text)])
        results.append(
            Result(list(dict.fromkeys(draft.text for draft in drafts)), [TRUNCATED] * (not drafts[0].complete))
        )
    return results


def _protected(
    documents: list[Document], request: TranslateRequest, route: Route, model: ModelText, cache: SentenceCache
) -> Plan[list[Result]]:
    versions = request.beams if request.alternatives else 1
    glossary, capped = Glossary(request.glossary), request.max_tokens is not None
    brief = Brief(route.pair.source, route.pair.target, model, glossary, versions, capped)
    asking = translate_documents(documents, brief)
    try:
        queries = next(asking)
        while True:
            queries = asking.send((yield from _ask(queries, route, model, cache)))
    except StopIteration as done:
        results: list[Result] = done.value
        return results


def _ask(queries: list[Query], route: Route, model: ModelText, cache: SentenceCache) -> Plan[list[Sequence[Draft]]]:
    tasks = [model.task(query) for query in queries]
    limit = route.model.manifest.architecture.encoder.max_tokens
    for query, task in zip(queries, tasks, strict=True):
        if len(task.source) > limit:
            raise InputError(
                f"a string of {len(query.text)} characters has {len(task.source)} tokens, and {route.model.name} "
                f"takes {limit}; shorten it, or leave out raw so that it is split"
            )
    outcomes = yield from cache.run(route.model, tasks)
    return [model.drafts(query, outcome) for query, outcome in zip(queries, outcomes, strict=True)]
