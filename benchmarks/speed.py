"""Dragoman over HTTP against CTranslate2 and Transformers in process, on Linux. See docs/performance.md."""

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks import kernel, report
from benchmarks.compare import Contest, chrf, spread
from benchmarks.server import Server
from benchmarks.subjects import Subject, opus_shape
from benchmarks.workloads import WORKLOADS
from dragoman.engine.bundle import open_bundle
from dragoman.engine.model import Model


def startup(contest: Contest) -> Iterator[str]:
    seconds = []
    for _ in range(contest.rounds):
        with Server(contest.subject.bundle("int8"), contest.threads) as server:
            seconds.append(server.seconds_to_ready)
    yield f"From start to ready, int8: {spread(seconds, 2)} s"


def quality(contest: Contest) -> Iterator[str]:
    texts = {}
    for precision in ("fp32", "int8"):
        with Server(contest.subject.bundle(precision), contest.threads) as server:
            texts[precision] = {code: contest.ours(server, target=code)(contest.lines) for code in contest.references}
            if precision == "int8":
                alone = [contest.ours(server)([line])[0] for line in contest.lines[:100]]
    losses = []
    for code, references in contest.references.items():
        exact, quick = (chrf(found[code], references) for found in texts.values())
        losses.append(exact - quick)
        yield f"chrF into {code}, {len(contest.lines)} sentences: fp32 {exact:.2f}, int8 {quick:.2f}"
    yield f"Mean loss of int8: {statistics.mean(losses):.2f}"
    same = sum(a == b for a, b in zip(alone, texts["int8"][contest.target], strict=False))
    yield f"int8 outputs that are the same alone and in a batch: {same} of {len(alone)}"


def scale(contest: Contest) -> Iterator[str]:
    base = contest.lines[: WORKLOADS["bulk"].sentences]
    with Server(contest.subject.bundle("int8"), contest.threads) as server:
        contest.ours(server)(base)
        for copies in (1, 10):
            # Numbered, or the repeats would be translated once.
            lines = [f"{copy + 1}. {line}" for copy in range(copies) for line in base]
            began = time.perf_counter()
            contest.ours(server)(lines)
            seconds = time.perf_counter() - began
            yield f"{len(lines)} sentences in one request: {seconds:.1f} s, peak {server.memory_mb():.0f} MB"


def kernel_limit(contest: Contest) -> Iterator[str]:
    bundle, lines = contest.subject.bundle("int8"), contest.lines[: WORKLOADS["bulk"].sentences]
    model = Model(open_bundle(bundle), 1)
    pair = next(pair for pair in model.manifest.pairs if pair.target == contest.target)
    with Server(bundle, contest.threads) as server:
        contest.ours(server)(lines)
        peak = kernel.peak_rate(contest.threads)
        began = time.perf_counter()
        texts = contest.ours(server)(lines)
        seconds = time.perf_counter() - began
    work = kernel.multiply_adds(bundle / "encoder.onnx") * sum(len(model.source_ids(line, pair)) for line in lines)
    work += kernel.multiply_adds(bundle / "decoder.onnx") * sum(len(model.tokenizer.encode(text)) + 1 for text in texts)
    yield (
        f"The int8 kernel peaks at {peak / 1e9:.0f} G multiply-adds a second, which would be "
        f"{len(lines) * peak / work:.0f} sentences/s; the server reached {work / seconds / peak:.0%} of that"
    )


_STUDIES = {"startup": startup, "quality": quality, "scale": scale, "kernel": kernel_limit}
_PARTS = [*(f"model:{name}" for name in WORKLOADS), *_STUDIES, *(f"opus:{name}" for name in WORKLOADS)]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google-t5/t5-small", help="a T5 or Marian hub id, or a folder")
    parser.add_argument("--source", type=Path, required=True, help="one sentence a line")
    parser.add_argument("--reference", action="append", required=True, help="LANGUAGE.txt, or LANGUAGE=FILE")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS, help="other parts keep their last results")
    parser.add_argument(
        "--work", type=Path, default=Path(".bench"), help="for models and results; delete it to start anew"
    )
    return parser.parse_args()


def _machine(threads: int) -> str:
    info = dict(line.partition(":")[::2] for line in Path("/proc/cpuinfo").read_text().replace("\t", "").splitlines())
    features = [
        name for name in ("avx2", "avx512_vnni", "avx_vnni", "amx_int8") if name in info.get("flags", "").split()
    ]
    versions = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "ctranslate2", "transformers"))
    return f"{threads} cores of {info.get('model name', 'an unnamed CPU').strip()} ({', '.join(features)}); {versions}"


def main() -> None:
    arguments = _arguments()
    # Every process inherits this, so all contenders, and our HTTP client too, share the same cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    lines = arguments.source.read_text("utf-8-sig").splitlines()
    references = {}
    for given in arguments.reference:
        code, _, file = given.rpartition("=")
        references[code or Path(file).stem] = found = Path(file).read_text("utf-8-sig").splitlines()
        if len(found) != len(lines):
            sys.exit(f"{file} has {len(found)} lines, and {arguments.source} has {len(lines)}")
    folder = arguments.work / Path(arguments.model).name
    folder.mkdir(parents=True, exist_ok=True)
    contest = Contest(Subject(arguments.model, folder), lines, references, arguments.threads, arguments.rounds)

    record = folder / "results.json"
    results: dict[str, Any] = json.loads(record.read_text()) if record.exists() else {}
    results |= {"machine": _machine(arguments.threads), "model": arguments.model}
    with ExitStack() as stack:
        # One server takes all workloads of a bundle, so that its peak memory is over all of them.
        server = cache(lambda bundle: stack.enter_context(Server(bundle, arguments.threads)))
        for part in arguments.only:
            print(f"Measuring {part}", file=sys.stderr)
            if part in _STUDIES:
                results[part] = list(_STUDIES[part](contest))
            else:
                shape, name = part.split(":")
                subject = (
                    contest.subject if shape == "model" else opus_shape(arguments.work / shape, lines, contest.target)
                )
                workload = WORKLOADS[name]
                results[part] = replace(contest, subject=subject).run(
                    workload, server(subject.bundle(workload.precision))
                )
            record.write_text(json.dumps(results, indent=2))
    print(report.markdown(results))
    report.chart(results, folder / "speed.svg")


if __name__ == "__main__":
    main()
