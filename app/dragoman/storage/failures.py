"""Why the database failed, and what mends it. Callers read this, so it has no path, host, password or stored text."""

import errno
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError

from dragoman.errors import one_line
from dragoman.storage import patience
from dragoman.storage.records import DiskFullError, StorageError


class Cause(NamedTuple):
    problem: str
    remedy: str

    def error(self, verb: str) -> StorageError:
        kind = DiskFullError if self is _FULL else StorageError
        return kind(f"the database can't be {verb} ({self.problem}); {self.remedy}")


_CHECK = "check --database, and the server's rights there"
LOCKED = Cause(f"it is locked, and stayed so for {patience.SECONDS} s", "try again, or end the program that holds it")
UNREACHABLE = Cause("no connection", "check that PostgreSQL is running, and the host in --database")
MALFORMED = Cause("its URL has a mistake", "check the hosts, ports and options in --database")
_FULL = Cause("its disk is full", "free some space there")
_DAMAGED = Cause("its file is damaged, or is no SQLite database", "restore it, or name another with --database")
_READ_ONLY = Cause("it is read-only, as a standby is", "start the primary, and name it in --database")
_REFUSED = Cause("the login was refused", "check the user and the password in --database")
_ABSENT = Cause("it does not exist", "create it in PostgreSQL, or correct its name in --database")
_CROWDED = Cause("PostgreSQL has too many connections", "try again, or raise its max_connections")

_BY_SQLITE_CODE = {
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
_BY_SQLSTATE = {"55P03": LOCKED, "53100": _FULL, "25006": _READ_ONLY}
# A connection that fails has no SQLSTATE, only libpq's words. The first that are found count.
_BY_WORDS = {
    "invalid connection option": MALFORMED,
    "No space left": _FULL,
    "could not write init file": _FULL,
    'role "': _REFUSED,
    "does not exist": _ABSENT,
    "password": _REFUSED,
    "authentication": _REFUSED,
    "pg_hba.conf": _REFUSED,
    "too many": _CROWDED,
    "connection slots": _CROWDED,
    "read-only": _READ_ONLY,
    "FATAL:": Cause("PostgreSQL refused the connection", "its own log says why"),
}


def cause_of(error: Exception, location: Path | str) -> Cause:
    original = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(original, OSError):
        is_full = original.errno in (errno.ENOSPC, errno.EDQUOT)
        return _FULL if is_full else Cause(original.strerror or type(original).__name__, _CHECK)
    if isinstance(original, sqlite3.Error):
        return _sqlite_cause(original, Path(location))
    other = Cause(type(original).__name__, _CHECK)
    if state := getattr(original, "sqlstate", None):
        return UNREACHABLE if state.startswith(("08", "57P")) else _BY_SQLSTATE.get(state, other)
    if isinstance(error, DBAPIError) and error.statement is None:
        return next((cause for words, cause in _BY_WORDS.items() if words in str(original)), UNREACHABLE)
    return UNREACHABLE if isinstance(error, DBAPIError) and error.connection_invalidated else other


def _sqlite_cause(error: sqlite3.Error, path: Path) -> Cause:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the rest only tells which step failed
    # A journal that can't be made, or flushed, is reported without the reason.
    with suppress(OSError):
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR) and not shutil.disk_usage(path.parent).free:
            return _FULL
    return _BY_SQLITE_CODE.get(code, Cause(one_line(error), _CHECK))
