"""Working out which files a run translates, into which targets, and where each output goes."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dragoman.errors import InputError
from dragoman.languages import canonical

TARGET = "{target}"


@dataclass(frozen=True)
class Target:
    spelling: str  # as it was typed, which is how it stands in paths
    code: str  # canonical

    def put_in(self, pattern: Path) -> Path:
        return Path(str(pattern).replace(TARGET, self.spelling))


@dataclass(frozen=True)
class Assignment:
    """A source file to translate into one target, and the path of its output."""

    source: Path
    output: Path
    target: Target


def read_targets(flags: list[str]) -> list[Target]:
    spellings = dict.fromkeys(name.strip() for flag in flags for name in flag.split(",") if name.strip())
    targets = []
    for spelling in spellings:
        # Android's folders are named like values-pt-rBR and values-b+sr+Latn.
        if not (code := canonical(re.sub(r"-r(?=[A-Z]{2}$)|\+", "-", spelling.removeprefix("b+")))):
            raise InputError(f"target {spelling!r} is not a language code")
        targets.append(Target(spelling, code))
    return targets


def files_in(folder: Path, is_passed_over: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield the files under a folder in order, except hidden ones and those in folders that are passed over."""

    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        visible = (name for name in sorted(folders) if not name.startswith("."))
        folders[:] = [name for name in visible if not is_passed_over(Path(parent, name))]
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def is_output_folder(folder: Path, output: Path) -> bool:
    """Tell whether the pattern `output` names this folder for some language, as docs/{target} names docs/de."""
    pattern = re.escape(str(output.resolve())).replace(re.escape(TARGET), r"([a-z]{2}(?:[-_]\w{2,4})?)")
    found = re.fullmatch(pattern, str(folder.resolve()))
    return bool(found and found.groups() and canonical(found[1]))


def output_in(output_folder: Path, source: Path, source_folder: Path) -> Path:
    output = output_folder / source.relative_to(source_folder)
    return output.with_suffix(".po") if output.suffix.lower() == ".pot" else output


def shared_folder(output: Path, *, is_folder: bool) -> Path:
    """Return the innermost folder that holds the outputs of all targets."""
    folder = output if is_folder else output.parent
    while TARGET in str(folder):
        folder = folder.parent
    return folder
