import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import serve


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(zoo, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serve(zoo.bundle("mt5")) as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"http://127.0.0.1:{server.port}/openapi.json",
        ]
        flags = ["--checks", checks, "--seed", "1", "--max-examples", "40", "--generation-database", "none"]
        result = subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stdout
        assert '"route": "/translate", "status": 200' in server.log
