"""One worker's running batch on one model. Sentences join and leave between steps."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.beams import BeamSearch
from dragoman.engine.jobs import Room, Ticket
from dragoman.engine.manifest import Manifest
from dragoman.engine.model import Model, Sessions
from dragoman.engine.rows import Rows, bytes_per_token
from dragoman.engine.search import GreedySearch, Scoring, Search, Step
from dragoman.engine.task import MAX_BEAMS, Task

MAX_ROWS = 64
_ADDRESS_SPACE = 4 * 2**30  # reserved for one batch's caches; a large model gets fewer rows
_SOURCE_TOKENS = 3072  # in flight in one batch, which bounds the memory that is really used
_ENCODER_TOKENS = 256  # in one encoder run, padding included


def _row_count(manifest: Manifest) -> int:
    encoder, decoder = manifest.architecture.encoder, manifest.architecture.decoder
    row_bytes = bytes_per_token(manifest) * (encoder.max_tokens + decoder.max_tokens)
    return min(MAX_ROWS, max(MAX_BEAMS, _ADDRESS_SPACE // row_bytes))


@dataclass(slots=True, eq=False)
class _Sentence:
    ticket: Ticket
    search: Search
    rows: list[int]


class Batch:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._rows = Rows(model.manifest, _row_count(model.manifest))
        self._banned = np.array(model.manifest.tokens.banned, np.intp)
        self._sentences: list[_Sentence] = []
        self._owners: list[_Sentence] = []  # by row

    @property
    def live_rows(self) -> int:
        return len(self._owners)

    @property
    def room(self) -> Room:
        tokens = int(self._rows.source_ends[: self.live_rows].sum()) + self.live_rows
        return Room(self._rows.size - self.live_rows, _SOURCE_TOKENS - tokens, empty=not self.live_rows)

    def admit(self, tickets: Sequence[Ticket], sessions: Sessions) -> None:
        """Encode new sentences, and give them rows."""
        caches: dict[tuple[int, ...], NDArray[Any]] = {}
        for group in _encoder_groups({ticket.task.source for ticket in tickets}):
            with suppress(Exception):  # each is then tried alone, so that only the one at fault fails
                caches.update(zip(group, self._model.encode(group, sessions), strict=True))
        for ticket in tickets:
            source = ticket.task.source
            try:
                cache = caches[source] if source in caches else self._model.encode([source], sessions)[0]
            except Exception as error:
                ticket.job.fail(error)
                continue
            rows = list(range(self.live_rows, self.live_rows + ticket.task.beams))
            sentence = _Sentence(ticket, _search_for(ticket.task, self._model.manifest), rows)
            self._sentences.append(sentence)
            for row in rows:
                self._rows.fill(row, cache)
                self._owners.append(sentence)

    def step(self, sessions: Sessions) -> None:
        """Give every sentence its next token, and let go of those that are finished or no longer wanted."""
        step = Step(self._rows.step(sessions.decoder, self.live_rows), self._rows.attention, self._banned)
        leaving = []
        for sentence in self._sentences:
            ticket, search = sentence.ticket, sentence.search
            try:
                for row, move in zip(sentence.rows, search.advance(step, sentence.rows), strict=True):
                    self._rows.tokens[row] = move.token
                    if move.parent is not None:
                        self._rows.branch(move.parent, row, move.shared)
            except Exception as error:
                ticket.job.fail(error)
            if search.outcome is not None:
                ticket.job.finish(ticket.index, search.outcome)
            if search.outcome is not None or ticket.job.future.done():
                leaving.append(sentence)
        self._remove(leaving)

    def rest(self) -> None:
        """Give an empty batch's memory back."""
        self._rows.source.release_all()
        self._rows.target.release_all()

    def fail(self, error: BaseException) -> None:
        for sentence in self._sentences:
            sentence.ticket.job.fail(error)
        self._remove(list(self._sentences))

    def _remove(self, sentences: list[_Sentence]) -> None:
        for sentence in sentences:
            self._sentences.remove(sentence)
        # From the top down, so that the last row, which fills each hole, is always a live one.
        for row in sorted((row for sentence in sentences for row in sentence.rows), reverse=True):
            self._rows.release(row)
            owner = self._owners.pop()
            last = self.live_rows
            if row != last:
                self._rows.move(last, row)
                self._owners[row] = owner
                owner.rows[owner.rows.index(last)] = row


def _search_for(task: Task, manifest: Manifest) -> Search:
    if task.candidate is not None:
        return Scoring(task, manifest.tokens)
    if task.beams > 1:
        return BeamSearch(task, manifest.tokens, manifest.beam_rules)
    return GreedySearch(task, manifest.tokens)


def _encoder_groups(sources: set[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
    group: list[tuple[int, ...]] = []
    for source in sorted(sources, key=len, reverse=True):
        if group and (len(group) + 1) * len(group[0]) > _ENCODER_TOKENS:
            yield group
            group = []
        group.append(source)
    if group:
        yield group
