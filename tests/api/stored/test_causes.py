"""A database that is locked, full or named in an unusual way either works, or callers are told what is wrong."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from dragoman.cli import main
from dragoman.settings import Settings
from dragoman.storage.records import ANYONE, Pair, StorageError
from dragoman.storage.storage import Storage
from tests.support.disks import fill, small_disk
from tests.support.jobs import LONG, ask, submit, until
from tests.support.postgres import running_postgres
from tests.support.server import free_port, metric, serve, wait_until

GLOSSARY = {"name": "A", "source_lang": "en", "target_lang": "de", "entries": "a\tb"}


@contextmanager
def locked(engine, *, for_readers=False):
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN EXCLUSIVE" if for_readers else "BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(
                f"LOCK dragoman_glossaries, dragoman_jobs IN {'ACCESS ' * for_readers}EXCLUSIVE MODE"
            )
        yield


def store(url):
    glossaries = Storage(Settings(database=url)).glossaries
    glossaries.create(ANYONE, "A", {Pair("en", "de"): {"a": "b"}})
    return glossaries.all(ANYONE)


@pytest.mark.slow
@pytest.mark.parametrize("for_readers", [False, True], ids=["writers", "readers too"])
def test_callers_of_a_locked_database_do_not_wait_for_each_other(start, engine, for_readers):
    # One that began to wait only when another had given up would pass this deadline, and get a 504.
    with start("--timeout", 15, bundle=["mt5"]) as server, ThreadPoolExecutor(48) as pool:
        assert server.post("/v2/glossaries", json=GLOSSARY).status_code == 201
        with locked(engine, for_readers=for_readers):
            waiting = [pool.submit(server.post, "/v2/glossaries", json=GLOSSARY) for _ in range(40)]
            waiting += [pool.submit(server.get, "/v2/glossaries") for _ in range(8 * for_readers)]
            answers = [one.result() for one in waiting]
        for answer in answers:
            assert answer.status_code == 503 and "is locked" in answer.text and "rights" not in answer.text
        assert len(server.get("/v2/glossaries").json()["glossaries"]) == 1


def test_readers_pass_writers_that_wait(start, engine):
    with start(bundle=["mt5"]) as server, ThreadPoolExecutor(8) as pool:
        server.post("/v2/glossaries", json=GLOSSARY)
        with locked(engine):
            writers = [pool.submit(server.post, "/v2/glossaries", json=GLOSSARY) for _ in range(8)]
            assert all(server.get("/v2/glossaries").status_code == 200 for _ in range(20))
        assert [one.result().status_code for one in writers] == [201] * 8


@pytest.mark.slow
def test_a_result_is_kept_until_the_database_is_free(start, engine, sql):
    with start("--threads", 1) as server:
        handle = submit(server, LONG[:20_000], source_lang="EN").json()
        until(server, handle, "translating")
        with locked(engine):
            wait_until(lambda: "result can't be stored yet" in server.log, seconds=180)
        until(server, handle, "done")
    assert sql("SELECT attempts FROM dragoman_jobs") == [(1,)]


@pytest.mark.slow
def test_a_full_disk(zoo, tmp_path):
    with (
        small_disk(tmp_path / "disk", 2000) as disk,
        serve(zoo.bundle("mt5"), env={"XDG_DATA_HOME": str(disk), "TMPDIR": str(disk)}) as server,
    ):
        for _ in ("before the database exists", "after"):
            filler = fill(disk)
            for answer in (
                server.post("/v2/glossaries", json=GLOSSARY),
                server.post("/translate_file", files={"file": ("a.txt", "the report")}),
                submit(server),
            ):
                assert answer.status_code == 503 and "disk is full" in answer.text and "rights" not in answer.text
            large = {"file": ("a.html", f"<p>the report</p><!--{'x' * 900_000}-->")}
            assert server.post("/documents", files=large).status_code == 200
            filler.unlink()
            assert server.post("/v2/glossaries", json=GLOSSARY).status_code == 201


@pytest.mark.slow
def test_a_job_whose_result_has_no_room_says_so(zoo, tmp_path):
    with (
        small_disk(tmp_path / "disk", 2000) as disk,
        serve(zoo.bundle("t5-small", "int8"), env={"XDG_DATA_HOME": str(disk)}) as server,
    ):
        made = server.post("/v2/glossaries", json=GLOSSARY | {"entries": "house\t" + "Haus" * 250}).json()
        fill(disk, but_for=400_000)
        handle = submit(server, "The house.\n" * 1000, source_lang="EN", glossary_id=made["glossary_id"]).json()
        assert "disk is full" in until(server, handle, "error")["error_message"]
        assert "disk is full" in ask(server, handle, "/result").text
        wait_until(lambda: metric(server, "jobs_total", status="error") == 1)


@pytest.mark.slow
@pytest.mark.parametrize("was_used", [False, True], ids=["at the login", "in a statement"])
def test_postgresqls_disk_is_full(was_used):
    with running_postgres() as postgres, small_disk(postgres.folder / "disk", 20_000) as disk:
        url = postgres.new_database(tablespace=disk)
        if was_used:
            assert Storage(Settings(database=url)).glossaries.all(ANYONE) == []
        fill(disk)
        with pytest.raises(StorageError, match="disk is full"):
            store(url)


@pytest.mark.parametrize("spelling", ["{dead},{live}", "{live},{dead}", "[::1]:{dead_port},{live}"])
def test_a_url_with_two_hosts(postgres, spelling):
    url, live, dead_port = postgres.new_database(), f"127.0.0.1:{postgres.port}", free_port()
    hosts = spelling.format(live=live, dead=f"127.0.0.1:{dead_port}", dead_port=dead_port)
    assert len(store(url.replace(f"@{live}", f":a/b,c%@{hosts}") + "?application_name=test")) == 1
    assert len(store(url)) == 2


def test_of_two_hosts_the_one_that_can_be_written_is_used(postgres):
    with running_postgres() as standby:
        standby.stop()
        (standby.folder / "data/standby.signal").touch()
        standby.start()
        other = f"postgresql://dragoman@127.0.0.1:{standby.port}"
        with pytest.raises(StorageError, match="is read-only"):
            store(f"{other}/postgres")
        assert len(store(f"{other},127.0.0.1:{postgres.port}/postgres")) == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("/test", "/absent", "does not exist"),
        ("dragoman@", "stranger:hunter2@", "login was refused"),
        ("/test", "?misspelt=1&dbname=test", "URL"),
        ("/test", "x/test", "URL"),
    ],
)
def test_a_mistake_in_postgresqls_url_is_named(postgres, old, new, words):
    with pytest.raises(StorageError, match=words) as raised:
        store(postgres.new_database().replace(old, new))
    assert "hunter2" not in str(raised.value) and "127.0.0.1" not in str(raised.value)


def test_an_sqlite_url_with_a_query_is_refused_at_the_start(tmp_path, capsys):
    assert main(["serve", "--database", f"sqlite:///{tmp_path}/a.sqlite?timeout=30"]) == 1
    assert "takes no query" in capsys.readouterr().err


def test_a_file_that_is_no_database(tmp_path):
    (tmp_path / "notes").write_text("Not a database. " * 100)
    with pytest.raises(StorageError, match="damaged, or is no SQLite database"):
        store(f"sqlite:///{tmp_path}/notes")
