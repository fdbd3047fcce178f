"""From a request's strings to the engine's tasks, and from their outcomes to translations."""

from dragoman.cache import SentenceCache
from dragoman.catalog import Route
from dragoman.engine.task import Task
from dragoman.errors import InputError
from dragoman.options import TranslateRequest
from dragoman.plans import Plan
from dragoman.results import Translation, TranslationWarning
from dragoman.text.sentences import Span, sentences

# Models are trained on single sentences, and start to drop clauses long before their position limit.
_SENTENCE_TOKENS = 128


def translate(request: TranslateRequest, route: Route, cache: SentenceCache) -> Plan[list[Translation]]:
    model, pair = route.model, route.pair
    shapes = model.manifest.architecture
    limit = shapes.encoder.max_tokens

    def fits(sentence: str) -> bool:
        return len(model.source_ids(sentence, pair)) <= min(_SENTENCE_TOKENS, limit)

    spans: list[list[Span]] = []
    tasks = []
    for index, text in enumerate(request.texts):
        if request.raw:
            spans.append([(0, len(text))] if text.strip() else [])
        else:
            spans.append(list(sentences(text, pair.source, fits)))
        for start, end in spans[-1]:
            source = model.source_ids(text[start:end], pair)
            if len(source) > limit:
                raise InputError(
                    f"string {index} has {len(source)} tokens, and {model.name} takes {limit}; "
                    "shorten it, or leave out raw so that it is split"
                )
            cap = min(request.max_tokens or 3 * len(source) + 20, shapes.decoder.max_tokens)
            tasks.append(Task(source, cap, pair.forced, request.beams))

    outcomes = iter((yield from cache.run(model, tasks)))
    translations = []
    for index, (text, found) in enumerate(zip(request.texts, spans, strict=True)):
        ranked = [next(outcomes) for _ in found]
        versions = []
        for rank in range(request.beams if request.alternatives else 1):
            parts, done = [], 0
            for (start, end), outcome in zip(found, ranked, strict=True):
                parts += [text[done:start], model.target_text(outcome[rank if rank < len(outcome) else 0].tokens)]
                done = end
            versions.append("".join(parts) + text[done:])
        best, *others = dict.fromkeys(versions)
        cut = any(not outcome[0].complete for outcome in ranked)
        warnings = [TranslationWarning(index, "truncated", "a translation reached its token limit")] * cut
        translations.append(Translation(best, pair.source, others[: request.alternatives], warnings))
    return translations
