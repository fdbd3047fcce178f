"""Changing an output and its record in the lock file as one step, whatever other runs do and however this one ends.

Rewriting the lock file for every output would take quadratic time. So each step is first added to a journal beside it,
which runs take turns to hold, and which the next run to end folds into the lock file. A step names the scratch file
that holds the output's new content. Renaming that file into place is what makes the step count.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from dragoman.localisation.lock_file import NAME, Record, digest, read_records, spell_records
from dragoman.localisation.writing import (
    ChangedMeanwhileError,
    check_unchanged,
    fill,
    read_output,
    scratch_for,
    write_errors_named,
    write_file,
)

JOURNAL = f"{NAME}.journal"


class State(NamedTuple):
    """An output and its record. Either may be absent."""

    content: bytes | None
    record: Record | None


class _Step(BaseModel):
    output: str
    record: Record | None
    scratch: str = Field("", pattern=r"^[0-9a-f]*$")
    replaced: str = ""  # the digest of the content that the step replaces


class Ledger:
    """One lock file, with its journal."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path, self._journal_path = folder, folder / NAME, folder / JOURNAL
        self._journal: BinaryIO | None = None
        self._read_to = 0
        self._records = read_records(self._path)
        if self._journal_path.exists():  # another run is under way, or was killed
            self._fold()

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self._folder)).as_posix()

    def get(self, output: Path) -> Record | None:
        return self._records.get(self.name_of(output))

    def sources(self) -> dict[Path, Path]:
        """Map the resolved path of each output to that of its source."""
        return {
            (self._folder / name).resolve(): (self._folder / record.source).resolve()
            for name, record in self._records.items()
        }

    def commit(self, output: Path, before: State, after: State) -> None:
        """Change an output and its record. If either is no longer as `before` has it, raise ChangedMeanwhileError."""
        if before == after:
            return
        with self._held() as journal, write_errors_named(str(output)):
            check_unchanged(output, before.content)
            if self.get(output) != before.record:
                raise ChangedMeanwhileError(output)
            step = _Step(output=self.name_of(output), record=after.record)
            if after.content is None:
                output.unlink(missing_ok=True)
            elif after.content != before.content:
                step.scratch = secrets.token_hex(8)
                if before.content is not None and digest(before.content) != digest(after.content):
                    step.replaced = digest(before.content)
                output.parent.mkdir(parents=True, exist_ok=True)
            self._take(journal, step, output, before.content, after.content)

    def close(self) -> None:
        if self._journal:
            self._fold()

    def _take(self, journal: BinaryIO, step: _Step, output: Path, before: bytes | None, after: bytes | None) -> None:
        scratch = scratch_for(output, step.scratch)
        try:
            with ExitStack() as opened:
                file = opened.enter_context(scratch.open("xb")) if step.scratch else None
                line = step.model_dump_json().encode() + b"\n"
                while line:
                    line = line[journal.write(line) :]
                if not file or after is None:
                    return
                os.fsync(journal.fileno())
                fill(file, after, like=output)
            check_unchanged(output, before)
            scratch.replace(output.resolve())
        finally:
            self._catch_up(journal)
            scratch.unlink(missing_ok=True)

    def _catch_up(self, journal: BinaryIO) -> None:
        """Apply the steps that haven't been read. The last is taken back if it was left unfinished."""
        journal.seek(self._read_to)
        for line in journal.read().splitlines(keepends=True):
            step = None
            with suppress(ValidationError):
                step = _Step.model_validate_json(line) if line.endswith(b"\n") else None
            output = self._folder / step.output if step else self._path
            if not step or (step.scratch and scratch_for(output, step.scratch).exists()):
                journal.truncate(self._read_to)
                if step:
                    scratch_for(output, step.scratch).unlink()
                return
            self._read_to += len(line)
            if step.replaced and step.replaced == digest(read_output(output) or b""):
                continue  # someone has put the old content back, and so the old record holds
            self._records.pop(step.output, None)
            self._records |= {step.output: step.record} if step.record else {}

    def _fold(self) -> None:
        with self._held() as journal:
            saved = read_records(self._path)  # a person may have changed it too
            self._records, self._read_to = dict(saved), 0
            self._catch_up(journal)
            if self._records != saved:
                scratch_for(self._path, NAME).unlink(missing_ok=True)
                write_file(self._path, spell_records(self._records), token=NAME)
            if os.name == "nt":  # Windows deletes no file that is open
                journal.close()
            with suppress(PermissionError):
                self._journal_path.unlink()
        journal.close()
        self._journal = None

    @contextmanager
    def _held(self) -> Iterator[BinaryIO]:
        """Hold the journal against other runs, with the records up to date."""
        from filelock import lock_descriptor, unlock_descriptor

        with write_errors_named(str(self._path)):
            while True:
                is_new = self._journal is None
                if self._journal is None:
                    self._folder.mkdir(parents=True, exist_ok=True)
                    self._journal = self._journal_path.open("a+b", buffering=0)
                journal = self._journal
                lock_descriptor(journal.fileno(), poll_interval=0.005)
                with suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(journal.fileno()), self._journal_path.stat()):
                        break
                journal.close()  # another run has folded it
                self._journal = None
        try:
            if is_new:
                self._records, self._read_to = read_records(self._path), 0
            self._catch_up(journal)
            yield journal
        finally:
            if not journal.closed:
                unlock_descriptor(journal.fileno())


class Ledgers(ExitStack):
    """A run's ledgers. An output uses the nearest above it, so runs on a file, a folder or all targets share one."""

    def __init__(self, default_folder: Path) -> None:
        super().__init__()
        self._default = default_folder.resolve()
        self.opened: dict[Path, Ledger] = {}

    def of(self, output: Path) -> Ledger:
        folder = _nearest_folder(output) or self._default
        if folder not in self.opened:
            self.opened[folder] = Ledger(folder)
            self.callback(self.opened[folder].close)
        return self.opened[folder]


def is_recorded(output: Path) -> bool:
    folder = _nearest_folder(output)
    return bool(folder and Ledger(folder).get(output))


def _nearest_folder(output: Path) -> Path | None:
    for folder in output.resolve().parents:
        if (folder / NAME).exists() or (folder / JOURNAL).exists():
            return folder
        if (folder / ".git").exists():
            break
    return None
