"""What the text layer costs and gains: quality on paragraphs, tag placement, throughput, and time on hostile input."""

import argparse
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.compare import chrf, spread
from benchmarks.server import Server
from dragoman import TooLargeError, Translator
from dragoman.bundle.files import open_bundle
from dragoman.engine.model import load_model
from dragoman.engine.pool.leases import PooledModel
from dragoman.formats.html.reader import html_document
from dragoman.formats.plain.reader import plain_document
from dragoman.service.adapter import ModelAdapter
from dragoman.service.routing import ModelRouter
from dragoman.text.masking.glossary import Glossary
from dragoman.text.sentences.query import Draft
from dragoman.text.translate import TranslationContext, translate_documents

_HOSTILE = [
    "(",
    "{",
    "{{a",
    "<",
    "[",
    "a",
    "A",
    "1",
    "1-",
    "a.",
    "a@",
    "`",
    "%",
    " ",
    "\u0301",
    "😀",
    "出",
    "a ",
    "A. ",
    "\\(",
    ":a",
    "[[a",
    "<a b=c ",
    "a GET, ",
    "YYYY-",
    "$1 *",
]
_HOSTILE_HTML = [
    "<",
    "<a ",
    "<a b='>",
    "<!--",
    "</",
    "&",
    "<b></b>",
    "<b>a</b> ",
    "<br>a",
    "<img>",
    "<![",
    "<a b=c d>x</a>",
]


def paragraphs(lines: list[str]) -> list[str]:
    return [" ".join(lines[first : first + 8]) for first in range(0, len(lines), 8)]


def quality_and_tags(translator: Translator, lines: list[str], references: list[str], target: str) -> None:
    raw = [one.text for one in translator.translate(lines, "en", target, raw=True)]
    whole = translator.translate(paragraphs(lines), "en", target)
    scores = [chrf(texts, paragraphs(references)) for texts in (paragraphs(raw), [one.text for one in whole])]
    print(f"chrF: {scores[0]:.2f} sentence by sentence with raw, {scores[1]:.2f} in paragraphs of eight")
    print(f"Warnings: {dict(Counter(warning.code for one in whole for warning in one.warnings))}")

    cases = []
    for line, output in zip(lines, raw, strict=True):
        names = [name for name in re.findall(r"(?<= )[A-Z][a-z]{3,}\b", line) if line.count(name) == 1]
        if (name := next((name for name in names if re.search(rf"\b{name}\b", output)), None)) and len(cases) < 300:
            cases.append((name, line.replace("&", "&amp;").replace("<", "&lt;").replace(name, f"<b>{name}</b>")))
    found = translator.translate([markup for _, markup in cases], "en", target, format="html")
    landed = sum(f"<b>{name}</b>" in one.text for (name, _), one in zip(cases, found, strict=True))
    print(f"A tag around a copied name landed on just that name {landed} times in {len(cases)}")


def seconds(action: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    action()
    return clock() - began


def throughput(server: Server, lines: list[str], target: str, rounds: int) -> None:
    turns = {
        "raw": lambda: server.translate(lines, source="en", target=target, raw=True),
        "whole": lambda: server.translate(paragraphs(lines), source="en", target=target),
    }
    ratios = []
    for number in range(rounds):
        times = {name: seconds(turns[name]) for name in list(turns)[:: -1 if number % 2 else 1]}
        ratios.append(100 * times["raw"] / times["whole"])
    print(f"Throughput over HTTP on {len(lines)} sentences in paragraphs: {spread(ratios)}% of raw")


class _Tokenising(ModelAdapter):
    """Answers at once, and never asks the engine."""

    def translate(self, queries):
        return [[Draft(f"{query.text} ja")] for query in queries]


def linearity(bundle: Path, target: str) -> None:
    """CPU time of the layer alone: the real tokenizer, and a model that answers at once."""
    model = load_model(open_bundle(bundle), 1)
    served = ModelRouter([PooledModel(model.bundle, model.kernels, 0, model)]).direct_pair("en", target)
    context = TranslationContext("en", target, _Tokenising(served, engine=None), Glossary({}))

    def run(text: str, html: bool) -> None:
        with suppress(TooLargeError):
            document = html_document(text) if html else plain_document(text)
            translate_documents([document], context)

    growths = []
    for unit, html in [*((unit, False) for unit in _HOSTILE), *((unit, True) for unit in _HOSTILE_HTML)]:
        texts = (unit * (size // len(unit)) for size in (100_000, 1_000_000))
        small, large = (seconds(partial(run, text, html), time.process_time) for text in texts)
        growths.append(large / small)
        print(f"  {'html' if html else 'text'} {unit!r}: {small:.2f} s, then {large:.2f} s", flush=True)
    print(f"Ten times the input took {statistics.median(growths):.1f} times as long; at most {max(growths):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path, help="English, one sentence a line")
    parser.add_argument("reference", type=Path, help="its translation, named LANGUAGE.txt")
    parser.add_argument("--rounds", type=int, default=4)
    parts = ["quality", "throughput", "linearity"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    lines, references = (path.read_text("utf-8").splitlines() for path in (arguments.source, arguments.reference))
    target = arguments.reference.stem
    if "quality" in arguments.only:
        with Translator(arguments.bundle, cache_size=0) as translator:
            quality_and_tags(translator, lines, references, target)
    if "throughput" in arguments.only:
        with Server(arguments.bundle, 2) as server:
            throughput(server, lines, target, arguments.rounds)
    if "linearity" in arguments.only:
        linearity(arguments.bundle, target)


if __name__ == "__main__":
    main()
