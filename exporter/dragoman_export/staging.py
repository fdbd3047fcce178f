"""Puts a bundle in place all at once, so that a failure leaves no partial bundle and does not harm the old one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dragoman.bundle.files import checksum
from dragoman.bundle.manifest import (
    DECODER_FILE,
    ENCODER_FILE,
    FUSED_DECODER_FILE,
    FUSED_ENCODER_FILE,
    FUSED_FOLDER,
    FUSED_WEIGHTS_FILE,
    MANIFEST_FILE,
    NOTICE_FILE,
    PIECES_FILE,
    PORTABLE_FOLDER,
    SOURCE_MODEL_FILE,
    TARGET_MODEL_FILE,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    Manifest,
)
from dragoman_export.errors import ExportError

# A bundle's files are recognised by name, since a bundle that is being replaced may have a damaged manifest.
_BUNDLE_FILES = {
    *(MANIFEST_FILE, ENCODER_FILE, DECODER_FILE, WEIGHTS_FILE, NOTICE_FILE),
    *(TOKENIZER_FILE, PIECES_FILE, SOURCE_MODEL_FILE, TARGET_MODEL_FILE),
    *(FUSED_FOLDER, FUSED_ENCODER_FILE, FUSED_DECODER_FILE, FUSED_WEIGHTS_FILE),
    PORTABLE_FOLDER,
    *(f"{PORTABLE_FOLDER}/{name}{ending}" for name in (ENCODER_FILE, DECODER_FILE) for ending in ("", ".data")),
}


def write_manifest(manifest: Manifest, folder: Path) -> None:
    """Write the manifest, with the checksums of the files that the folder holds now."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST_FILE)
    files = {path.relative_to(folder).as_posix(): checksum(path) for path in paths}
    content = manifest.model_copy(update={"files": files}).model_dump_json(indent=2)
    (folder / MANIFEST_FILE).write_text(content + "\n", encoding="utf-8")


def check_destination(destination: Path, force: bool) -> None:
    if not destination.exists():
        return
    if not destination.is_dir():
        raise ExportError(f"{destination} is a file; name a folder for the bundle")
    if not any(destination.iterdir()):
        return
    for path in destination.rglob("*"):
        if (name := path.relative_to(destination).as_posix()) not in _BUNDLE_FILES:
            raise ExportError(f"{destination} holds {name}, which is not part of a bundle; name another folder")
    if not any((destination / name).exists() for name in (ENCODER_FILE, DECODER_FILE)):
        raise ExportError(f"{destination} holds files that are not a bundle; name another folder")
    if not force:
        raise ExportError(f"{destination} already holds a bundle; add --force to replace it")


@contextmanager
def staged(destination: Path, force: bool) -> Iterator[Path]:
    """Yield an empty folder to fill, which becomes `destination` if all goes well."""
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    # The folder is beside the destination so that renaming is atomic, and hidden so that a server ignores it.
    scratch = Path(tempfile.mkdtemp(prefix=f".{destination.name}.", suffix=".partial", dir=destination.parent))
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir()
        yield new
        check_destination(destination, force)  # it may have changed during the export
        if destination.exists():
            destination.rename(old)
        new.rename(destination)
    finally:
        if old.exists() and not destination.exists():
            old.rename(destination)
        shutil.rmtree(scratch, ignore_errors=True)
