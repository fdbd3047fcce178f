"""The lock file, in which --update records what each translation was made from. It holds digests, and no text."""

import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from dragoman.errors import DragomanError
from dragoman.localisation.writing import write_file

NAME = ".dragoman.lock"
VERSION = 1
BY_A_PERSON = "-"  # in the place of a digest, for a translation that was there before

_DIGEST_LENGTH = 10
_LONGEST_KEY = 60


class Origin(NamedTuple):
    """The digests of a source, and of what the model made of it."""

    source: str
    made: str
    has_failed: bool = False  # the model made nothing of the source, or only a copy

    @classmethod
    def parse(cls, spelt: str | None) -> "Origin | None":
        if not spelt:
            return None
        source, made, *rest = *spelt.split(" "), BY_A_PERSON
        return cls(source, made, has_failed="failed" in rest)

    def __str__(self) -> str:
        return f"{self.source} {self.made}{' failed' * self.has_failed}"


class Record(BaseModel):
    """What the lock file records about one output."""

    source: str  # the source's path, relative to the lock file's folder
    file: str  # the whole file's Origin; where there are `values`, only theirs have a source digest
    values: dict[str, str] = {}  # an Origin for each key


class _Content(BaseModel):
    version: int
    outputs: dict[str, Record]


def digest(content: str | bytes) -> str:
    """Return a short digest that is the same with either kind of line end, since version control may change those."""
    content = content.encode() if isinstance(content, str) else content
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:_DIGEST_LENGTH]


def short_key(key: str) -> str:
    """Shorten a long key to its start and a digest, since a gettext key is the whole message."""
    return key if len(key) <= _LONGEST_KEY else f"{key[: _LONGEST_KEY - _DIGEST_LENGTH]} {digest(key)}"


class LockFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved = _read(path) if path.exists() else {}
        self._records = dict(self._saved)

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self._path.parent)).as_posix()

    def get(self, output: Path) -> Record | None:
        return self._records.get(self.name_of(output))

    def put(self, output: Path, record: Record | None) -> None:
        if record:
            self._records[self.name_of(output)] = record
        else:
            self._records.pop(self.name_of(output), None)

    def sources(self) -> dict[Path, Path]:
        """Map the resolved path of each output to that of its source."""
        folder = self._path.parent
        return {(folder / name).resolve(): (folder / record.source).resolve() for name, record in self._records.items()}

    def save(self) -> None:
        """Write the file if it changed, sorted and with a line for each key, so that it merges as translations do."""
        if self._records != self._saved:
            outputs = {name: record.model_dump(exclude_defaults=True) for name, record in self._records.items()}
            text = json.dumps({"outputs": outputs}, ensure_ascii=False, indent=1, sort_keys=True)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_file(self._path, f'{{\n "version": {VERSION},{text[1:]}\n'.encode())
            self._saved = dict(self._records)


class LockFiles:
    """A run's lock files. An output uses the nearest above it, so runs on a file, folder or all targets share one."""

    def __init__(self, default_folder: Path) -> None:
        self._default = default_folder.resolve() / NAME
        self._opened: dict[Path, LockFile] = {}

    def of(self, output: Path) -> LockFile:
        path = self._default
        for folder in output.resolve().parents:
            if (folder / NAME).exists():
                path = folder / NAME
                break
            if (folder / ".git").exists():
                break
        if path not in self._opened:
            self._opened[path] = LockFile(path)
        return self._opened[path]

    @property
    def opened(self) -> list[LockFile]:
        return list(self._opened.values())

    def save(self) -> None:
        for lock_file in self._opened.values():
            lock_file.save()


class DamagedLockError(DragomanError):
    """A lock file can't be read. That ends the run, since people's edits can't then be told from the model's work."""


def _read(path: Path) -> dict[str, Record]:
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and isinstance(content.get("version"), int) and content["version"] > VERSION:
            raise DamagedLockError(f"{path} is from a later release; upgrade Dragoman")
        return _Content.model_validate(content).outputs
    except (ValueError, ValidationError):
        raise DamagedLockError(
            f"{path} is damaged, perhaps by a merge; mend it, or delete it to take all translations as current"
        ) from None
