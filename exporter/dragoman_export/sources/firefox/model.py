"""Loads Marian's own files as a `SourceModel`."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from dragoman.bundle.manifest import BeamRules, Pair, Source
from dragoman_export.errors import ExportError
from dragoman_export.network.description import Alignment
from dragoman_export.pairs import PairOption
from dragoman_export.progress import stage
from dragoman_export.source_model import SourceModel
from dragoman_export.sources.firefox.files import ModelFiles, read_folder
from dragoman_export.sources.firefox.network import describe
from dragoman_export.sources.firefox.reference import NumPyReference
from dragoman_export.sources.firefox.settings import read_settings
from dragoman_export.sources.firefox.tensors import read_model
from dragoman_export.sources.firefox.vocabulary import Vocabularies, read_vocabulary

FAMILY = "firefox"


def load_folder(name: str, revision: str | None, wanted: Sequence[PairOption]) -> SourceModel:
    folder = Path(name).expanduser()
    if revision:
        raise ExportError(f"--revision pins a hub commit, but {folder} is a folder")
    if not wanted:
        raise ExportError("Marian's files don't name their languages; add --pair, such as --pair en-pt")
    if any(pair.prefix for pair in wanted):
        raise ExportError("--prefix is for T5 and mT5; a Firefox model has one task")
    files = read_folder(folder)
    digest = hashlib.sha256(files.model.content).hexdigest()
    return load_files(files, wanted, Source(name=folder.resolve().name, revision=digest, licence=None, family=FAMILY))


def load_files(
    files: ModelFiles, wanted: Sequence[PairOption], source: Source, notice: str | None = None
) -> SourceModel:
    with stage(f"Loading {files.model.name}"):
        model = read_model(files.model)
        settings = read_settings(model.settings)
        network, layer_names = describe(model.tensors, settings)
        if (
            settings.source_embedding != settings.target_embedding
            and files.source_vocabulary is files.target_vocabulary
        ):
            raise ExportError(
                "the model has a vocabulary for each side; both srcvocab*.spm and trgvocab*.spm are needed"
            )
        vocabularies = Vocabularies(
            read_vocabulary(files.source_vocabulary, network.architecture.encoder.vocabulary),
            read_vocabulary(files.target_vocabulary, network.architecture.decoder.vocabulary),
        )
    return SourceModel(
        source=source,
        network=network,
        pairs=[Pair(source=pair.source, target=pair.target) for pair in wanted],
        tokens=vocabularies.tokens,
        beam_rules=BeamRules(),
        reference=NumPyReference(model.tensors, settings, vocabularies, layer_names),
        write_tokenizer=vocabularies.write,
        alignment=Alignment(settings.alignment_layer, head=0),
        notice=notice,
    )
