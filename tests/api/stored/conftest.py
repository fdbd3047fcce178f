"""Each test that takes `database` runs on SQLite and on PostgreSQL."""

import inspect
import time
from contextlib import contextmanager
from types import SimpleNamespace

import deepl
import pytest
import sqlalchemy

from tests.support.postgres import running_postgres
from tests.support.server import KEY, serve


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def new_database(request, tmp_path_factory):
    if request.param == "sqlite":
        return lambda: f"sqlite:///{tmp_path_factory.mktemp('database')}/stored.sqlite"
    return request.getfixturevalue("postgres").new_database


@pytest.fixture
def database(new_database):
    return new_database()


@pytest.fixture
def start(zoo, database):
    """Each call starts another replica."""

    @contextmanager
    def running(*flags, bundle=("t5-small", "int8")):
        with serve(zoo.bundle(*bundle), "--database", database, *flags) as server:
            yield server

    return running


@pytest.fixture(scope="module")
def keyed_server(zoo, new_database):
    flags = ("--database", new_database(), "--api-key", KEY, "--api-key", "other")
    with serve(zoo.bundle("t5-small", "int8"), *flags) as server:
        server.headers["Authorization"] = f"Bearer {KEY}"
        yield server


@pytest.fixture
def client(connect, keyed_server, monkeypatch):
    # DeepL's client would wait five seconds between its looks at a job.
    impatient = SimpleNamespace(time=time.time, sleep=lambda _: time.sleep(0.05))
    monkeypatch.setattr(inspect.getmodule(deepl.Translator), "time", impatient)
    return connect(keyed_server)


@pytest.fixture
def engine(database):
    url = database.replace("postgresql:", "postgresql+psycopg:")
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)


@pytest.fixture
def sql(engine):
    def execute(statement):
        with engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    return execute
