"""`dragoman-export --pair` alone: gives a folder the recommended models that it lacks."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dragoman.bundle.files import Bundle
from dragoman.bundle.manifest import Precision
from dragoman.errors import DragomanError
from dragoman.recommended import FIREFOX_PREFIX, Recommendation, Recommendations, Registry, recommendations
from dragoman_export.errors import ExportError
from dragoman_export.pairs import PairOption
from dragoman_export.progress import say
from dragoman_export.recommended import (
    BundleSpec,
    check_as_asked,
    existing_bundles,
    find_or_specify,
    incumbent,
    legs_by_checkpoint,
    pair_names,
    serving,
    through_english,
)
from dragoman_export.sources.loaders import Load, firefox_registry, hugging_face


@dataclass(frozen=True)
class PairExport:
    models: Path
    registry: Registry | None  # None if it wasn't named
    precision: Precision | None
    portable: bool
    force: bool
    export: Callable[[BundleSpec, Load], None]

    def run(self, pairs: Sequence[PairOption]) -> None:
        bundles = existing_bundles(self.models)
        if self.registry == "huggingface":
            registry = recommendations("huggingface")
            self._provide(legs_by_checkpoint(pairs, registry), registry, hugging_face)
        elif legs := self._legs_for_firefox(pairs, bundles):
            if self.portable:
                raise ExportError("Firefox's models have no portable graphs; add --registry huggingface")
            registry, load = firefox_registry()
            wanted = legs_by_checkpoint(legs, registry)
            for leg in registry:  # one model reads Bosnian, Croatian and Serbian, and its bundle gets all that are free
                if leg.checkpoint in wanted and leg not in wanted[leg.checkpoint] and not incumbent(leg, bundles):
                    wanted[leg.checkpoint].append(leg)
            self._provide(wanted, registry, lambda: load)

    def _legs_for_firefox(self, pairs: Sequence[PairOption], bundles: Sequence[Bundle]) -> list[PairOption]:
        """Return the legs that are to get a Firefox model. With none, a folder is served without the network."""
        legs = [leg for pair in pairs for leg in ([pair] if incumbent(pair, bundles) else through_english(pair))]
        wanted = []
        for leg in dict.fromkeys(legs):
            bundle = incumbent(leg, bundles)
            is_firefox = bundle and bundle.manifest.source.name.startswith(FIREFOX_PREFIX)
            if not bundle or (self.force and (is_firefox or self.registry)):
                wanted.append(leg)
            elif self.force:
                raise ExportError(
                    f"{bundle.folder} serves {pair_names([leg])}, with {bundle.manifest.source.name}; "
                    "add --registry huggingface or --registry firefox to say which model you want"
                )
            else:
                check_as_asked(bundle, precision=self.precision, portable=self.portable)
                advice = "" if is_firefox else "; --registry firefox --force exports Mozilla's model beside it"
                say(f"{pair_names([leg])}: already in {bundle.folder}{advice}")
        return wanted

    def _provide(
        self, wanted: dict[str, list[Recommendation]], registry: Recommendations, loader: Callable[[], Load]
    ) -> None:
        """Export each checkpoint that the folder lacks. One that fails doesn't stop the others."""
        failed = []
        for legs in wanted.values():
            try:
                self._provide_one(legs, registry, loader)
            except (DragomanError, OSError) as error:
                print(f"dragoman-export: {pair_names(legs)}: {error}", file=sys.stderr, flush=True)
                failed += legs
        if failed:
            raise ExportError(f"{pair_names(failed)} could not be exported")

    def _provide_one(self, legs: list[Recommendation], registry: Recommendations, loader: Callable[[], Load]) -> None:
        bundles = existing_bundles(self.models)
        found = find_or_specify(
            legs, registry, self.models, bundles, precision=self.precision, portable=self.portable, force=self.force
        )
        if isinstance(found, Bundle):
            say(f"{pair_names(legs)}: already in {found.folder}")
        else:
            say(f"{pair_names(legs)}: exporting {found.checkpoint} to {found.folder}")
            self.export(found, loader())
            bundles = existing_bundles(self.models)
        for leg in legs:
            first, *others = (bundle.name for bundle in serving(leg, bundles))
            if others:
                say(f"Note: a server uses {first} for {leg.pair}, and not {others[0]}, unless --prefer names another")
