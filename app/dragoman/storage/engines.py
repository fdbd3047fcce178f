"""Connecting to SQLite and to PostgreSQL."""

import re
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, func, make_url, select

from dragoman.storage import failures, patience

_CONNECT_SECONDS = 5
# What comes before a URL's hosts, as SQLAlchemy reads it; the hosts; and what follows them.
_AROUND_HOSTS = re.compile(r"([^/]*//(?:[^:/]*(?::[^@]*)?@)?)([^/?]*)(.*)", re.DOTALL)


def sqlite_engine(path: Path) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.isolation_level = None  # or the driver would begin transactions itself, and too late
        # What is deleted is overwritten. A write-ahead log would keep it, and can't be read on a read-only disk.
        for pragma in (_busy_timeout(), "foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    @event.listens_for(engine, "commit")
    def limit_wait(connection: Connection) -> None:
        connection.exec_driver_sql(f"PRAGMA {_busy_timeout()}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


def _busy_timeout() -> str:
    return f"busy_timeout = {round(1000 * patience.seconds_left())}"


def postgresql_engine(url: str) -> Engine:
    parsed, defaults = _split_hosts(url)
    if "," in defaults.get("host", ""):
        defaults["target_session_attrs"] = "read-write"  # the other hosts are standbys
    defaults |= {"connect_timeout": _CONNECT_SECONDS, "client_encoding": "utf8"}
    defaults |= {"keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 1000 * patience.SECONDS}
    engine = create_engine(
        parsed,
        connect_args={name: value for name, value in defaults.items() if name not in parsed.query},
        pool_pre_ping=True,
        hide_parameters=True,
        isolation_level="REPEATABLE READ",
    )

    @event.listens_for(engine, "begin")
    def limit_wait(connection: Connection) -> None:
        # The second is so that a replica that freezes can't hold a lock for ever.
        limits = {"lock_timeout": patience.seconds_left(), "idle_in_transaction_session_timeout": patience.SECONDS}
        connection.execute(select(*(func.set_config(name, f"{limit:.3f}s", True) for name, limit in limits.items())))

    return engine


def _split_hosts(url: str) -> tuple[URL, dict[str, Any]]:
    """Return a URL without its hosts, and those as `host` and `port`.

    Only libpq reads a list of hosts, and only SQLAlchemy a password with a / or a % in it.
    """
    import psycopg

    before, hosts, after = _AROUND_HOSTS.split(url)[1:4]
    with suppress(psycopg.Error):
        address: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(f"postgresql://{hosts}")
        if re.fullmatch(r"[\d,]*", address.get("port", "")):
            return make_url(before + after), address
    raise failures.MALFORMED.error("opened")
