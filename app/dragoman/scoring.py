"""How likely the model finds each candidate for a text."""

import numpy as np

from dragoman.cache import SentenceCache
from dragoman.catalog import Route
from dragoman.engine.task import Task
from dragoman.errors import InputError
from dragoman.model_text import check_length
from dragoman.options import ScoreRequest
from dragoman.plans import Plan
from dragoman.results import Score


def score(request: ScoreRequest, route: Route, cache: SentenceCache) -> Plan[list[Score]]:
    model, pair = route.model, route.pair
    shapes = model.manifest.architecture
    check_length(request.q, shapes.encoder.max_tokens, "q")
    source = model.source_ids(request.q, pair)
    if len(source) > shapes.encoder.max_tokens:
        raise InputError(f"q has {len(source)} tokens, and {model.name} takes {shapes.encoder.max_tokens}; shorten it")
    tasks = []
    for index, text in enumerate(request.candidates):
        check_length(text, shapes.decoder.max_tokens, f"candidate {index}")
        candidate = tuple(model.tokenizer.encode_target(text))
        length, limit = len(pair.forced) + len(candidate) + 1, shapes.decoder.max_tokens
        if length > limit:
            raise InputError(f"candidate {index} has {length} tokens, and {model.name} takes {limit}; shorten it")
        tasks.append(Task(source, length, pair.forced, candidate=candidate))

    found = [outcome[0] for outcome in (yield from cache.run(model, tasks))]
    log_probs = np.array([hypothesis.log_prob for hypothesis in found], np.float64)
    probabilities = np.exp(log_probs - np.logaddexp.reduce(log_probs))
    return [
        Score(text, float(log_prob), len(hypothesis.tokens) + 1, float(probability))
        for text, hypothesis, log_prob, probability in zip(
            request.candidates, found, log_probs, probabilities, strict=True
        )
    ]
