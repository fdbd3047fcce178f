"""How likely the model finds each candidate for a text."""

import numpy as np

from dragoman.engine.task import Task
from dragoman.results import Score
from dragoman.service.adapter import check_length
from dragoman.service.engine_client import EngineClient
from dragoman.service.pair_table import ServedPair
from dragoman.service.requests import ScoreRequest


def score(request: ScoreRequest, served: ServedPair, engine: EngineClient) -> list[Score]:
    model, pair = served.model.leased, served.pair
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
        tasks.append(Task(source, max_tokens=length, forced=pair.forced, candidate=candidate))

    found = [outcome[0] for outcome in engine.run(model, tasks)]
    log_probs = np.array([hypothesis.log_prob for hypothesis in found], np.float64)
    probabilities = np.exp(log_probs - np.logaddexp.reduce(log_probs))
    return [
        Score(
            text=text,
            log_prob=float(log_probs[index]),
            tokens=len(found[index].tokens) + 1,
            probability=float(probabilities[index]),
        )
        for index, text in enumerate(request.candidates)
    ]
