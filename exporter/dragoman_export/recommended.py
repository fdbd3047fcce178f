"""Works out which bundles a folder needs in order to serve some pairs with the recommended models.

A bundle serves only the pairs that were asked for. With all that its checkpoint knows, M2M100 would compete with the
other bundles for their pairs. Nothing here needs torch or the network, so a run with nothing to export is quick.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from dragoman.bundle.files import Bundle, open_bundle
from dragoman.bundle.manifest import MANIFEST_FILE, PORTABLE_FOLDER, Precision
from dragoman.errors import BundleError
from dragoman.languages import matches
from dragoman.recommended import PIVOT, Recommendation, Recommendations, Registry, recommendations
from dragoman_export.errors import ExportError
from dragoman_export.pairs import PairOption

# Bare `make run` serves it. It is the one model that gives way, unasked, to a pair's Firefox model.
_DEMONSTRATION = "google-t5/t5-small"


@dataclass(frozen=True)
class BundleSpec:
    """One bundle to export."""

    checkpoint: str
    folder: Path
    pairs: list[PairOption]
    revision: str | None
    precision: Precision | None  # None for the default
    portable: bool
    replace: bool


def legs_by_checkpoint(pairs: Sequence[PairOption], registry: Recommendations) -> dict[str, list[Recommendation]]:
    """Return the recommendations that the pairs need, each once, grouped by checkpoint."""
    unknown = []
    grouped: dict[str, list[Recommendation]] = {}
    for pair in pairs:
        legs = registry.legs(pair.source, pair.target)
        if not legs:
            unknown.append(pair)
        for leg in legs:
            group = grouped.setdefault(leg.checkpoint, [])
            if leg not in group:
                group.append(leg)
    if unknown:
        raise ExportError(
            f"no model is recommended for {pair_names(unknown)}; {_elsewhere(unknown, registry)}"
            "--list shows the pairs that have one, and --model_name exports any other model"
        )
    return grouped


def _elsewhere(pairs: Sequence[PairOption], tried: Recommendations) -> str:
    name: Registry = "firefox" if tried is recommendations("huggingface") else "huggingface"
    found = [pair for pair in pairs if recommendations(name).legs(pair.source, pair.target)]
    return f"--registry {name} has {pair_names(found)}, " if found else ""


def pair_names(pairs: Iterable[PairOption | Recommendation]) -> str:
    return ", ".join(f"{pair.source}-{pair.target}" for pair in pairs)


def through_english(pair: PairOption) -> list[PairOption]:
    """Return the legs of a pair. One that needs no translating stays as it is, to be refused by its name."""
    if matches(pair.source, [PIVOT]) or matches(pair.target, [PIVOT, pair.source]):
        return [pair]
    return [PairOption(pair.source, PIVOT), PairOption(PIVOT, pair.target)]


def serving(pair: PairOption | Recommendation, bundles: Sequence[Bundle]) -> list[Bundle]:
    """Return the bundles that translate a pair by themselves, in the order in which a server prefers them."""

    def serves(bundle: Bundle) -> bool:
        pairs = bundle.manifest.pairs
        return any(matches(pair.source, [one.source]) and matches(pair.target, [one.target]) for one in pairs)

    return sorted(filter(serves, bundles), key=lambda bundle: (len(bundle.manifest.pairs), bundle.name))


def incumbent(pair: PairOption | Recommendation, bundles: Sequence[Bundle]) -> Bundle | None:
    """Return the bundle that has a pair already. A Firefox model beside it could take the pair over unnoticed."""
    return next((bundle for bundle in serving(pair, bundles) if bundle.manifest.source.name != _DEMONSTRATION), None)


def check_as_asked(bundle: Bundle, *, precision: Precision | None, portable: bool) -> None:
    if precision and precision != bundle.manifest.precision:
        raise ExportError(f"{bundle.folder} is in {bundle.manifest.precision}; add --force to export it in {precision}")
    if portable and not (bundle.folder / PORTABLE_FOLDER).exists():
        raise ExportError(f"{bundle.folder} has no portable graphs; add --force to export it with them")


def existing_bundles(models: Path) -> list[Bundle]:
    if models.is_file():
        raise ExportError(f"{models} is a file; --models names a folder of bundles")
    if (models / MANIFEST_FILE).exists():
        raise ExportError(f"{models} is one bundle, and a server would not look inside it; name a folder of bundles")
    bundles = []
    for path in sorted(models.glob(f"[!.]*/{MANIFEST_FILE}")):
        with suppress(BundleError):  # a damaged bundle serves nothing, and the server reports it
            bundles.append(open_bundle(path.parent))
    return bundles


def find_or_specify(
    legs: Sequence[Recommendation],
    registry: Recommendations,
    models: Path,
    bundles: Sequence[Bundle],
    *,
    precision: Precision | None,
    portable: bool,
    force: bool,
) -> Bundle | BundleSpec:
    """Return the bundle that already serves the legs of one checkpoint, or else a description of the one to export."""
    checkpoint = legs[0].checkpoint
    candidates = [bundle for bundle in bundles if bundle.manifest.source.name == checkpoint]
    if not candidates:
        folder = models / checkpoint.rpartition("/")[2]
        if not force and (folder / MANIFEST_FILE).exists():
            _refuse_to_replace(folder)
        return BundleSpec(
            checkpoint=checkpoint,
            folder=folder,
            pairs=[PairOption(leg.source, leg.target) for leg in legs],
            revision=None,
            precision=precision,
            portable=portable,
            replace=force,
        )

    bundle = min(candidates, key=lambda bundle: len(_missing(legs, registry, bundle)))
    manifest, missing = bundle.manifest, _missing(legs, registry, bundle)
    was_portable = (bundle.folder / PORTABLE_FOLDER).exists()
    if not force:
        check_as_asked(bundle, precision=precision, portable=portable and not missing)
        if not missing:
            return bundle
    pairs = [PairOption(leg.source, leg.target) for leg in missing]
    pairs += [PairOption(pair.source, pair.target) for pair in manifest.pairs]
    return BundleSpec(
        checkpoint=checkpoint,
        folder=bundle.folder,
        pairs=pairs,
        # Adding a pair must not change the translations of the others.
        revision=None if force else manifest.source.revision,
        precision=precision or manifest.precision,
        portable=portable or was_portable,
        replace=True,
    )


def _refuse_to_replace(folder: Path) -> NoReturn:
    try:
        other = open_bundle(folder).manifest.source.name
    except BundleError as error:
        raise ExportError(f"{folder} holds a bundle that can't be read; add --force to replace it") from error
    raise ExportError(f"{folder} was made from {other}; rename it, or add --force")


def _missing(legs: Sequence[Recommendation], registry: Recommendations, bundle: Bundle) -> list[Recommendation]:
    # Recommendations are compared, not codes: a bundle's zh-Hans serves the recommended zh, but its pt is not pt-BR.
    served = {registry.direct(pair.source, pair.target) for pair in bundle.manifest.pairs}
    return [leg for leg in legs if leg not in served]
