"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import needs
from tests.support.server import free_port
from tests.support.slow import only_in_slow_tests


class Postgres:
    def __init__(self, folder):
        # Debian keeps the server's programs off the path.
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
        self._programs = self._programs or Path(needs("initdb")).parent
        self.folder, self.port, self._count = folder, free_port(), 0
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--auth=trust", "--username=dragoman", "--encoding=UTF8", "--no-sync")

    def _run(self, program, *flags):
        command = [self._programs / program, "-D", self.folder / "data", *flags]
        subprocess.run(command, check=True, user=self._user, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self.folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self, tablespace=None):
        """With `tablespace`, its tables are kept in that folder."""
        import psycopg  # which only the slow tests install

        self._count += 1
        server = f"postgresql://dragoman@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            place = ""
            if tablespace:
                shutil.chown(tablespace, self._user or os.geteuid())
                connection.execute(f"CREATE TABLESPACE space{self._count} LOCATION '{tablespace}'")
                place = f"TABLESPACE space{self._count}"
            connection.execute(f"CREATE DATABASE test{self._count} {place}")
        return f"{server}/test{self._count}"


@contextmanager
def running_postgres():
    only_in_slow_tests("PostgreSQL")
    with tempfile.TemporaryDirectory() as folder:
        postgres = Postgres(Path(folder))
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()
