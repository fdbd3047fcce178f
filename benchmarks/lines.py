"""What translating a sentence whole gains, where a file has it in several cues or lines."""

import argparse
import re
import statistics
import textwrap
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

import srt

from benchmarks.compare import chrf
from dragoman.formats.common.file import Format
from dragoman.formats.common.text_file import TextFile
from dragoman.formats.plain.reader import plain_document
from dragoman.formats.registry import FORMATS
from dragoman.service.requests import TranslationOptions
from dragoman.service.service import Service
from dragoman.settings import DEFAULT_MAX_DEPTH, Settings

_SENTENCES_IN_A_PARAGRAPH = 5
_SUBTITLE_WIDTH, _PROSE_WIDTH = 42, 72
_LINE_BY_LINE = Format((".txt",), "text/plain", lambda source, max_depth: plain_document(source))

Translate = Callable[[str, Format], str]


def translate_file(service: Service, target: str, text: str, file_format: Format) -> str:
    options, file = TranslationOptions(source="en", target=target), TextFile("a file", text.encode(), file_format)
    return service.translate_file(file, options, service.route(options), DEFAULT_MAX_DEPTH).content.decode()


def cues_of(sentence: str, lines_in_a_cue: int) -> list[str]:
    lines = textwrap.wrap(sentence, _SUBTITLE_WIDTH, break_on_hyphens=False)
    return ["\n".join(lines[first : first + lines_in_a_cue]) for first in range(0, len(lines), lines_in_a_cue)]


def through_cues(translate: Translate, cues: list[list[str]], pause: float) -> list[list[str]]:
    """Each sentence's cues. A long pause keeps them apart."""
    texts, step = [text for sentence in cues for text in sentence], timedelta(seconds=2 + pause)
    timed = [srt.Subtitle(n + 1, n * step, n * step + timedelta(seconds=2), text) for n, text in enumerate(texts)]
    translated = srt.parse(translate(srt.compose(timed), FORMATS["srt"]))
    return [[next(translated).content for _ in sentence] for sentence in cues]


def flat(texts: list[str]) -> str:
    return " ".join(" ".join(texts).split())


def subtitles(translate: Translate, sentences: list[str], references: list[str], lines_in_a_cue: int) -> None:
    cues = [cues_of(sentence, lines_in_a_cue) for sentence in sentences]
    apart, joined = (through_cues(translate, cues, pause) for pause in (10, 0.1))
    scores = [chrf([flat(sentence) for sentence in found], references) for found in (apart, joined)]
    print(f"Cues of {lines_in_a_cue} x {_SUBTITLE_WIDTH}: chrF {scores[0]:.1f} apart, {scores[1]:.1f} joined")

    ratios, stayed = [], []
    for before, after in zip(cues, joined, strict=True):
        for source, share in zip(before, after, strict=True) if len(before) > 1 else ():
            ratios.append(len(share) / len(source))
            for name in re.findall(r"\b[A-Z][a-z]{3,}\b", source):
                if flat(before).count(name) == flat(after).count(name) == 1:
                    stayed.append(name in share)
    low, *_, high = statistics.quantiles(ratios, n=20)
    print(f"  {sum(stayed)} of {len(stayed)} copied names stayed in their cue; {ratios.count(0)} cues are empty")
    print(f"  90% of {len(ratios)} shares are {low:.2f} to {high:.2f} times as long as their source")


def unpunctuated(translate: Translate, sentences: list[str], references: list[str]) -> None:
    """Score cues as a speech recogniser writes them: without capitals or stops, and with no heed to sentences."""
    cues = [cues_of(re.sub(r'[.,!?:;"]', "", text.lower()), 1) for text in paragraphs(sentences)]
    expected = [text.lower() for text in paragraphs(references)]
    scores = [chrf([flat(one).lower() for one in through_cues(translate, cues, gap)], expected) for gap in (10, 0.1)]
    print(f"Cues without punctuation: chrF {scores[0]:.1f} apart, {scores[1]:.1f} joined")


def paragraphs(sentences: list[str]) -> list[str]:
    firsts = range(0, len(sentences), _SENTENCES_IN_A_PARAGRAPH)
    return [" ".join(sentences[first : first + _SENTENCES_IN_A_PARAGRAPH]) for first in firsts]


def prose(translate: Translate, sentences: list[str], references: list[str]) -> None:
    wrapped = "\n\n".join(textwrap.fill(text, _PROSE_WIDTH, break_on_hyphens=False) for text in paragraphs(sentences))
    outputs = [
        translate(wrapped, _LINE_BY_LINE),
        translate(wrapped, FORMATS["text"]),
        translate("\n\n".join(paragraphs(sentences)), FORMATS["text"]),
    ]
    scores = [chrf([flat([text]) for text in output.split("\n\n")], paragraphs(references)) for output in outputs]
    print(f"Prose at {_PROSE_WIDTH}: chrF {scores[0]:.1f} apart, {scores[1]:.1f} joined, {scores[2]:.1f} never wrapped")
    low, *_, high = statistics.quantiles(
        [len(line) for text in outputs[1].split("\n\n") for line in text.split("\n")[:-1]], n=20
    )
    print(f"  90% of full lines come back {low:.0f} to {high:.0f} characters wide")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path, help="English, one sentence a line")
    parser.add_argument("reference", type=Path, help="its translation, named LANGUAGE.txt")
    arguments = parser.parse_args()
    sentences, references = (path.read_text("utf-8").splitlines() for path in (arguments.source, arguments.reference))
    with closing(Service(Settings(models=arguments.bundle, cache_size=100_000))) as service:
        translate = partial(translate_file, service, arguments.reference.stem)
        whole = translate("\n".join(sentences), _LINE_BY_LINE).split("\n")
        print(f"One sentence a line: chrF {chrf(whole, references):.1f}")
        for lines_in_a_cue in (2, 1):
            subtitles(translate, sentences, references, lines_in_a_cue)
        unpunctuated(translate, sentences, references)
        prose(translate, sentences, references)


if __name__ == "__main__":
    main()
