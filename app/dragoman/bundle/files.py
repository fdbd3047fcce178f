"""Bundles on disk: finding them, and checking that they are whole."""

import hashlib
import json
import mmap
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from dragoman.bundle.manifest import (
    FORMAT_VERSION,
    FUSED_FOLDER,
    FUSED_WEIGHTS_FILE,
    MANIFEST_FILE,
    PORTABLE_FOLDER,
    WEIGHTS_FILE,
    Manifest,
)
from dragoman.errors import BundleError, first_problem

# Changes whenever a bundle's files do: each one's path, inode, size, and times of change.
Stamp = tuple[tuple[Path, int, int, int, int], ...]

_SMALL_WEIGHTS = 8 * 2**20


class ReadError(BundleError):
    """A file is there and can't be read. That may pass with no change to the file, as on a network's disk."""


@dataclass(frozen=True, eq=False)
class Bundle:
    """One version of what a folder holds."""

    name: str
    folder: Path
    manifest: Manifest

    @property
    def serving_files(self) -> dict[str, str]:
        """The checksums of the files that serving needs. The portable graphs may be taken away."""
        return {
            name: digest for name, digest in self.manifest.files.items() if not name.startswith(f"{PORTABLE_FOLDER}/")
        }

    def check_files(self, skip: Collection[str] = ()) -> None:
        for name in self.serving_files:
            if name not in skip:
                with self._reading(name) as path:
                    self._check(name, checksum(path))

    def check_all_but_weights(self) -> None:
        """Check every file but large weights, which would take a second for each gigabyte and only have to be there."""
        weights = self.manifest.files.keys() & {WEIGHTS_FILE, FUSED_WEIGHTS_FILE}
        self.check_files(skip=[name for name in weights if self.size(name) > _SMALL_WEIGHTS])

    def size(self, name: str) -> int:
        with self._reading(name) as path:
            return path.stat().st_size

    def read(self, name: str) -> bytes:
        with self._reading(name) as path:
            content = path.read_bytes()
        self._check(name, hashlib.sha256(content).hexdigest())
        return content

    def read_into(self, name: str, memory: mmap.mmap) -> None:
        """Read a file into memory. The copy is checked and not the file, which might change in between."""
        with self._reading(name) as path, path.open("rb") as file:
            file.readinto(memory)
        self._check(name, hashlib.sha256(memory).hexdigest())

    def _check(self, name: str, found: str) -> None:
        if found != self.manifest.files.get(name):
            raise damaged(self.folder / name, "does not match its checksum")

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.folder / name
        except OSError as error:
            raise _unreadable(self.folder / name, error) from error


def damaged(path: Path, problem: str) -> BundleError:
    return BundleError(f"{path} {problem}; copy or export the bundle again")


def _unreadable(path: Path, error: OSError) -> BundleError:
    problem = damaged(path, f"can't be read ({error.strerror})")
    return problem if isinstance(error, FileNotFoundError) else ReadError(*problem.args)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def open_bundle(folder: Path) -> Bundle:
    path = folder / MANIFEST_FILE
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise _unreadable(path, error) from error
    except ValueError as error:
        raise damaged(path, f"is not valid JSON ({error})") from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        raise damaged(path, "has no format version")
    if version > FORMAT_VERSION:
        raise BundleError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade Dragoman"
        )
    try:
        manifest = Manifest.model_validate(content)
    except ValidationError as error:
        raise damaged(path, f"is damaged ({first_problem(error)})") from error
    return Bundle(bundle_name(folder), folder, manifest)


def bundle_name(folder: Path) -> str:
    """Return the folder's name as the user sees it, without following a link. Only "." and ".." are resolved."""
    return folder.name if folder.name not in ("", "..") else folder.resolve().name


def bundle_folders(root: Path, *, inside: bool = False) -> list[Path]:
    """Return `root` if it is a bundle, or else every bundle directly inside it."""
    if not inside and _looks_like_bundle(root):
        return [root]
    try:
        # Hidden folders are exports in progress.
        return sorted(path for path in root.iterdir() if not path.name.startswith(".") and _looks_like_bundle(path))
    except OSError as error:
        raise BundleError(f"{root} can't be read ({error.strerror}); name a bundle or a folder of bundles") from error


def stamp_of(folder: Path) -> Stamp:
    stamps = []
    for subfolder in (folder, folder / FUSED_FOLDER):
        with suppress(OSError):  # what is missing, or goes meanwhile, is left out
            for path in subfolder.iterdir():
                if path.is_file() and not path.name.startswith("."):
                    status = path.stat()
                    stamps.append((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return tuple(sorted(stamps))


def _looks_like_bundle(folder: Path) -> bool:
    # A bundle that has lost its manifest must be reported, not passed over.
    return any(folder.glob(MANIFEST_FILE)) or any(folder.glob("*coder.onnx"))
