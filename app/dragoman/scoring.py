"""How likely the model finds each candidate for a text."""

import numpy as np

from dragoman.cache import SentenceCache
from dragoman.catalog import Route
from dragoman.engine.task import Task
from dragoman.model_text import check_length
from dragoman.options import ScoreRequest
from dragoman.plans import Plan
from dragoman.results import Score


def score(request: ScoreRequest, route: Route, cache: SentenceCache) -> Plan[list[Score]]:
    model, pair = route.model, route.pair
    shapes = model.manifest.architecture
    check_length(len(request.q), "characters", shapes.encoder.max_tokens, "q")
    source = model.source_ids(request.q, pair)
    check_length(len(source), "tokens", shapes.encoder.max_tokens, "q")
    tasks = []
    for index, text in enumerate(request.candidates):
        check_length(len(text), "characters", shapes.decoder.max_tokens, f"candidate {index}")
        candidate = tuple(model.tokenizer.encode_target(text))
        length = len(pair.forced) + len(candidate) + 1
        check_length(length, "tokens", shapes.decoder.max_tokens, f"candidate {index}")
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
