"""The nodes of our own operators that hold weight matrices: Linear, and BestTokens for the output layer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dragoman.bundle.graphs import BEST_TOKENS
from dragoman_export.graph.builder import ABSENT, FUSED, Graph
from dragoman_export.graph.packing import in_sections, pack, pack_vocabulary
from dragoman_export.network.description import Array, Linear
from dragoman_export.quantisation import quantise_table

BEST_TOKENS_INPUTS = ("banned", "counts", "want_totals", "scored_tokens", "want_logits")
BEST_TOKENS_OUTPUTS = ("best_tokens", "best_logits", "log_totals", "scored_logits", "logits")


@dataclass(frozen=True)
class Screen:
    """A low-rank estimate of the output layer, estimate(projection(state)). It picks the shortlist to score exactly."""

    projection: Linear  # [width, rank]
    estimate: Linear  # [rank, vocabulary]
    allowances: Array  # [vocabulary]: added to each estimate, and larger for a less certain one
    shortlist: int  # about how many tokens are scored exactly


def add_linear(
    graph: Graph,
    x: str,
    name: str,
    linear: Linear,
    *,
    kind: str = "Linear",
    norm_weights: tuple[str, str] = (ABSENT, ABSENT),
    residual: str = ABSENT,
    **attributes: Any,
) -> str:
    attributes.setdefault("width", linear.weight.shape[1])
    matrix = _add_matrix(graph, name, *pack(linear))
    return graph.ops(kind, [x, *matrix, *norm_weights, residual], [None], label=name, domain=FUSED, **attributes)[0]


def add_best_tokens(graph: Graph, output: Linear, screen: Screen | None) -> None:
    """Add the output layer, which reads the value `states` and BEST_TOKENS_INPUTS, and gives BEST_TOKENS_OUTPUTS."""
    attributes: dict[str, Any] = {"vocabulary": output.weight.shape[1], "most": BEST_TOKENS}
    if screen is None:
        inputs = ["states", *_add_matrix(graph, "output", *pack_vocabulary(output)), *BEST_TOKENS_INPUTS]
    else:
        features = add_linear(graph, "states", "screen.projection", screen.projection)
        generous = Linear(screen.estimate.weight, screen.estimate.bias_or_zeros + screen.allowances)
        matrix = _add_matrix(graph, "screen.estimate", *pack_vocabulary(generous))
        weights, scales = quantise_table(output.weight.T)
        columns = np.stack([in_sections(row) for row in (scales[:, 0], output.bias_or_zeros, screen.allowances)])
        exact = [graph.weight("output.weights", in_sections(weights)), graph.weight("output.columns", columns)]
        inputs = [features, *matrix, *BEST_TOKENS_INPUTS, "states", *exact]
        attributes["shortlist"] = screen.shortlist
    graph.ops("BestTokens", inputs, BEST_TOKENS_OUTPUTS, domain=FUSED, **attributes)


def _add_matrix(graph: Graph, name: str, weights: Any, columns: Array) -> tuple[str, str]:
    # The columns are stored before the weights, so that the previous operator prefetches them too.
    columns_name = graph.weight(f"{name}.columns", columns)
    return graph.weight(f"{name}.weights", weights), columns_name
