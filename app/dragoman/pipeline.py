"""Taking texts of one language along their journey: this joins the text layer to the engine."""

from collections.abc import Sequence

from dragoman.cache import SentenceCache
from dragoman.catalog import Journey, Route
from dragoman.model_text import ModelText
from dragoman.options import TranslateRequest
from dragoman.plans import Plan
from dragoman.text.attempts import TRUNCATED
from dragoman.text.document import Reader
from dragoman.text.glossary import Glossary
from dragoman.text.query import Draft, Query
from dragoman.text.translate import Brief, Result, translate_documents


def translate(request: TranslateRequest, read: Reader, journey: Journey, cache: SentenceCache) -> Plan[list[Result]]:
    if not journey:
        return [Result([text], []) for text in request.texts]
    if len(journey) == 1:
        return (yield from _Leg(request, journey[0], cache).translate(read))
    # The third language's text is read afresh, so that it is protected from what the second model can't write.
    onward = request.model_copy(update={"alternatives": 0, "max_tokens": None})
    halfway = yield from _Leg(onward, journey[0], cache).translate(read)
    # Glossary terms are in the target language by now, and only have to stay as they are.
    terms = {term: term for term in request.glossary.values()}
    rest = request.model_copy(update={"q": [result.versions[0] for result in halfway], "glossary": terms})
    results = yield from _Leg(rest, journey[1], cache).translate(read)
    return [
        Result(second.versions, list(dict.fromkeys(first.problems + second.problems)))
        for first, second in zip(halfway, results, strict=True)
    ]


class _Leg:
    """One model's part of a journey."""

    def __init__(self, request: TranslateRequest, route: Route, cache: SentenceCache) -> None:
        self._request, self._route, self._cache = request, route, cache
        self._model = ModelText(route, request.beams, request.max_tokens)

    def translate(self, read: Reader) -> Plan[list[Result]]:
        request, pair = self._request, self._route.pair
        if request.raw:
            return (yield from self._raw())
        versions, capped = request.beams if request.alternatives else 1, request.max_tokens is not None
        brief = Brief(pair.source, pair.target, self._model, Glossary(request.glossary), versions, capped)
        asking = translate_documents([read(text) for text in request.texts], brief)
        try:
            queries = next(asking)
            while True:
                queries = asking.send((yield from self._ask(queries)))
        except StopIteration as done:
            results: list[Result] = done.value
            return results

    def _raw(self) -> Plan[list[Result]]:
        texts = self._request.texts
        answers = iter((yield from self._ask([Query(text, aligned=False, raw=True) for text in texts if text.strip()])))
        return [
            Result(list(dict.fromkeys(draft.text for draft in drafts)), [TRUNCATED] * (not drafts[0].complete))
            for drafts in (next(answers) if text.strip() else [Draft(text)] for text in texts)
        ]

    def _ask(self, queries: list[Query]) -> Plan[list[Sequence[Draft]]]:
        outcomes = yield from self._cache.run(self._route.model, [self._model.task(query) for query in queries])
        return [self._model.drafts(query, outcome) for query, outcome in zip(queries, outcomes, strict=True)]
