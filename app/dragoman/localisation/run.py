"""One run over files and targets. The files share one service, so their sentences share its batches."""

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
from dragoman.localisation.assignments import Job, Target, files_in, is_output_folder, output_in, shared_folder
from dragoman.localisation.changes import Change
from dragoman.localisation.lazy_service import LazyService
from dragoman.localisation.lock_file import Memories, Memory, Origin, Record, digest
from dragoman.localisation.summary import Summary
from dragoman.localisation.writing import check_writable, write_file
from dragoman.results import FileWarning
from dragoman.service.requests import FileOptions

_FILES_AT_ONCE = 16  # so that many small ones fill a batch


@dataclass(frozen=True)
class Project:
    path: Path  # a file or a folder
    output: Path  # likewise. It may hold {target}
    options: Mapping[Target, FileOptions]
    update: bool
    keep: Sequence[str]


class Run:
    def __init__(self, project: Project, service: LazyService, summary: Summary) -> None:
        self._project, self._service, self._summary = project, service, summary
        self._is_folder = project.path.is_dir()
        self._memories = Memories(shared_folder(project.output, is_folder=self._is_folder))

    def run(self) -> None:
        jobs = list(self._jobs())
        try:
            overlap((partial(self._attempt, job) for job in jobs), lambda _: None, limit=_FILES_AT_ONCE)
            for target in self._project.options if self._project.update and self._is_folder else ():
                folder = target.put_in(self._project.output)
                self._memories.of(folder / "-")  # so that it is open even if no source is left
                for memory in self._memories.opened:
                    self._remove_orphans(memory, folder)
        finally:
            self._memories.save()  # after Ctrl-C too, for the files that were written

    def _jobs(self) -> Iterator[Job]:
        """A target at a time, so that each model is loaded once."""
        project = self._project
        outputs = {target: target.put_in(project.output) for target in project.options}
        if not self._is_folder:
            yield from (Job(project.path, output, target) for target, output in outputs.items())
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
                    yield Job(source, output, target)
                else:
                    self._summary.fail(f"{source}: it would be written to {output}, as {taken[output]} is")

    def _attempt(self, job: Job) -> None:
        try:
            self._do(job)
        except (InputError, OutputError) as error:
            self._summary.fail(str(error))
        except OSError as error:
            self._summary.fail(os_problem(error))

    def _do(self, job: Job) -> None:
        project, options, memory = self._project, self._project.options[job.target], self._memories.of(job.output)
        if project.update and not _is_unicode(f"{job.source}{job.output}"):
            raise InputError(f"{job.source}: its name is not valid UTF-8; rename it")
        content = job.source.read_bytes()
        file = open_file(str(job.source), content, options.format, options.encoding, guess=True)
        is_in_place = job.output.exists() and job.output.samefile(job.source)
        if is_in_place and not (project.update and isinstance(file, CatalogueFile) and file.catalogue.is_bilingual):
            raise InputError(f"{job.source}: --output is the input file; name another")
        existing = job.output.read_bytes() if project.update and job.output.exists() else None
        if existing is not None and not existing.strip() and content.strip():  # as people start a translation
            existing = None
        record = memory.get(job.output)
        change = self._change(job, file, digest(content), existing, record)
        if isinstance(file, CatalogueFile) and not change.has_messages and self._is_folder and existing is None:
            self._summary.skip(job.source, "it holds no messages")  # such as Android's colors.xml
            return
        output, warnings = existing, list[FileWarning]()
        if change.file:
            if job.output.parent.exists():
                check_writable(job.output)
            needs_model = bool(change.to_translate) or not isinstance(file, CatalogueFile)
            output, warnings = self._service.translate_file(change.file, options, needs_model=needs_model)
            if output != existing:
                job.output.parent.mkdir(parents=True, exist_ok=True)
                write_file(job.output, output)
        self._summary.add(job.output, change, warnings)
        if output is None or change.is_outdated or not (project.update or record):
            return
        name = memory.name_of(job.source)
        if isinstance(file, CatalogueFile):
            memory.put(
                job.output, records.of_values(name, self._opened(job, file, output), output, change, warnings, record)
            )
        else:
            memory.put(job.output, records.of_whole_file(name, content, output, change, record))

    def _change(self, job: Job, file: File, source: str, existing: bytes | None, record: Record | None) -> Change:
        if not isinstance(file, CatalogueFile):
            return changes.of_whole_file(file, source, existing, record)
        if not self._project.update:
            return changes.without_update(file, job.target.code, self._project.keep)
        old = self._opened(job, file, existing) if existing else None
        return changes.of_values(file, old, record, job.target.code, self._project.keep)

    def _opened(self, job: Job, source: File, output: bytes) -> CatalogueFile:
        """What we write is UTF-8, but what was there before may be in the encoding that the caller named."""
        try:
            return CatalogueFile(str(job.output), output, source.format)
        except InputError:
            return CatalogueFile(str(job.output), output, source.format, self._project.options[job.target].encoding)

    def _remove_orphans(self, memory: Memory, folder: Path) -> None:
        """The outputs of sources that have gone, unless someone has worked on them."""
        for output, source in memory.sources().items():
            is_ours = output.is_relative_to(folder.resolve()) and source.is_relative_to(self._project.path.resolve())
            if not is_ours or source.exists() or not (record := memory.get(output)):
                continue
            shown, origin = folder / output.relative_to(folder.resolve()), Origin.parse(record.file)
            if output.exists() and origin and origin.made != digest(output.read_bytes()):
                self._summary.warn(shown, "its source has gone, but someone has edited it, so it was left alone")
                continue
            if output.exists():
                output.unlink()
                self._summary.remove(shown)
            memory.put(output, None)


def _is_unicode(name: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in name)
