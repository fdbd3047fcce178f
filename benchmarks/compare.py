"""Dragoman and its peers on one workload, in turns."""

import json
import statistics
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import sacrebleu

from benchmarks.peers import Peer, Setup
from benchmarks.server import Server
from benchmarks.subjects import Subject
from benchmarks.workloads import Translate, Workload, measure

OURS, STOCK, PEER = "Dragoman", "Dragoman, stock kernels", "CTranslate2"

Name = TypeVar("Name")
# Runs a workload on some sentences, and gives its figure and the translations.
Turn = Callable[[list[str]], tuple[float, list[str]]]

_BATCH_SIZES = (8, 16, 32, 64, 128, 256)


def chrf(texts: list[str], references: list[str]) -> float:
    return float(sacrebleu.corpus_chrf(texts, [references[: len(texts)]]).score)


def take_turns(
    turns: dict[Name, Turn], lines: list[str], rounds: int
) -> tuple[dict[Name, list[float]], dict[Name, list[str]]]:
    """Return each contender's figures and its last translations. They swap order every round."""
    figures: dict[Name, list[float]] = {name: [] for name in turns}
    texts = {}
    for number in range(rounds):
        for name in reversed(turns) if number % 2 else turns:
            figure, texts[name] = turns[name](lines)
            figures[name].append(figure)
    return figures, texts


@dataclass(frozen=True)
class Contest:
    subject: Subject
    lines: list[str]
    references: dict[str, list[str]]  # by language; the first is the one that is timed
    threads: int
    rounds: int
    kernels: str = "auto"

    @property
    def target(self) -> str:
        return next(iter(self.references))

    def serve(self, precision: str, kernels: str | None = None) -> Server:
        chosen = "stock" if precision == "fp32" else kernels or self.kernels
        return Server(self.subject.bundle(precision), self.threads, "--kernels", chosen)

    def ours(self, server: Server, **options: Any) -> Translate:
        defaults = {"target": self.target, "raw": True, "max_tokens": self.subject.max_tokens}
        return partial(server.translate, **defaults | options)

    def run(self, workload: Workload, servers: dict[str, Server]) -> dict[str, Any]:
        workload = replace(workload, sentences=round(workload.sentences * self.subject.share_of_sentences))
        setups = {_describe(setup): setup for setup in self._peer_setups(workload)}
        turns = {
            name: partial(measure, workload, self.ours(server, beam_size=workload.beam_size))
            for name, server in servers.items()
        }
        with ExitStack() as stack:
            peers = {name: stack.enter_context(Peer(setup)) for name, setup in setups.items()}
            turns |= {name: peer.measure for name, peer in peers.items()}
            figures, texts = take_turns(turns, self.lines, self.rounds)
        medians = {name: statistics.median(figures[name]) for name in setups}
        best = max(setups, key=lambda name: workload.speed(medians[name]))
        setup = setups[best]
        figures = {name: figures[name] for name in servers} | {PEER: figures[best]}
        texts = {name: texts[name] for name in servers} | {PEER: texts[best]}
        result = {
            "sentences": workload.sentences,
            "figures": figures,
            "ratios": {
                name: [workload.speed(a) / workload.speed(b) for a, b in zip(figures[name], figures[PEER], strict=True)]
                for name in servers
            },
            "peer_setup": best
            + "".join(f"; {name} took {medians[name]:.0f} {workload.unit}" for name in setups if name != best),
            "peak_mb": {name: server.memory_mb() for name, server in servers.items()} | {PEER: peers[best].peak_mb},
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
        result["identical"] = sum(a == b for a, b in zip(texts[OURS], texts["Transformers"], strict=True))

    def _peer_setups(self, workload: Workload) -> list[Setup]:
        """Try every thread layout, then batch sizes for as long as they gain. Trials are kept for later runs.

        For a lone sentence, one thread and all of them both run in every round, since either may be quicker.
        """
        subject = self.subject
        record = subject.folder / f"peer-trials-{self.kernels}.json"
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
            batch_size=32,
            avx2_only=self.kernels == "avx2",
        )
        if workload.kind == "lone":
            return [replace(base, threads_each=threads) for threads in sorted({1, self.threads})]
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
        return [best]


def _describe(setup: Setup) -> str:
    layout = f"{setup.replicas} x {setup.threads_each} threads"
    return f"{layout}, batches of {setup.batch_size}" if setup.workload.kind == "bulk" else layout


def spread(figures: list[float], digits: int = 1) -> str:
    """The median, and the range if there is one."""
    median = f"{statistics.median(figures):.{digits}f}"
    return median if len(figures) == 1 else f"{median} ({min(figures):.{digits}f}–{max(figures):.{digits}f})"
