"""An export from start to finish: load, calibrate, write, verify, and put in place."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dragoman.bundle.manifest import (
    NOTICE_FILE,
    PORTABLE_FOLDER,
    Manifest,
    Pair,
    Precision,
    Verification,
    format_version_for,
)
from dragoman.engine import runtime
from dragoman_export.calibration.activations import calibrate
from dragoman_export.calibration.alignment import alignment_layer
from dragoman_export.errors import ExportError, needing_room
from dragoman_export.fusing import FusedExport
from dragoman_export.graph.portable import check_opset
from dragoman_export.graph.stock import cache_precision, write_stock_graphs
from dragoman_export.network.description import Alignment
from dragoman_export.network.heads import pad_heads
from dragoman_export.pairs import check_distinct, language_name
from dragoman_export.progress import say, stage
from dragoman_export.quantisation import Calibration, Recipe
from dragoman_export.samples import Sample, make_samples
from dragoman_export.source_model import SourceModel
from dragoman_export.staging import check_destination, staged, write_manifest
from dragoman_export.target_language import check_target_language
from dragoman_export.verification import Expected, Report, verify


@dataclass(frozen=True)
class ExportOptions:
    output_dir: Path
    precision: Precision = "int8"
    test_sentences: Sequence[str] = ()
    skip_test: bool = False
    force: bool = False
    portable_opset: int | None = None


def export(load: Callable[[], SourceModel], options: ExportOptions) -> None:
    """Make a bundle of the model that `load` returns. The options are checked first, since loading can take minutes."""
    check_destination(options.output_dir, options.force)
    if options.portable_opset is not None:
        check_opset(options.portable_opset)
    model = load()
    if options.portable_opset is not None and model.write_portable is None:
        raise ExportError("portable graphs are written only for Hugging Face checkpoints; leave out --portable")
    say(_licence_line(model.source.licence))
    for note in model.notes:
        say(f"Note: {note}")
    check_distinct(model.pairs)
    say(f"Pairs: {_list_pairs(model.pairs)}")
    with needing_room(options.output_dir, "name another folder"), staged(options.output_dir, options.force) as folder:
        _write_bundle(model, options, folder)
    say(f"Wrote {options.output_dir}: verification {'skipped' if options.skip_test else 'passed'}")


def _write_bundle(model: SourceModel, options: ExportOptions, folder: Path) -> None:
    network, reference = pad_heads(model.network), model.reference
    tokenizer = model.write_tokenizer(folder)
    if model.notice:
        (folder / NOTICE_FILE).write_text(model.notice, encoding="utf-8")
    if model.write_portable and (opset := options.portable_opset):
        with stage(f"Writing the portable graphs: opset {opset}"):
            difference = model.write_portable(folder / PORTABLE_FOLDER, opset, check=not options.skip_test)
        if not options.skip_test:
            say(f"Verifying: largest difference from {reference.name} {difference:.1e}")

    extra = () if options.skip_test else options.test_sentences
    samples, traces, calibration_samples = make_samples(model, extra, calibration=options.precision == "int8")
    # The layer is chosen on the built-in samples alone, so that no flag about testing changes the graphs.
    alignment = model.alignment or Alignment(alignment_layer(samples[len(extra) :], traces[len(extra) :]))
    expected = None if options.skip_test else Expected(reference, samples, traces)
    del traces  # their logits are large, and only verification needs them
    calibration = calibrate(model, network, calibration_samples) if options.precision == "int8" else None

    describe_bundle = partial(
        Manifest,
        format_version=format_version_for(network.architecture, tokenizer),
        source=model.source,
        precision=options.precision,
        architecture=network.architecture,
        alignment_layer=alignment.layer,
        alignment_head=alignment.head,
        tokenizer=tokenizer,
        tokens=model.tokens,
        beam_rules=model.beam_rules,
        pairs=tuple(model.pairs),
        language_names={code: language_name(code) for code in _languages(model.pairs)},
        onnxruntime_version=runtime.VERSION,
        verification=Verification(status="skipped"),
    )
    report = None
    for title, recipe in _recipes(calibration):
        with stage(f"Writing the graphs: {title}"):
            write_stock_graphs(network, recipe, alignment, folder)
            manifest = describe_bundle(cache_precision=cache_precision(recipe), files={})
            write_manifest(manifest, folder)
        if not expected:
            break
        report = verify(folder, expected, "stock")
        say(f"Verifying: {report.summary}")
        if report.is_good:
            break
    if report and not report.problem:
        passed = Verification(status="passed", measures=report.measures)
        manifest = manifest.model_copy(update={"verification": passed})
        write_manifest(manifest, folder)
    if calibration and not (report and report.problem):
        report = FusedExport(folder, manifest, network, calibration, reference.ordinary_ids).run(expected) or report
    if report:
        _show_translations(samples[: len(extra) or 1], report, reference.name)
        if report.problem:
            advice = "; --precision fp32 is exact" if options.precision == "int8" else ""
            raise ExportError(f"verification failed: {report.problem}{advice}")
        for line in check_target_language(_translated_sentences(samples, report)):
            say(line)


def _recipes(calibration: Calibration | None) -> list[tuple[str, Recipe | None]]:
    """Return the ways to build the stock graphs, fastest first, each with its title."""
    if calibration is None:
        return [("fp32", None)]
    return [
        ("int8", Recipe(calibration)),
        ("int8, with the cache and the feed-forward output layers in fp32", Recipe(calibration, high_precision=True)),
    ]


def _licence_line(licence: str | None) -> str:
    if licence and re.search(r"\bnc\b|non.?commercial", licence, re.IGNORECASE):
        return f"Licence: {licence}. It forbids commercial use of this model, and so of the bundle."
    return f"Licence: {licence or 'not stated by the checkpoint; look it up before you use the model'}"


def _languages(pairs: Sequence[Pair]) -> list[str]:
    return sorted({code for pair in pairs for code in (pair.source, pair.target)})


def _list_pairs(pairs: Sequence[Pair]) -> str:
    if len(pairs) > 20:
        return f"{len(pairs)} among {len(_languages(pairs))} languages"
    return ", ".join(f"{pair.source}-{pair.target}" for pair in pairs)


def _translated_sentences(samples: Sequence[Sample], report: Report) -> dict[Pair, list[str]]:
    """Return the bundle's translations of real sentences. Those of random tokens say nothing about the language."""
    by_pair: dict[Pair, list[str]] = {}
    for sample, (_, ours) in zip(samples, report.translations, strict=True):
        if sample.text is not None:
            by_pair.setdefault(sample.pair, []).append(ours)
    return by_pair


def _show_translations(samples: Sequence[Sample], report: Report, reference_name: str) -> None:
    """Print both translations, since only a reader can tell whether they agree on sense or on nonsense."""
    label = f"{reference_name}:"
    for sample, (expected, ours) in zip(samples, report.translations, strict=False):
        if sample.text is not None:
            say(f"  {sample.pair.source}-{sample.pair.target}: {sample.text}")
            say(f"    {label} {expected}")
            say(f"    {'Dragoman:'.ljust(len(label))} {ours}")
