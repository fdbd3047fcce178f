"""Works out which bundles a folder needs in order to serve some pairs with the recommended checkpoints.

A bundle serves only the pairs that were asked for. With all that its checkpoint knows, M2M100 would compete with the
other bundles for their pairs. Nothing here needs torch or the network, so a run with nothing to export is quick.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from dragoman.bundle.files import Bundle, open_bundle
from dragoman.bundle.manifest import MANIFEST_FILE, PORTABLE_FOLDER, Precision
from dragoman.errors import BundleError
from dragoman.recommended import Recommendation, direct_recommendation, recommendations_for
from dragoman_export.errors import ExportError
from dragoman_export.pairs import PairOption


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


def legs_by_checkpoint(pairs: Sequence[PairOption]) -> dict[str, list[Recommendation]]:
    """Return the recommendations that the pairs need, each once, grouped by checkpoint."""
    unknown = []
    grouped: dict[str, list[Recommendation]] = {}
    for pair in pairs:
        legs = recommendations_for(pair.source, pair.target)
        if not legs:
            unknown.append(f"{pair.source}-{pair.target}")
        for leg in legs:
            group = grouped.setdefault(leg.checkpoint, [])
            if leg not in group:
                group.append(leg)
    if unknown:
        raise ExportError(
            f"no checkpoint is recommended for {', '.join(unknown)}; --list shows the pairs that have one, "
            "and --model_name exports any other model"
        )
    return grouped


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

    bundle = min(candidates, key=lambda bundle: len(_missing(legs, bundle)))
    manifest, missing = bundle.manifest, _missing(legs, bundle)
    was_portable = (bundle.folder / PORTABLE_FOLDER).exists()
    if not force:
        if precision and precision != manifest.precision:
            raise ExportError(f"{bundle.folder} is in {manifest.precision}; add --force to export it in {precision}")
        if not missing:
            if portable and not was_portable:
                raise ExportError(f"{bundle.folder} has no portable graphs; add --force to export it with them")
            return bundle
    pairs = [PairOption(leg.source, leg.target) for leg in missing]
    pairs += [PairOption(pair.source, pair.target) for pair in manifest.pairs]
    return BundleSpec(
        checkpoint=checkpoint,
        folder=bundle.folder,
        pairs=pairs,
        # Adding a pair must not change the translations of the others, nor download anything again.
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


def _missing(legs: Sequence[Recommendation], bundle: Bundle) -> list[Recommendation]:
    # Recommendations are compared, not codes: a bundle's zh-Hans serves the recommended zh, but its pt is not pt-BR.
    served = {direct_recommendation(pair.source, pair.target) for pair in bundle.manifest.pairs}
    return [leg for leg in legs if leg not in served]
