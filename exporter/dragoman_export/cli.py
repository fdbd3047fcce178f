"""The `dragoman-export` command."""

import argparse
import atexit
import gc
import os
import signal
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

from dragoman.console import Parser, run_command
from dragoman.recommended import Registry, recommendations
from dragoman_export.by_pair import PairExport
from dragoman_export.pairs import parse_pairs
from dragoman_export.recommended import BundleSpec
from dragoman_export.sources.loaders import Load, loader_for

_PROGRAM = "dragoman-export"


def _parser() -> Parser:
    parser = Parser(
        prog=_PROGRAM,
        description="Turn translation models into verified bundles. "
        "Name a --pair for its recommended model, or give --model_name and --output_dir for any other.",
    )

    def flag(name: str, text: str, **options: Any) -> None:
        parser.add_argument(*dict.fromkeys([name, name.replace("_", "-")]), help=text, **options)

    flag("--pair", "a pair to serve, such as en-de; repeatable", action="append", default=[])
    flag("--models", "where recommended models go (default: DRAGOMAN_MODELS, or models)", type=Path, metavar="DIR")
    flag("--registry", "where recommended models come from (default: firefox)", choices=get_args(Registry))
    flag("--list", "show the recommended models and their licences", action="store_true")
    flag("--model_name", "a hub id, or a folder with a checkpoint or a Firefox model", metavar="NAME")
    flag("--output_dir", "the bundle to write", type=Path, metavar="DIR")
    flag("--revision", "the hub commit, branch or tag to download")
    flag("--precision", "int8 (the default) is fastest; fp32 is exact", choices=["int8", "fp32"])
    flag("--prefix", "T5's task prefix, as typed, for each --pair", action="append", default=[], metavar="TEXT")
    flag("--test_sentence", "verify this too, and show it; repeatable", action="append", default=[], metavar="TEXT")
    flag("--skip_test", "don't verify the bundle", action="store_true")
    flag("--portable", "also write graphs in standard operators, for other runtimes", action="store_true")
    flag("--opset_version", "their opset, 16 or later (default: 17); implies --portable", type=int, metavar="N")
    flag("--force", "replace the bundle that is there", action="store_true")
    return parser


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.list:
        if arguments.pair or arguments.model_name is not None:
            parser.error("--list exports nothing, and takes no --pair or --model_name")
    elif arguments.model_name is not None:
        if arguments.models or not arguments.output_dir:
            parser.error("--model_name needs --output_dir, the bundle to write, and takes no --models")
        if arguments.registry:
            parser.error("--registry says where --pair alone finds its model, and doesn't go with --model_name")
    elif not arguments.pair:
        parser.error("give --pair for a recommended model, or --model_name and --output_dir")
    else:
        for name in ("output_dir", "revision", "prefix"):
            if getattr(arguments, name):
                parser.error(f"--{name} needs --model_name; recommended models take --pair and --models")
    arguments.portable = arguments.portable or arguments.opset_version is not None
    return arguments


def _list(registry: Registry) -> None:
    rows = [(leg.pair, leg.checkpoint, leg.licence, leg.tag) for leg in recommendations(registry)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def _export_named(arguments: argparse.Namespace) -> None:
    spec = BundleSpec(
        checkpoint=arguments.model_name,
        folder=arguments.output_dir,
        pairs=parse_pairs(arguments.pair, arguments.prefix),
        revision=arguments.revision,
        precision=arguments.precision,
        portable=arguments.portable,
        replace=arguments.force,
    )
    _export(spec, loader_for(spec.checkpoint), arguments)


def _export_recommended(arguments: argparse.Namespace) -> None:
    PairExport(
        models=arguments.models or Path(os.environ.get("DRAGOMAN_MODELS") or "models"),
        registry=arguments.registry,
        precision=arguments.precision,
        portable=arguments.portable,
        force=arguments.force,
        export=partial(_export, arguments=arguments),
    ).run(parse_pairs(arguments.pair, []))


def _export(spec: BundleSpec, load: Load, arguments: argparse.Namespace) -> None:
    # These need ONNX, which an installation that only serves lacks. The loader has checked for it.
    from dragoman_export.export import ExportOptions, export
    from dragoman_export.graph.portable import DEFAULT_OPSET

    portable_opset = arguments.opset_version
    if spec.portable and portable_opset is None:
        portable_opset = DEFAULT_OPSET
    options = ExportOptions(
        output_dir=spec.folder,
        precision=spec.precision or "int8",
        test_sentences=arguments.test_sentence,
        skip_test=arguments.skip_test,
        force=spec.replace,
        portable_opset=portable_opset,
    )
    export(partial(load, spec.checkpoint, spec.revision, spec.pairs), options)


def _run(arguments: argparse.Namespace) -> None:
    if arguments.list:
        _list(arguments.registry or "firefox")
    elif arguments.model_name is not None:
        _export_named(arguments)
    else:
        _export_recommended(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parse(argv)
    # Importing torch makes millions of objects. The collector would spend a second on them as they are made, and
    # another as the process ends.
    atexit.register(gc.freeze)
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # SIGTERM then cleans up, as Ctrl-C does
    try:
        return run_command(_PROGRAM, lambda: _run(arguments))
    finally:
        signal.signal(signal.SIGTERM, previous)
        gc.set_threshold(*thresholds)
