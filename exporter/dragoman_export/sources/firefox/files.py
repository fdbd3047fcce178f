"""Finds a model's files in a folder, and reads them, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dragoman.errors import one_line
from dragoman_export.errors import ExportError

MAX_FILE_BYTES = 2**30  # unpacked. The largest of Mozilla's models has 60 MB
_GZIP_MAGIC = b"\x1f\x8b"
_LFS_POINTER = b"version https://git-lfs"


class DamagedFileError(ExportError):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name} {problem}; download it again")
        self.problem = problem


def too_large(name: str) -> ExportError:
    return ExportError(f"{name} holds more than {MAX_FILE_BYTES // 2**20} MiB, which is the most that is read")


@dataclass(frozen=True)
class File:
    name: str  # for messages
    content: bytes  # unpacked


@dataclass(frozen=True)
class ModelFiles:
    model: File
    source_vocabulary: File
    target_vocabulary: File


def is_model_folder(folder: Path) -> bool:
    """Say whether a folder has Marian's own files. Other frameworks' have such names too, but also a config.json."""
    return bool(_find(folder, "model*.bin", "*vocab*.spm")) and not (folder / "config.json").exists()


def read_folder(folder: Path) -> ModelFiles:
    model = _only(folder, "model", "model*.bin")
    if len(_find(folder, "*.spm")) < 2 and not _find(folder, "src*.spm", "trg*.spm"):
        shared = _only(folder, "vocabulary", "*.spm")
        return ModelFiles(model, shared, shared)
    source = _only(folder, "source vocabulary", "src*.spm", "source*.spm")
    return ModelFiles(model, source, _only(folder, "target vocabulary", "trg*.spm", "target*.spm"))


def unpack(name: str, stream: io.BufferedIOBase) -> File:
    """Read a file, and unpack it if it is gzipped. Its name is no guide: a browser may unpack it and keep the .gz."""
    is_packed = stream.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    stream.seek(0)
    try:
        content = (gzip.GzipFile(fileobj=stream) if is_packed else stream).read(MAX_FILE_BYTES + 1)
    except EOFError as error:
        raise DamagedFileError(name, "is cut off") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise DamagedFileError(name, f"can't be unpacked ({one_line(error)})") from error
    if len(content) > MAX_FILE_BYTES:
        raise too_large(name)
    if content.startswith(_LFS_POINTER):
        raise ExportError(f"{name} is a Git LFS pointer, and not the file itself; run `git lfs pull`")
    return File(name, content)


def _find(folder: Path, *patterns: str) -> Sequence[Path]:
    """A file that is there both packed and unpacked counts once. Hidden ones are what macOS adds to an archive."""
    found = {path for pattern in patterns for ending in ("", ".gz") for path in folder.glob(pattern + ending)}
    return sorted(path for path in found if not path.name.startswith(".") and path.with_suffix("") not in found)


def _only(folder: Path, what: str, *patterns: str) -> File:
    paths = _find(folder, *patterns)
    if not paths:
        raise ExportError(f"{folder} has no {what}: a file named {' or '.join(patterns)} is needed, gzipped or not")
    if len(paths) > 1:
        raise ExportError(f"{folder} has more than one {what} ({', '.join(path.name for path in paths)}); keep one")
    with paths[0].open("rb") as stream:
        return unpack(str(paths[0]), stream)
