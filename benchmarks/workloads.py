"""What is timed. Every contender goes through the same function, text in and text out."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

Translate = Callable[[list[str]], list[str]]


@dataclass(frozen=True)
class Workload:
    title: str
    kind: Literal["bulk", "lone", "clients"]
    precision: str
    sentences: int
    beam_size: int = 1

    @property
    def unit(self) -> str:
        return "ms" if self.kind == "lone" else "sentences/s"

    def speed(self, figure: float) -> float:
        """A figure turned so that more is better."""
        return 1 / figure if self.kind == "lone" else figure


CLIENTS = 32
WORKLOADS = {
    "bulk": Workload("Bulk", "bulk", "int8", 500),
    "bulk-fp32": Workload("Bulk in fp32", "bulk", "fp32", 500),
    "lone": Workload("One sentence", "lone", "int8", 40),
    "clients": Workload(f"{CLIENTS} clients", "clients", "int8", 10 * CLIENTS),
    "beam": Workload("Beam 4", "bulk", "int8", 200, beam_size=4),
}
# Firefox's models are so quick that it takes more sentences to time them.
FIREFOX_WORKLOADS = {
    "bulk": Workload("Bulk", "bulk", "int8", 2000),
    "lone": Workload("One sentence", "lone", "int8", 100),
}


def measure(workload: Workload, translate: Translate, lines: list[str]) -> tuple[float, list[str]]:
    """Give the workload's figure, and the translations."""
    lines = lines[: workload.sentences]

    def one(line: str) -> tuple[float, str]:
        began = time.perf_counter()
        (text,) = translate([line])
        return time.perf_counter() - began, text

    if workload.kind == "lone":
        timed = [one(line) for line in lines]
        return 1000 * statistics.median(seconds for seconds, _ in timed), [text for _, text in timed]
    began = time.perf_counter()
    if workload.kind == "bulk":
        texts = translate(lines)
    else:
        with ThreadPoolExecutor(CLIENTS) as pool:
            texts = [text for _, text in pool.map(one, lines)]
    return len(lines) / (time.perf_counter() - began), texts
