"""Transactions on SQLite or PostgreSQL. Nothing is created until something is to be stored."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, func, inspect, make_url, select
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from dragoman.errors import one_line
from dragoman.storage import schema
from dragoman.storage.records import Caller, QuotaError, StorageError

_BUSY_SECONDS, _CONNECT_SECONDS = 8, 5  # DeepL's clients send a request again after 10
_WRITERS_LOCK = 0x64726167  # any number, as long as all replicas take the same
_KEY_ROUNDS = 200_000


class Database:
    def __init__(self, location: Path | str, max_bytes: int) -> None:
        """`location` is SQLite's file, or PostgreSQL's URL."""
        self._location, self._max_bytes = location, max_bytes
        with self._errors_explained("opened"):
            self._engine = _sqlite(location) if isinstance(location, Path) else _postgresql(location)

    @contextmanager
    def reading(self) -> Iterator[Connection | None]:
        """None if nothing has ever been stored."""
        with self._errors_explained("read"):
            if isinstance(self._location, Path) and not self._location.exists():
                yield None
                return
            with self._engine.begin() as connection:
                yield connection if _has_schema(connection) else None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One writer at a time, among all replicas. What the block wrote is on disk when it ends."""
        with self._errors_explained("written"):
            if isinstance(self._location, Path) and not self._location.exists():
                self._location.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._location.touch(mode=0o600)
            with self._engine.execution_options(writes=True, **self._isolation).begin() as connection:
                if connection.dialect.name == "postgresql":
                    # So that a replica that freezes can't hold the lock, or make others wait, for ever.
                    for name in ("lock_timeout", "idle_in_transaction_session_timeout"):
                        connection.execute(select(func.set_config(name, f"{_BUSY_SECONDS}s", True)))
                    connection.execute(select(func.pg_advisory_xact_lock(_WRITERS_LOCK)))
                if not _has_schema(connection):
                    schema.metadata.create_all(connection)
                    connection.execute(
                        schema.about.insert().values(version=schema.VERSION, salt=secrets.token_bytes(16))
                    )
                yield connection

    @property
    def _isolation(self) -> dict[str, Any]:
        """A reader has one view throughout. A writer must see what the last holder of the lock wrote."""
        return {} if isinstance(self._location, Path) else {"isolation_level": "READ COMMITTED"}

    def check_size(self, connection: Connection) -> None:
        """Call it after writing, which its error undoes."""
        sizes = (connection.scalar(select(func.sum(table.c.size))) for table in (schema.dictionaries, schema.jobs))
        if sum(size or 0 for size in sizes) > self._max_bytes:
            raise QuotaError(
                f"the database may hold {self._max_bytes} bytes; delete glossaries, wait for results to expire, "
                "or raise --max-database"
            )

    @contextmanager
    def _errors_explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError, ValueError) as error:
            if isinstance(error, ValueError) and verb != "opened":
                raise
            raise StorageError(
                f"the database can't be {verb} ({_cause(error)}); check --database, and the server's rights there"
            ) from None


def _cause(error: Exception) -> str:
    """For callers and the log, so with no path, host, password or stored text."""
    if isinstance(error, OSError):
        return error.strerror or type(error).__name__
    original = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(original, sqlite3.Error):
        return one_line(original)
    if type(original).__name__ == "LockNotAvailable":
        return "another server holds its lock"
    is_connection = type(original).__name__ in ("OperationalError", "ConnectionTimeout")
    return "no connection, or the login was refused" if is_connection else type(original).__name__


def owner_of(connection: Connection, caller: Caller) -> str:
    """What stands for a caller: the digest of its key. People choose keys, so the digest is salted and slow."""
    if not caller.key:
        return ""
    return _digest(caller.key, bytes(connection.execute(select(schema.about.c.salt)).scalar_one()))


@lru_cache(maxsize=1024)
def _digest(key: str, salt: bytes) -> str:
    return hashlib.pbkdf2_hmac("sha256", key.encode(errors="replace"), salt, _KEY_ROUNDS).hex()


def _has_schema(connection: Connection) -> bool:
    if not inspect(connection).has_table(schema.about.name):
        return False
    version = connection.execute(select(schema.about.c.version)).scalar_one()
    if version > schema.VERSION:
        raise StorageError(
            f"the database has version {version}, and this release reads up to {schema.VERSION}; upgrade Dragoman"
        )
    return True


def _sqlite(path: Path) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args={"timeout": _BUSY_SECONDS})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.isolation_level = None  # or the driver would begin transactions itself, and too late
        # What is deleted is overwritten. A write-ahead log would keep it, and can't be read on a read-only disk.
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


def _postgresql(url: str) -> Engine:
    parsed = make_url(url)
    defaults = {"connect_timeout": str(_CONNECT_SECONDS), "client_encoding": "utf8"}
    defaults |= {"keepalives_idle": "10", "keepalives_interval": "5", "tcp_user_timeout": str(1000 * _BUSY_SECONDS)}
    parsed = parsed.update_query_dict({name: value for name, value in defaults.items() if name not in parsed.query})
    return create_engine(parsed, pool_pre_ping=True, hide_parameters=True, isolation_level="REPEATABLE READ")
