"""How many threads this process may really keep busy."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath


class ThreadBudget:
    """Threads that steps borrow. First come is first served, so small steps can't starve one that needs many."""

    def __init__(self, threads: int) -> None:
        self._free = threads
        self._changed = threading.Condition()
        self._line: deque[int] = deque()

    @contextmanager
    def hold(self, threads: int) -> Iterator[None]:
        with self._changed:
            self._line.append(me := threading.get_ident())
            self._changed.wait_for(lambda: self._line[0] == me and self._free >= threads)
            self._line.popleft()
            self._free -= threads
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._free += threads
                self._changed.notify_all()


def available_threads(root: Path = Path("/")) -> int:
    """The smaller of the CPU affinity and the cgroup quota. The host's core count would get a container throttled."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(min([cores, *_quotas(root)])))


def _quotas(root: Path) -> Iterator[float]:
    """The quota, in cores, of this process's cgroup and of each one above it, for cgroup v2 and v1."""
    groups = {PurePosixPath("/")}
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            groups |= {PurePosixPath(group), *PurePosixPath(group).parents}
    for path in groups:
        v2 = root / "sys/fs/cgroup" / path.relative_to("/")
        v1 = root / "sys/fs/cgroup/cpu" / path.relative_to("/")
        fields = (
            _read(v2 / "cpu.max") or f"{_read(v1 / 'cpu.cfs_quota_us')} {_read(v1 / 'cpu.cfs_period_us')}"
        ).split()
        if len(fields) == 2 and fields[0].isdigit():  # "max" and "-1" mean no quota
            yield int(fields[0]) / int(fields[1])


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
