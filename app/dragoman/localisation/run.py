"""One run over a project's files and targets. The files share one service, so their sentences share its batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dragoman.errors import InputError, OutputError, os_problem
from dragoman.fibers import overlap
from dragoman.formats.catalogues.file import CatalogueFile
from dragoman.formats.common.file import File
from dragoman.formats.registry import format_of, open_file
from dragoman.localisation import changes, records
from dragoman.localisation.assignments import Assignment, Target, files_in, is_output_folder, output_in, shared_folder
from dragoman.localisation.changes import Change
from dragoman.localisation.lazy_service import LazyService
from dragoman.localisation.lock_file import LockFile, LockFiles, Origin, Record, digest
from dragoman.localisation.summary import Summary
from dragoman.localisation.writing import check_writable, write_file
from dragoman.results import FileWarning
from dragoman.service.requests import FileOptions

_FILES_AT_ONCE = 16  # so that many small ones fill a batch


@dataclass(frozen=True)
class Project:
    path: Path  # a file or a folder
    output: Path  # a file or a folder, which may hold {target}
    options: Mapping[Target, FileOptions]
    update: bool
    keep: Sequence[str]


class ProjectRun:
    def __init__(self, project: Project, service: LazyService, summary: Summary) -> None:
        self._project, self._service, self._summary = project, service, summary
        self._is_folder = project.path.is_dir()
        self._lock_files = LockFiles(shared_folder(project.output, is_folder=self._is_folder))

    def run(self) -> None:
        assignments = list(self._assignments())
        try:
            overlap(
                (partial(self._attempt, assignment) for assignment in assignments), lambda _: None, limit=_FILES_AT_ONCE
            )
            for target in self._project.options if self._project.update and self._is_folder else ():
                folder = target.put_in(self._project.output)
                self._lock_files.of(folder / "-")  # so that it is open even if no source is left
                for lock_file in self._lock_files.opened:
                    self._remove_orphans(lock_file, folder)
        finally:
            self._lock_files.save()  # after Ctrl-C too, for the files that were written

    def _assignments(self) -> Iterator[Assignment]:
        """Yield the assignments a target at a time, so that each model is loaded once."""
        project = self._project
        outputs = {target: target.put_in(project.output) for target in project.options}
        if not self._is_folder:
            yield from (Assignment(project.path, output, target) for target, output in outputs.items())
            return
        if project.path.resolve() in map(Path.resolve, outputs.values()):
            raise InputError("--output is the input folder; name another")
        written = {output.resolve() for output in outputs.values()}
        sources = []
        for source in files_in(
            project.path, lambda folder: folder.resolve() in written or is_output_folder(folder, project.output)
        ):
            if format_of(source.name) or next(iter(project.options.values())).format:
                sources.append(source)
            else:
                self._summary.skip(source, "not a kind of file that can be translated")
        for target, folder in outputs.items():
            taken: dict[Path, Path] = {}
            for source in sources:
                output = output_in(folder, source, project.path)
                if taken.setdefault(output, source) == source:
                    yield Assignment(source, output, target)
                else:
                    self._summary.fail(f"{source}: it would be written to {output}, as {taken[output]} is")

    def _attempt(self, assignment: Assignment) -> None:
        try:
            self._do(assignment)
        except (InputError, OutputError) as error:
            self._summary.fail(str(error))
        except OSError as error:
            self._summary.fail(os_problem(error))

    def _do(self, assignment: Assignment) -> None:
        project, options = self._project, self._project.options[assignment.target]
        lock_file = self._lock_files.of(assignment.output)
        if project.update and not _is_unicode(f"{assignment.source}{assignment.output}"):
            raise InputError(f"{assignment.source}: its name is not valid UTF-8; rename it")
        content = assignment.source.read_bytes()
        file = open_file(str(assignment.source), content, options.format, options.encoding, guess=True)
        is_in_place = assignment.output.exists() and assignment.output.samefile(assignment.source)
        if is_in_place and not (project.update and isinstance(file, CatalogueFile) and file.catalogue.is_bilingual):
            raise InputError(f"{assignment.source}: --output is the input file; name another")
        existing = assignment.output.read_bytes() if project.update and assignment.output.exists() else None
        if existing is not None and not existing.strip() and content.strip():
            existing = None  # people start a translation as an empty file
        record = lock_file.get(assignment.output)
        change = self._change(assignment, file, digest(content), existing, record)
        if isinstance(file, CatalogueFile) and not change.has_messages and self._is_folder and existing is None:
            self._summary.skip(assignment.source, "it holds no messages")  # such as Android's colors.xml
            return
        output, warnings = existing, list[FileWarning]()
        if change.file:
            if assignment.output.parent.exists():
                check_writable(assignment.output)
            needs_model = bool(change.to_translate) or not isinstance(file, CatalogueFile)
            output, warnings = self._service.translate_file(change.file, options, needs_model=needs_model)
            if output != existing:
                assignment.output.parent.mkdir(parents=True, exist_ok=True)
                write_file(assignment.output, output)
        self._summary.add(assignment.output, change, warnings)
        if output is None or change.is_outdated or not (project.update or record):
            return
        name = lock_file.name_of(assignment.source)
        if isinstance(file, CatalogueFile):
            lock_file.put(
                assignment.output,
                records.of_values(name, self._opened(assignment, file, output), output, change, warnings, record),
            )
        else:
            lock_file.put(assignment.output, records.of_whole_file(name, content, output, change, record))

    def _change(
        self, assignment: Assignment, file: File, source: str, existing: bytes | None, record: Record | None
    ) -> Change:
        if not isinstance(file, CatalogueFile):
            return changes.of_whole_file(file, source, existing, record)
        if not self._project.update:
            return changes.without_update(file, assignment.target.code, self._project.keep)
        old = self._opened(assignment, file, existing) if existing else None
        return changes.of_values(file, old, record, assignment.target.code, self._project.keep)

    def _opened(self, assignment: Assignment, source: File, output: bytes) -> CatalogueFile:
        """Open an output. Ours are UTF-8, but an earlier one may be in the encoding that the caller named."""
        try:
            return CatalogueFile(str(assignment.output), output, source.format)
        except InputError:
            return CatalogueFile(
                str(assignment.output), output, source.format, self._project.options[assignment.target].encoding
            )

    def _remove_orphans(self, lock_file: LockFile, folder: Path) -> None:
        """Delete the outputs whose sources have gone, unless someone has edited them."""
        for output, source in lock_file.sources().items():
            is_ours = output.is_relative_to(folder.resolve()) and source.is_relative_to(self._project.path.resolve())
            if not is_ours or source.exists() or not (record := lock_file.get(output)):
                continue
            shown, origin = folder / output.relative_to(folder.resolve()), Origin.parse(record.file)
            if output.exists() and origin and origin.made != digest(output.read_bytes()):
                self._summary.warn(shown, "its source has gone, but someone has edited it, so it was left alone")
                continue
            if output.exists():
                output.unlink()
                self._summary.remove(shown)
            lock_file.put(output, None)


def _is_unicode(name: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in name)
