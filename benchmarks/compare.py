"""Dragoman and its peers on one workload, in turns."""

import json
import statistics
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sacrebleu

from benchmarks.peers import Peer, Setup
from benchmarks.server import Server
from benchmarks.subjects import Subject
from benchmarks.workloads import Translate, Workload, measure

_BATCH_SIZES = (8, 16, 32, 64, 128, 256)


def chrf(texts: list[str], references: list[str]) -> float:
    return float(sacrebleu.corpus_chrf(texts, [references[: len(texts)]]).score)


@dataclass(frozen=True)
class Contest:
    subject: Subject
    lines: list[str]
    references: dict[str, list[str]]  # by language; the first is the one that is timed
    threads: int
    rounds: int

    @property
    def target(self) -> str:
        return next(iter(self.references))

    def ours(self, server: Server, **options: Any) -> Translate:
        defaults = {"target": self.target, "raw": True, "max_tokens": self.subject.max_tokens}
        return partial(server.translate, **defaults | options)

    def run(self, workload: Workload, server: Server) -> dict[str, Any]:
        setup = self._best_setup(workload)
        ours = self.ours(server, beam_size=workload.beam_size)
        figures: dict[str, list[float]] = {"Dragoman": [], "CTranslate2": []}
        texts = {}
        with Peer(setup) as peer:
            turns = [("Dragoman", partial(measure, workload, ours)), ("CTranslate2", peer.measure)]
            for number in range(self.rounds):
                for name, turn in turns[:: -1 if number % 2 else 1]:
                    figure, texts[name] = turn(self.lines)
                    figures[name].append(figure)
        result = {
            "figures": figures,
            "ratios": [workload.speed(a) / workload.speed(b) for a, b in zip(*figures.values(), strict=True)],
            "peer_setup": f"{setup.replicas} x {setup.threads_each} threads"
            + (f", batches of {setup.batch_size}" if workload.kind == "bulk" else ""),
            "peak_mb": {"Dragoman": server.memory_mb(), "CTranslate2": peer.peak_mb},
        }
        if not self.subject.forced_tokens:
            if workload.precision == "fp32":
                self._add_transformers(setup, result, texts)
            result["chrf"] = {name: chrf(found, self.references[self.target]) for name, found in texts.items()}
        return result

    def _add_transformers(self, setup: Setup, result: dict[str, Any], texts: dict[str, list[str]]) -> None:
        """One round: it is the reference for exactness, and too far behind for noise to matter."""
        setup = replace(
            setup, engine="Transformers", model=self.subject.checkpoint, threads_each=self.threads, batch_size=32
        )
        with Peer(setup) as peer:
            figure, texts["Transformers"] = peer.measure(self.lines)
        result["figures"]["Transformers"] = [figure]
        result["peak_mb"]["Transformers"] = peer.peak_mb
        result["identical"] = sum(a == b for a, b in zip(texts["Dragoman"], texts["Transformers"], strict=True))

    def _best_setup(self, workload: Workload) -> Setup:
        """Try every thread layout, then batch sizes for as long as they gain. Trials are kept for later runs."""
        subject = self.subject
        record = subject.folder / "peer-trials.json"
        base = Setup(
            "CTranslate2",
            str(subject.converted()),
            subject.bundle(workload.precision),
            self.target,
            workload,
            subject.max_tokens,
            subject.forced_tokens,
            replicas=1,
            threads_each=self.threads,
            batch_size=64 if workload.beam_size == 1 else 32,
        )
        trials = json.loads(record.read_text()) if record.exists() else {}

        def speed(setup: Setup) -> float:
            key = f"{workload.title}: {setup.replicas} x {setup.threads_each}, {setup.batch_size}"
            if key not in trials:
                with Peer(setup) as peer:
                    trials[key] = peer.measure(self.lines)[0]
                record.write_text(json.dumps(trials, indent=2))
            return workload.speed(trials[key])

        counts = [count for count in range(1, self.threads + 1) if self.threads % count == 0]
        best = max((replace(base, replicas=count, threads_each=self.threads // count) for count in counts), key=speed)
        if workload.kind == "bulk":
            start = _BATCH_SIZES.index(best.batch_size)
            for sizes in (_BATCH_SIZES[start + 1 :], _BATCH_SIZES[:start][::-1]):
                for size in sizes:
                    if speed(trial := replace(best, batch_size=size)) <= speed(best):
                        break
                    best = trial
        return best


def spread(figures: list[float], digits: int = 1) -> str:
    """The median, and the range if there is one."""
    median = f"{statistics.median(figures):.{digits}f}"
    return median if len(figures) == 1 else f"{median} ({min(figures):.{digits}f}–{max(figures):.{digits}f})"
